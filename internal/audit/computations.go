package audit

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

// ownPrefix starts the ids of the capabilities that are not the reference's.
const ownPrefix = "io.github.openverify."

type operation struct{ id, version string }

// operationOf returns what a node or a policy calls.
func operationOf(spec jsonvalue.Value) operation {
	called := spec.Get("operation")
	return operation{called.Get("capability_id").Text(), called.Get("capability_version").Text()}
}

// computation says how to audit a capability.
type computation struct {
	recompute func(n *node) answer
	port      string // on which it answers
	// essence returns what it gave there in normal form, less any free text.
	essence func(output jsonvalue.Value) jsonvalue.Value
}

// recomputed holds the capabilities whose answer follows from the record alone.
// To audit another, write its function and add it here.
var recomputed = map[operation]computation{
	{"openverify.aggregate", "1"}: {reduce, "result", normalResult},
	{"openverify.gate", "1"}:      {gate, "decision", withoutReason},
	{ownPrefix + "combine", "1"}:  {combine, "result", withoutMessage},
}

// answer is what a capability must give for a node's config and inputs: either
// an output or a failure.
type answer struct {
	output  jsonvalue.Value // the Result or the Decision, in normal form
	failure string          // why the call must fail
	mayFail bool            // an honest call may also fail, in place of the output
}

func (a *auditor) checkComputations() {
	checked, trusted := map[string]int{}, map[string]int{}
	for _, n := range a.graph.sequence {
		if !n.outcome.ran() {
			continue
		}
		op := operationOf(n.spec)
		c, ok := recomputed[op]
		switch {
		case !ok:
			trusted[op.id]++
		case a.failedForOutsideCause(n):
			a.trusted("that node %q failed with %s", n.id, n.outcome.reason.Text())
		default:
			checked[op.id]++
			a.checkAnswer(n, c)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(checked)) {
		a.checked("the answer of %s, at %s", id, countNodes(checked[id]))
	}
	for _, id := range slices.Sorted(maps.Keys(trusted)) {
		a.trusted("the answer of %s, at %s", id, countNodes(trusted[id]))
	}
	if trusted[ownPrefix+"for_each"] > 0 {
		a.trusted("what happened inside each for_each, its groups included, since the record holds only the loop's Result")
	}
}

func countNodes(count int) string {
	if count == 1 {
		return "1 node"
	}
	return strconv.Itoa(count) + " nodes"
}

// failedForOutsideCause reports whether a node failed for a reason that its
// inputs can neither prove nor disprove. Any call can time out. The reference's
// serial Engine also records a failure where it has no provider for a node; we
// refuse such a run before it starts.
func (a *auditor) failedForOutsideCause(n *node) bool {
	reason := n.outcome.reason.Text()
	unbound := reason == "EXECUTOR_UNSUPPORTED" || strings.HasPrefix(reason, "PROVIDER_BINDING_")
	return reason == "TIMEOUT" || unbound && !a.extension.known() && !n.record.Has("observation")
}

// checkAnswer goes by the observation, not by what was published: a right answer
// can still be refused by its port, and lineage ties the two together.
func (a *auditor) checkAnswer(n *node, c computation) {
	want, observation := c.recompute(n), n.record.Get("observation")
	if observation.IsZero() || observation.Has("error") || n.record.Has("provider_output_error") {
		if want.failure == "" && !want.mayFail {
			a.find(CodeComputation, n.pointer+"/state", "the node failed, but recomputing it gives %s", summary(want.output))
		}
		return
	}
	got := c.essence(observation.Get("outputs").Get(c.port))
	pointer := n.pointer + "/observation/outputs/" + c.port
	switch {
	case want.failure == "":
		a.expect(CodeComputation, pointer, got, want.output, "recomputing it")
	case got.Get("execution_outcome").Text() != "ERROR":
		a.find(CodeComputation, pointer, "found %s, but the node must fail: %s", summary(got), want.failure)
	}
}

// summary describes a Result or a Decision by the field that matters.
func summary(output jsonvalue.Value) string {
	for _, key := range []string{"verdict", "score", "severity", "kind", "determination", "applicability"} {
		if output.Has(key) {
			return describe(output.Get(key))
		}
	}
	return describe(output)
}
