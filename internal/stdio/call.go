package stdio

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/structs"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// Limits on the events of one call.
const (
	maxEvents     = 10_000
	maxEventBytes = 16 << 20
)

// A call is what has been received for one invocation.
type call struct {
	id, rpcID          string
	events, eventBytes int
	response           provider.Response
	reported           jsonvalue.Value // the ProviderError of a refusal or an ERROR Outcome
}

// invoke returns an error only when the session is broken. For the provider's
// own error, see [call.failure].
func (s *session) invoke(ctx context.Context, capability *contract.Capability, input, config jsonvalue.Value) (c call, err error) {
	s.calls++
	c.id = s.idPrefix + "-" + strconv.Itoa(s.calls)
	stop := context.AfterFunc(ctx, s.interrupt)
	defer func() { s.spent = !stop() || s.spent }()

	if c.rpcID, err = s.send(contract.MethodInvoke, capability.Invocation(c.id, input, config)); err != nil {
		return c, err
	}
	answer, err := s.await(&c)
	if err == nil {
		err = ctx.Err() // an answer after a cancel is not wanted
	}
	if err != nil {
		return c, err
	}
	s.answeredAt = time.Now()
	// After an error the round trip is made anyway, to let the provider's log catch up.
	if !s.promised || s.Pending() || !answer.Result.Has("output") {
		if err := s.confirm(&c); err != nil {
			return c, err
		}
	}
	return c, c.conclude(answer)
}

// await collects events until the invocation is answered.
func (s *session) await(c *call) (contract.Message, error) {
	for {
		m, fault, err := s.next(c)
		switch {
		case err != nil:
			return m, err
		case fault != nil && fault.Path == "/resource_usage" && contract.Validate("outcome", m.Result) == nil:
			// Usage that was not advertised: the record keeps the rest beside the error.
			_ = c.conclude(m)
			return m, fault
		case fault != nil:
			return m, fault
		case m.ID == c.rpcID:
			return m, nil
		}
		switch payload := m.Params.Get("payload"); m.Params.Get("kind").Text() {
		case contract.EventEvidence:
			c.response.Evidence = append(c.response.Evidence, decode[vcp.Evidence]("evidence", payload))
		case contract.EventUsage:
			c.setUsage(payload)
		}
	}
}

// next returns a message and what the rules say of it. It passes over one that
// belongs to an earlier call, which must not cost this call its answer.
func (s *session) next(c *call) (contract.Message, *contract.Fault, error) {
	for {
		m, size, err := s.Message()
		if err != nil {
			return m, nil, err
		}
		fault := s.judge(m)
		stale := fault != nil && fault.Late && m.ID != c.rpcID && m.Params.Get("invocation_id").Text() != c.id
		if stale || m.Method != "" {
			c.events, c.eventBytes = c.events+1, c.eventBytes+size
		}
		if c.events > maxEvents || c.eventBytes > maxEventBytes {
			return m, nil, violation(fmt.Sprintf("the provider sent more than %d events, or %d MiB of them", maxEvents, maxEventBytes>>20))
		}
		if !stale {
			return m, fault, nil
		}
		s.spent = true
	}
}

// confirm finds out whether the provider has finished speaking and is ready for
// more, by cancelling the invocation that has just ended. The contract makes
// that a request with no effect and a certain reply, so whatever comes before
// the reply, such as a second answer, is a breach by this call. If the provider
// exits, stays silent or replies wrongly, its answer stands and the session is spent.
func (s *session) confirm(c *call) error {
	if s.silence == nil {
		s.silence = time.AfterFunc(s.waits.firstReply, s.endSilence)
	} else {
		s.silence.Reset(s.waits.laterReply)
	}
	defer func() { s.spent = !s.silence.Stop() || s.spent }()

	// If this cannot be sent the program has gone, and what it left is read all the same.
	id, _ := s.send(contract.MethodCancel, contract.CancelRequest(c.id, "Answer received"))
	m, fault, err := s.next(c)
	s.spent = s.spent || fault != nil || err != nil
	// A provider that takes every cancel for a live one may say CANCELLED, which contradicts nothing.
	isReply := m.Method == "" && (m.ID == id || m.ID == "" || m.Result.Get("state").Text() == contract.Cancelled)
	if unframed, ok := errors.AsType[*contract.Fault](err); ok {
		fault, isReply = unframed, false
	}
	if fault != nil && !isReply {
		return &contract.Fault{Code: fault.Code, Message: fault.Text() + " (this came after its answer, in place of the null reply to a cancel)"}
	}
	return s.Flooded()
}

// endSilence treats a silent provider as the reference treats all: its input is
// closed, and it is still listened to while it has time to exit.
func (s *session) endSilence() {
	s.CloseInput()
	time.AfterFunc(ExitGrace, s.closePipes)
}

// conclude takes the response to the invocation.
func (c *call) conclude(answer contract.Message) error {
	if !answer.Error.IsZero() {
		c.reported = answer.Error.Get("data")
		return nil
	}
	c.reported = answer.Result.Get("error")
	if usage := answer.Result.Get("resource_usage"); !usage.IsZero() {
		c.setUsage(usage)
	}
	output := answer.Result.Get("output")
	if !output.IsZero() && output.Kind() != jsonvalue.KindObject {
		return &contract.Fault{Code: contract.CodeInvalidOutput, Path: "/output", Message: "expected an object of output ports, found " + jsonschema.Brief(output)}
	}
	c.response.Outputs = output
	return nil
}

// failure returns the provider's own error, or nil.
func (c *call) failure(s *session) error {
	if c.reported.IsZero() {
		return nil
	}
	return &provider.Error{Code: c.reported.Get("code").Text(), Message: c.reported.Get("message").Text() + s.Stderr()}
}

// setUsage replaces the usage, since each report is a snapshot.
func (c *call) setUsage(vector jsonvalue.Value) {
	c.response.Usage = make(vcp.Usage, vector.Len())
	for dimension, measurement := range vector.Members() {
		c.response.Usage[dimension] = decode[vcp.Measurement]("resource", measurement)
	}
}

// decode converts a VCP object that the session has found valid.
func decode[T any](objectType string, v jsonvalue.Value) T {
	normal, _ := protocol.Normalize(objectType, v)
	return structs.Decode[T](normal)
}
