package engine

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// observe turns a reply into an observation that can stand in a record.
func (c *callee) observe(r reply, timeout time.Duration) protocol.Observation {
	seen, malformed := recordable(r.response)
	switch {
	case r.late:
		seen.ErrorCode, seen.ErrorMessage = CodeTimeout, fmt.Sprintf("the call took longer than %s", timeout)
		if code, message := classify(r.err); code == CodeTimeout { // a program's last words, which may say why
			seen.ErrorMessage += ": " + message
		}
	case r.err != nil:
		code, message := classify(r.err)
		if code == protocol.InvalidProviderOutput && malformed == nil {
			seen.OutputError = message
		} else {
			seen.ErrorCode, seen.ErrorMessage = code, message
		}
	case malformed != nil:
		seen.ErrorCode, seen.ErrorMessage = protocol.InvalidProviderOutput, malformed.Error()
	default:
		if err := c.offer.Output.Validate(seen.Outputs); err != nil {
			seen.OutputError = fmt.Sprintf("the outputs do not fit the schema of %s: %v", c.offer.Binding.CapabilityID, err)
		}
	}
	return seen
}

// recordable takes a response in the order that a program would send it:
// evidence, usage, outputs. It stops at the first part that is malformed, and
// keeps what came before.
func recordable(response provider.Response) (seen protocol.Observation, err error) {
	seen = protocol.Observation{Outputs: jsonvalue.Object(), Usage: jsonvalue.Object()}
	if seen.Evidence, err = recordableEvidence(response.Evidence); err != nil {
		return seen, err
	}
	if len(response.Usage) > 0 {
		observation, err := vcp.ToValue(vcp.Observation{Outputs: seen.Outputs, Usage: response.Usage})
		if err != nil {
			return seen, fmt.Errorf("the usage is invalid: %w", err)
		}
		seen.Usage = observation.Get("usage")
	}
	if kind := response.Outputs.Kind(); kind != jsonvalue.KindObject {
		return seen, fmt.Errorf("the outputs must be an object, and are %s", kind)
	}
	if response.Outputs.Depth() > protocol.MaxRunDepth+1 {
		return seen, fmt.Errorf("an output is nested deeper than the limit of %d levels", protocol.MaxRunDepth)
	}
	seen.Outputs = response.Outputs
	return seen, nil
}

func classify(err error) (code, message string) {
	if coded, ok := errors.AsType[*provider.Error](err); ok && coded != nil {
		code, message = coded.Code, coded.Message
	} else {
		message = fmt.Sprint(err) // which survives an Error method that panics
	}
	return cmp.Or(code, provider.CodeComputation), cmp.Or(message, "the provider failed without saying why")
}

func recordableEvidence(evidence []vcp.Evidence) (jsonvalue.Value, error) {
	var items []jsonvalue.Value
	for i := range evidence {
		item, err := vcp.ToValue(evidence[i])
		if err != nil {
			return jsonvalue.Array(items...), fmt.Errorf("evidence %d is invalid: %w", i+1, err)
		}
		items = append(items, item)
	}
	return jsonvalue.Array(items...), nil
}

// accept gives a node its outcome from what was observed.
func (p *Plan) accept(s *step, n *nodeRun) {
	// Given a string here, the reference's validator tries to read it as JSON
	// and would then disagree with any record that we could write.
	for i := range s.Outputs {
		port := &s.Outputs[i]
		raw := n.seen.Outputs.Get(port.Name)
		if port.Role != protocol.RoleInformation && raw.Kind() == jsonvalue.KindString && n.seen.ErrorCode == "" && port.Schema.Accepts(raw) {
			n.seen.OutputError = cmp.Or(n.seen.OutputError, fmt.Sprintf("the output %q must be an object, and is a string", port.Name))
		}
	}
	n.Outcome = p.def.Accept(s.index, &n.seen)
}
