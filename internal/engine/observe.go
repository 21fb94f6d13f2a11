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

// observe turns a reply into an observation that can stand in a record. What
// could not stand there is dropped, and makes the call a failure.
func (c *callee) observe(r reply, timeout time.Duration) protocol.Observation {
	seen := protocol.Observation{Outputs: jsonvalue.Object()}
	var badOutputs, badUsage, badEvidence error
	switch outputs := r.response.Outputs; {
	case outputs.Kind() != jsonvalue.KindObject:
		badOutputs = fmt.Errorf("the outputs must be an object, and are %s", outputs.Kind())
	case outputs.Depth() > protocol.MaxValueDepth+1:
		badOutputs = fmt.Errorf("an output is nested deeper than the limit of %d levels", protocol.MaxValueDepth)
	default:
		seen.Outputs = outputs
	}
	seen.Usage, badUsage = recordableUsage(r.response.Usage)
	seen.Evidence, badEvidence = recordableEvidence(r.response.Evidence)

	switch malformed := cmp.Or(badOutputs, badUsage, badEvidence); {
	case r.late:
		seen.ErrorCode, seen.ErrorMessage = CodeTimeout, fmt.Sprintf("the call took longer than %s", timeout)
	case r.err != nil:
		code, message := classify(r.err)
		if code == protocol.InvalidProviderOutput && badOutputs == nil {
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

func classify(err error) (code, message string) {
	if coded, ok := errors.AsType[*provider.Error](err); ok && coded != nil {
		code, message = coded.Code, coded.Message
	} else {
		message = fmt.Sprint(err) // which survives an Error method that panics
	}
	return cmp.Or(code, provider.CodeComputation), cmp.Or(message, "the provider failed without saying why")
}

func recordableUsage(usage vcp.Usage) (jsonvalue.Value, error) {
	if len(usage) == 0 {
		return jsonvalue.Object(), nil
	}
	observation, err := vcp.ToValue(vcp.Observation{Outputs: jsonvalue.Object(), Usage: usage})
	if err != nil {
		return jsonvalue.Object(), fmt.Errorf("the usage is invalid: %w", err)
	}
	return observation.Get("usage"), nil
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
