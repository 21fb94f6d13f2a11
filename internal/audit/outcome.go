package audit

import "github.com/openverify/openverify/jsonvalue"

const (
	stateSuccess     = "SUCCESS"
	stateError       = "ERROR"
	stateNonexecuted = "NONEXECUTED"
	stateCancelled   = "CANCELLED"
)

// outcome is what a node publishes, in normal form.
type outcome struct {
	state       string
	reason      jsonvalue.Value
	information jsonvalue.Value
	result      jsonvalue.Value
	decision    jsonvalue.Value
}

// ran is false for an interrupted node too, since nothing came of its work.
func (o outcome) ran() bool { return o.state == stateSuccess || o.state == stateError }

func claimedOutcome(record jsonvalue.Value) outcome {
	return outcome{
		state:       record.Get("state").Text(),
		reason:      present(record, "reason"),
		information: record.Get("information"),
		result:      normalResult(record.Get("result")),
		decision:    normalDecision(present(record, "decision")),
	}
}

// checkOutcome compares what a node claims with what must have become of it,
// and returns the outcome that later nodes are held to.
func (a *auditor) checkOutcome(n *node, obstacle string, interrupted bool) outcome {
	claimed := claimedOutcome(n.record)
	eligible := a.checkState(n, claimed.state, obstacle, interrupted)
	switch {
	case claimed.ran() && n.record.Has("observation"):
		return a.compareOutcome(n, claimed, a.accept(n), "the observation")
	case !eligible:
		return claimed // its other fields would only repeat that finding
	case claimed.state == stateNonexecuted:
		a.checkUntouched(n)
		a.expect(CodeLineage, n.pointer+"/reason", claimed.reason, jsonvalue.String(obstacle), "the run up to this node")
		claimed.reason = agreed(jsonvalue.String(obstacle), claimed.reason, claimed.result.At("/output/reason"))
		return a.compareOutcome(n, claimed, lifecycle(stateNonexecuted, claimed.reason), "a node that never started")
	case claimed.state == stateCancelled:
		return a.compareOutcome(n, claimed, lifecycle(stateCancelled, jsonvalue.String(reasonCancellation)), "an interrupted node")
	}
	// Nothing was observed, so any reason and any ERROR Result will do.
	const source = "a node that ran and has no observation"
	a.expect(CodeLineage, n.pointer+"/result/execution_outcome", claimed.result.Get("execution_outcome"), jsonvalue.String("ERROR"), source)
	return a.compareOutcome(n, claimed, outcome{state: stateError, reason: claimed.reason, information: jsonvalue.Object(), result: claimed.result}, source)
}

// checkState reports whether a node was in a position to reach the state it claims.
func (a *auditor) checkState(n *node, state, obstacle string, interrupted bool) bool {
	pointer := n.pointer + "/state"
	switch {
	case obstacle != "" && interrupted:
		a.find(CodeLineage, "/cancellation/phase", "node %q cannot have been running: %s kept it from starting", n.id, obstacle)
	case obstacle != "" && state != stateNonexecuted:
		a.find(CodeLineage, pointer, "found %s, but %s keeps the node from starting", state, obstacle)
	case interrupted && state != stateCancelled:
		a.find(CodeLineage, pointer, "found %s, but the cancellation interrupted this node", state)
	case !interrupted && state == stateCancelled:
		a.find(CodeLineage, pointer, "no cancellation interrupted this node")
	case obstacle == "" && state == stateNonexecuted:
		a.find(CodeLineage, pointer, "nothing kept the node from starting")
	default:
		return true
	}
	return false
}

// checkUntouched looks for traces of work on a node that never started.
func (a *auditor) checkUntouched(n *node) {
	for _, key := range []string{"executor_ref", "executor_version", "provider_binding", "observation"} {
		a.expect(CodeLineage, n.pointer+"/"+key, present(n.record, key), absent, "a node that never started")
	}
	for dimension := range n.record.Get("usage").Members() {
		if dimension != "wall_time" {
			a.find(CodeLineage, n.pointer+jsonvalue.Pointer("usage", dimension), "a node that never started uses nothing but wall time")
		}
	}
}

func (a *auditor) compareOutcome(n *node, got, want outcome, source string) outcome {
	a.expect(CodeLineage, n.pointer+"/state", jsonvalue.String(got.state), jsonvalue.String(want.state), source)
	a.expect(CodeLineage, n.pointer+"/reason", got.reason, want.reason, source)
	a.expect(CodeLineage, n.pointer+"/information", got.information, want.information, source)
	a.expect(CodeLineage, n.pointer+"/decision", got.decision, want.decision, source)
	if !a.expect(CodeLineage, n.pointer+"/result", got.result, want.result, source) {
		want.result = agreed(want.result, got.result, a.finalResult(n))
	}
	return want
}

// lifecycle returns the outcome of a node that never started or never finished.
func lifecycle(state string, reason jsonvalue.Value) outcome {
	disposition := "SKIPPED"
	switch reason.Text() {
	case admissionReasons["DEFER"], decisionReasons["DEFER"]:
		disposition = "DEFERRED"
	case reasonCancellation:
		disposition = "CANCELLED"
	}
	result := newResult(disposition).With("output", jsonvalue.Object(jsonvalue.Pair("reason", reason)))
	return outcome{state: state, reason: reason, information: jsonvalue.Object(), result: result}
}

var emptyResult = jsonvalue.MustParse(`{"protocol": "draft", "evidence": [], "usage": {}}`)

func newResult(disposition string) jsonvalue.Value {
	return emptyResult.With("disposition", jsonvalue.String(disposition))
}
