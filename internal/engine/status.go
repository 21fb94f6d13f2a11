package engine

import (
	"slices"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

// Status is the state of a Result, or of a whole run, in one word.
type Status string

// The statuses.
const (
	Pass          Status = "PASS"
	Fail          Status = "FAIL"
	Error         Status = "ERROR"
	Cancelled     Status = "CANCELLED"
	Deferred      Status = "DEFERRED"
	Unknown       Status = "UNKNOWN"
	Skip          Status = "SKIP"
	NotApplicable Status = "NOT_APPLICABLE"
	NoVerdict     Status = "NO_VERDICT"
)

// precedence orders the statuses of the Results that count. The first is the run's.
var precedence = []Status{Error, Fail, Cancelled, Deferred, Unknown, Skip, NotApplicable, NoVerdict, Pass}

func statusOf(result jsonvalue.Value) Status {
	if verdict := result.Get("verdict").Text(); verdict != "" || result.IsZero() {
		return Status(verdict)
	}
	if category := protocol.Category(result); category != "KNOWN" {
		return Status(category)
	}
	return NoVerdict
}

// Vetoes reports whether a decision of this kind keeps a run from passing.
func Vetoes(kind string) bool { return kind == "STOP_FAILURE" || kind == "RETRY" || kind == "DEFER" }

// judge gives the run its status.
//
// A Result is absorbed when an evaluator or an aggregate that ran has read its
// node, directly or through other nodes that ran: someone has taken it into
// account. An edge alone reads nothing. Every other Result counts, and an ERROR
// counts even when absorbed.
//
// A Result is blamed when it is no pass and either counts or was absorbed by
// one that is blamed. Going backwards meets each reader before what it read.
func (t *Trace) judge() {
	first, vetoed := len(precedence), false
	for place := len(t.nodes) - 1; place >= 0; place-- {
		st, n := &t.plan.steps[place], &t.nodes[place]
		status := statusOf(n.Result)
		if status != "" && (!n.absorbed || status == Error) {
			first, n.blamed = min(first, slices.Index(precedence, status)), true
		}
		n.blamed = n.blamed && status != Pass

		ran := n.State == protocol.StateSuccess || n.State == protocol.StateError
		if ran && (st.Judges() || n.absorbed) {
			for index := range st.Reads {
				read := &t.nodes[t.plan.place[index]]
				read.absorbed, read.blamed = true, read.blamed || n.blamed
			}
		}
		vetoed = vetoed || Vetoes(n.Decision.Get("kind").Text())
	}
	t.status = Unknown
	if first < len(precedence) && (precedence[first] != Pass || !vetoed) {
		t.status = precedence[first]
	}
}

// Finding is one reason for which a run failed.
type Finding struct {
	NodeID   string
	Evidence jsonvalue.Value // absent for a node that failed without giving any
}

// Findings yields the evidence of the failing Results that are blamed for the
// run's status. It leaves out the standard reducers, which only repeat it.
func (t *Trace) Findings(yield func(Finding) bool) {
	for n := range t.Nodes {
		if !n.Blamed || n.Status != Fail || n.CapabilityID == protocol.StandardAggregate {
			continue
		}
		evidence := n.Result.Get("evidence")
		for i := range max(evidence.Len(), 1) {
			if !yield(Finding{NodeID: n.ID, Evidence: evidence.Index(i)}) {
				return
			}
		}
	}
}
