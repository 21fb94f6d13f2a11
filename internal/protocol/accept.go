package protocol

import (
	"fmt"
	"slices"

	"github.com/openverify/openverify/internal/dag"
	"github.com/openverify/openverify/jsonvalue"
)

const (
	codeOutputInvalid   = "OUTPUT_INVALID"
	codeJudgmentInvalid = "JUDGMENT_INVALID"
	violatesSchema      = "Value violates declared schema"
)

// Observation is what a call returned. Its structure has been checked, and
// Usage and Evidence are in normal form.
type Observation struct {
	Outputs  value
	Usage    value
	Evidence value

	ErrorCode    string // "" if the call did not fail
	ErrorMessage string
	OutputError  string // why the outputs miss the provider's own schema, if they do
}

// Accept turns what a node's call returned into the node's outcome. It takes
// all of the outputs or none.
func (d *Definition) Accept(index int, seen *Observation) Outcome {
	switch {
	case seen.OutputError != "":
		return Failed(InvalidProviderOutput, seen.OutputError)
	case seen.ErrorCode != "":
		return Failed(seen.ErrorCode, seen.ErrorMessage)
	}
	for i, item := range seen.Evidence.Items() {
		if fault := (*loader)(nil).visit(evidence, item); fault != nil {
			return refused(fault.in("evidence", i))
		}
	}
	n := &d.Nodes[index]
	if fault := n.checkOutputNames(seen.Outputs); fault != nil {
		return refused(fault)
	}

	outcome := Outcome{State: StateSuccess, Information: seen.Outputs}
	for i := range n.Outputs {
		port := &n.Outputs[i]
		raw := seen.Outputs.Get(port.Name)
		fault := checkValue(codeOutputInvalid, "the output", port.Schema, raw)
		switch {
		case fault != nil:
			fault.wireText, fault.Path = violatesSchema, ""
		case port.Role == RoleResult:
			outcome.Result, fault = d.acceptResult(raw, seen.Usage)
		case port.Role == RoleDecision:
			outcome.Decision, fault = d.acceptDecision(index, raw)
		}
		if fault != nil {
			fault.Path = jsonvalue.Pointer(port.Name) + fault.Path
			return refused(fault)
		}
		if port.Role != RoleInformation {
			outcome.Information = without(seen.Outputs, port.Name)
		}
	}
	if outcome.Result.Get("execution_outcome").Text() == "ERROR" {
		outcome.State, outcome.Information = StateError, jsonvalue.Object()
	}
	return outcome
}

func without(object value, key string) value {
	if object.Len() == 1 {
		return jsonvalue.Object()
	}
	return object.With(key, value{})
}

func (n *Node) checkOutputNames(outputs value) *Fault {
	const text = "Produced outputs must exactly match declarations"
	for i := range n.Outputs {
		if name := n.Outputs[i].Name; !outputs.Has(name) {
			return faultf(OutputMissing, "the provider gave no output %q", name).quoted(text)
		}
	}
	if outputs.Len() > len(n.Outputs) {
		for name := range outputs.Members() {
			if !slices.ContainsFunc(n.Outputs, func(port Output) bool { return port.Name == name }) {
				return faultf(OutputMissing, "the provider gave the output %q, which the node does not declare", name).quoted(text)
			}
		}
	}
	return nil
}

func (d *Definition) acceptResult(raw, observedUsage value) (value, *Fault) {
	normal, fault := (*loader)(nil).validate(result, raw)
	if fault != nil {
		return value{}, fault
	}
	for dimension, amount := range normal.Get("usage").Members() {
		if !amount.Equal(observedUsage.Get(dimension)) {
			return value{}, faultf(codeOutputInvalid, "the Result's usage of %q is not what the provider reported", dimension).
				quoted("Result usage contradicts execution observation")
		}
	}
	if disposition := normal.Get("disposition").Text(); disposition != "EXECUTED" {
		return value{}, faultf(codeOutputInvalid, "a node that ran cannot give a Result that is %s", disposition).
			quoted("Invoked evaluator must emit an executed Result")
	}
	if judgment := normal.Get("judgment"); !judgment.IsZero() {
		if err := d.Judgment.Validate(judgment); err != nil {
			return value{}, &Fault{Code: codeJudgmentInvalid, Message: fmt.Sprintf("the judgment does not fit judgment_schema: %v", err), wireText: violatesSchema}
		}
	}
	return normal, nil
}

func (d *Definition) acceptDecision(index int, raw value) (value, *Fault) {
	normal, fault := (*loader)(nil).validate(decision, raw)
	if fault != nil || !normal.Has("destination") {
		return normal, fault
	}
	destination := normal.Get("destination").Text()
	if to, known := d.byID[destination]; !known || !d.edges[dag.Pair{From: index, To: to}] {
		return value{}, faultf(codeGraphReference, "no edge leads from this node to %q", destination).
			quoted("ROUTE destination must be an outgoing successor")
	}
	return normal, nil
}
