package audit

import (
	"slices"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// refusal is why the outputs of a call were not accepted. Its text is not
// diagnostic: validators rebuild the error Result and compare it exactly.
type refusal struct {
	code, text string
	path       string // empty when the message may name any place
}

func refuse(code, text string) *refusal { return &refusal{code: code, path: "/", text: text} }

const violatesSchema = "Value violates declared schema"

// The texts for a Result, a Decision or Evidence that is invalid in itself.
var faultTexts = map[string]string{
	vcp.CodeProtocolVersion:      "Unsupported protocol marker",
	vcp.CodeProtocolStructure:    "Wire object violates schema",
	vcp.CodeExtensionUnsupported: "Required extension is unsupported",
	vcp.CodeEvidenceEmpty:        "Evidence needs a meaningful component",
	vcp.CodeResourceMeasurement:  "Invalid kind-dependent measurement fields",
	vcp.CodeResultState:          "Impossible Result axis combination",
}

// accept returns the outcome that a node's observation leads to.
func (a *auditor) accept(n *node) outcome {
	if r := a.refusalOf(n); r != nil {
		return refused(r, n.record.At("/result/output/message").Text())
	}
	accepted := outcome{state: stateSuccess, information: n.record.At("/observation/outputs")}
	switch {
	case n.kind == "CONTROL":
		accepted.decision = normalDecision(accepted.information.Get("decision"))
		accepted.information = accepted.information.With("decision", absent)
	case n.evaluates():
		accepted.result = normalResult(accepted.information.Get("result"))
		accepted.information = accepted.information.With("result", absent)
		if accepted.result.Get("execution_outcome").Text() == "ERROR" {
			accepted.state, accepted.information = stateError, jsonvalue.Object()
		}
	}
	return accepted
}

// refused returns the outcome after a refusal. Which place a structural fault
// names is the validator's choice, so the claimed message may name any.
func refused(r *refusal, claimedMessage string) outcome {
	prefix, suffix := r.code+" at ", ": "+r.text
	message := prefix + r.path + suffix
	if r.path == "" && strings.HasPrefix(claimedMessage, prefix+"/") && strings.HasSuffix(claimedMessage, suffix) {
		message = claimedMessage
	}
	code := jsonvalue.String(r.code)
	result := newResult("EXECUTED").
		With("execution_outcome", jsonvalue.String("ERROR")).
		With("output", jsonvalue.Object(jsonvalue.Pair("code", code), jsonvalue.Pair("message", jsonvalue.String(message))))
	return outcome{state: stateError, reason: code, information: jsonvalue.Object(), result: result}
}

// refusalOf returns the first reason to refuse what a node observed, or nil.
func (a *auditor) refusalOf(n *node) *refusal {
	observation := n.record.Get("observation")
	for _, failure := range []jsonvalue.Value{n.record.Get("provider_output_error"), observation.Get("error")} {
		if !failure.IsZero() {
			return refuse(failure.Get("code").Text(), failure.Get("message").Text())
		}
	}
	for _, evidence := range observation.Get("evidence").Items() {
		if r := faultIn("evidence", evidence); r != nil {
			return r
		}
	}
	outputs := observation.Get("outputs")
	complete := outputs.Len() == len(n.outputs)
	for name := range n.outputs {
		complete = complete && outputs.Has(name)
	}
	if !complete {
		return refuse("OUTPUT_MISSING", "Produced outputs must exactly match declarations")
	}
	for _, port := range n.spec.Get("outputs").Items() {
		if r := a.refuseOutput(n, port, outputs.Get(port.Get("name").Text())); r != nil {
			return r
		}
	}
	return nil
}

func (a *auditor) refuseOutput(n *node, port, value jsonvalue.Value) *refusal {
	if !a.schemas.accepts(port.Get("schema"), value) {
		return refuse("OUTPUT_INVALID", violatesSchema)
	}
	switch port.Get("role").Text() {
	case "RESULT":
		return a.refuseResult(value, n.record.At("/observation/usage"))
	case "DECISION":
		return refuseDecision(n, value)
	}
	return nil
}

func (a *auditor) refuseResult(result, observedUsage jsonvalue.Value) *refusal {
	judgment := result.Get("judgment")
	if r := faultIn("result", result); r != nil {
		if r.code == vcp.CodeResultState && judgment.Kind() == jsonvalue.KindNull && faultIn("result", result.With("judgment", absent)) == nil {
			r.text = "Only KNOWN applicable Results can emit a judgment, including null"
		}
		return r
	}
	for dimension, amount := range result.Get("usage").Members() {
		if !normalMeasurement(amount).Equal(normalMeasurement(observedUsage.Get(dimension))) {
			return refuse("OUTPUT_INVALID", "Result usage contradicts execution observation")
		}
	}
	if result.Get("disposition").Text() != "EXECUTED" {
		return refuse("OUTPUT_INVALID", "Invoked evaluator must emit an executed Result")
	}
	if !judgment.IsZero() && !a.schemas.accepts(a.definition.Get("judgment_schema"), judgment) {
		return refuse("JUDGMENT_INVALID", violatesSchema)
	}
	return nil
}

func refuseDecision(n *node, decision jsonvalue.Value) *refusal {
	if r := faultIn("decision", decision); r != nil {
		if r.code == vcp.CodeResultState {
			r.text = "Only ROUTE requires a destination"
		}
		return r
	}
	isDestination := func(next *node) bool { return next.id == decision.Get("destination").Text() }
	if decision.Get("kind").Text() == "ROUTE" && !slices.ContainsFunc(n.successors, isDestination) {
		return refuse(vcp.CodeGraphReference, "ROUTE destination must be an outgoing successor")
	}
	return nil
}

// faultIn judges a value as a document of its own, and returns nil if it is valid.
func faultIn(objectType string, value jsonvalue.Value) *refusal {
	fault := faultOf(vcp.ValidateJSON(objectType, value.AppendJSON(nil)))
	if fault == nil {
		return nil
	}
	r := refuse(fault.Code, faultTexts[fault.Code])
	switch fault.Code {
	case vcp.CodeProtocolVersion:
		r.path = "/protocol"
	case vcp.CodeProtocolStructure:
		r.path = ""
	}
	return r
}
