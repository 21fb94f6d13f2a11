package audit

import "github.com/openverify/openverify/jsonvalue"

// The reasons for which a node does not start, other than those in the maps below.
const (
	reasonCancellation = "CANCELLATION"
	reasonExcluded     = "ROUTE_EXCLUDED"
	reasonGuard        = "GUARD_FALSE"
	reasonInput        = "INPUT_UNAVAILABLE"
)

// The reason that every later node gets after an admission, or a decision.
var (
	admissionReasons = map[string]string{"SKIP": "ADMISSION_SKIP", "DEFER": "ADMISSION_DEFER"}
	decisionReasons  = map[string]string{
		"STOP_SUCCESS": "CONTROL_STOP",
		"STOP_FAILURE": "CONTROL_STOP",
		"DEFER":        "CONTROL_DEFER",
		"RETRY":        "RETRY_REQUESTED",
	}
)

// course is what has happened to the run as a whole, up to some node.
type course struct {
	cancellation jsonvalue.Value
	refused      string // the reason that the admission gives
	cancelled    bool
	stopped      string // the reason that a decision gives
}

func newCourse(record jsonvalue.Value) course {
	return course{cancellation: record.Get("cancellation"), refused: admissionReasons[record.At("/admission/outcome").Text()]}
}

// reach moves on to a node, and reports whether it was cancelled while running.
func (c *course) reach(n *node) (interrupted bool) {
	if c.cancellation.Get("node_id").Text() != n.id {
		return false
	}
	interrupted = c.cancellation.Get("phase").Text() == "RUNNING"
	c.cancelled = !interrupted
	return interrupted
}

// pass takes in what a node's outcome means for those after it.
func (c *course) pass(n *node, interrupted bool) {
	c.cancelled = c.cancelled || interrupted
	switch kind := n.outcome.decision.Get("kind").Text(); {
	case kind == "ROUTE":
		route(n, n.outcome.decision.Get("destination").Text())
	case c.stopped == "":
		c.stopped = decisionReasons[kind]
	}
}

// obstacle returns the first reason that keeps a node from starting, or "" if
// the node must run.
func (a *auditor) obstacle(n *node, c *course, blocked bool) string {
	switch {
	case c.refused != "":
		return c.refused
	case c.cancelled:
		return reasonCancellation
	case c.stopped != "":
		return c.stopped
	case n.excluded:
		return reasonExcluded
	case !a.guardsHold(n):
		return reasonGuard
	case blocked:
		return reasonInput
	}
	return ""
}

func (a *auditor) guardsHold(n *node) bool {
	for _, guard := range n.guards {
		source := guard.Get("source")
		if !a.traceable(source) {
			if n.record.Get("reason").Text() == reasonGuard {
				return false
			}
			continue
		}
		value, _ := a.read(source)
		if !value.At(guard.Get("pointer").Text()).Equal(guard.Get("value")) {
			return false
		}
	}
	return true
}
