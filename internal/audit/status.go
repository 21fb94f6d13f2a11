package audit

import (
	"slices"

	"github.com/openverify/openverify/jsonvalue"
)

// status returns the one status of a run. A Result counts towards it unless it
// is absorbed, which is to say that an evaluator further on took it into account.
func (g graph) status() string {
	absorbed := g.absorbed()
	counting := map[string]bool{}
	objection := false
	for _, n := range g.sequence {
		switch n.outcome.decision.Get("kind").Text() {
		case "STOP_FAILURE", "RETRY", "DEFER":
			objection = true
		}
		if n.outcome.result.IsZero() {
			continue
		}
		word := category(n.outcome.result)
		if word == "ERROR" {
			return word
		}
		if !absorbed[n] {
			counting[word] = true
		}
	}
	for _, word := range []string{"FAIL", "CANCELLED", "DEFERRED", "UNKNOWN", "SKIP", "NOT_APPLICABLE", "NO_VERDICT"} {
		if counting[word] {
			return word
		}
	}
	if counting["PASS"] && !objection {
		return "PASS"
	}
	return "UNKNOWN"
}

// absorbed returns the nodes that an evaluator which ran has read, directly or
// through other nodes that ran. A binding or a guard is a read whether or not it
// found a value; an edge is not.
func (g graph) absorbed() map[*node]bool {
	absorbed := map[*node]bool{}
	absorb := func(source jsonvalue.Value) {
		if producer := g.producer(source); producer != nil {
			absorbed[producer] = true
		}
	}
	for _, n := range slices.Backward(g.sequence) {
		if !n.outcome.ran() || !n.evaluates() && !absorbed[n] {
			continue
		}
		for _, source := range n.spec.Get("bindings").Members() {
			absorb(source)
		}
		for _, guard := range n.guards {
			absorb(guard.Get("source"))
		}
	}
	return absorbed
}

// category returns the one word for a Result.
func category(result jsonvalue.Value) string {
	switch disposition := result.Get("disposition").Text(); {
	case disposition == "SKIPPED":
		return "SKIP"
	case disposition == "DEFERRED", disposition == "CANCELLED":
		return disposition
	case result.Get("execution_outcome").Text() != "SUCCESS":
		return "ERROR"
	case result.Get("applicability").Text() != "APPLICABLE":
		return "NOT_APPLICABLE"
	case result.Get("determination").Text() != "KNOWN":
		return "UNKNOWN"
	case !result.Has("verdict"):
		return "NO_VERDICT"
	}
	return result.Get("verdict").Text()
}
