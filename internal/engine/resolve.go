package engine

import (
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

// resolved is the inputs of one node or policy.
type resolved struct {
	values   jsonvalue.Value
	statuses []string        // by port; nil when every input was available
	blocked  *protocol.Input // a required input that was not
}

func (r *resolved) status(port int) string {
	if r.statuses == nil || r.statuses[port] == "" {
		return protocol.Available
	}
	return r.statuses[port]
}

func (t *Trace) resolve(ports []*protocol.Input) (r resolved) {
	var room [8]jsonvalue.Member
	members := room[:0]
	for i, port := range ports {
		v, status := t.read(&port.Source)
		// Validation has checked the values that the definition fixes.
		if status == protocol.Available && port.Source.Fixed.IsZero() && !port.Schema.Accepts(v) {
			status = protocol.Invalid
		}
		if status != protocol.Available {
			if r.statuses == nil {
				r.statuses = make([]string, len(ports))
			}
			r.statuses[i], v = status, port.Fallback
			if port.Required {
				r.blocked = port
			}
		}
		members = append(members, jsonvalue.Pair(port.Name, v))
	}
	r.values = jsonvalue.Object(members...)
	return r
}

// read returns the value of a source, or the status that says why it has none.
func (t *Trace) read(s *protocol.Source) (jsonvalue.Value, string) {
	var v jsonvalue.Value
	switch s.Kind {
	case protocol.FromUpstream:
		return t.nodes[t.plan.place[s.Node]].output(s.Output)
	case protocol.FromRunInput:
		v = t.inputs.Get(s.RunInput)
	default:
		v = s.Fixed
	}
	if v.IsZero() {
		return v, protocol.Absent
	}
	return v, protocol.Available
}

func (n *nodeRun) output(port *protocol.Output) (none jsonvalue.Value, status string) {
	switch {
	case port.Role == protocol.RoleResult && port.Schema.Accepts(n.Result):
		return n.Result, protocol.Available // in any state
	case port.Role == protocol.RoleResult:
		return none, protocol.Invalid
	case n.State == protocol.StateSuccess && port.Role == protocol.RoleDecision:
		return n.Decision, protocol.Available
	case n.State == protocol.StateSuccess:
		return n.Information.Get(port.Name), protocol.Available
	case n.State == protocol.StateNonexecuted:
		return none, protocol.ProducerNotExecuted
	case n.State == protocol.StateCancelled:
		return none, protocol.OutputMissing
	case !n.seen.Outputs.Has(port.Name) && n.Reason == protocol.OutputMissing:
		return none, protocol.OutputMissing
	case n.seen.Outputs.Has(port.Name) && n.Reason != "" && n.seen.ErrorCode == "":
		return none, protocol.Invalid // it was given, and refused with the rest
	}
	return none, protocol.ProducerError
}

// resolution returns the record's entry for one input.
func resolution(port *protocol.Input, status string, v jsonvalue.Value) jsonvalue.Value {
	return jsonvalue.Object(
		jsonvalue.Pair("source", port.Source.Value),
		jsonvalue.Pair("status", jsonvalue.String(status)),
		jsonvalue.Pair("used_default", jsonvalue.Bool(status != protocol.Available && !v.IsZero())),
		jsonvalue.Pair("value", v))
}

// guardsHold reports whether every guard on the edges into a step holds.
func (t *Trace) guardsHold(s *step) bool {
	for _, guard := range s.Guards {
		if v, _ := t.read(&guard.Source); !v.At(guard.Pointer).Equal(guard.Equals) {
			return false
		}
	}
	return true
}
