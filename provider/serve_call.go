package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/internal/structs"
	"github.com/openverify/openverify/jsonvalue"
)

var errNoReturn = errors.New("the operation ended its goroutine without returning")

// accept returns the work of a valid invocation, which answers it exactly once
// and then gives back a share of s.busy.
func (s *server) accept(m contract.Message, capability *contract.Capability) func() {
	id := m.Params.Get("invocation_id")
	ctx, cancel := context.WithCancel(s.ctx)
	s.cancels[id.Text()] = cancel
	return func() {
		defer s.busy.RUnlock()
		defer cancel()
		response, err := Response{}, errNoReturn
		defer func() {
			if cause := recover(); cause != nil {
				fmt.Fprintf(os.Stderr, "%s\npanic: %v\n", debug.Stack(), cause)
				err = fmt.Errorf("panic: %v", cause)
			}
			s.answer(m.ID, id, response, err, ctx.Err() != nil && s.ctx.Err() == nil)
		}()
		response, err = s.operations.call(ctx, capability, m.Params.Get("input"), m.Params.Get("config"))
	}
}

// answer sends the events and the Outcome, or an ERROR Outcome if they are invalid.
func (s *server) answer(rpcID string, id jsonvalue.Value, response Response, err error, cancelled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.flush()
	delete(s.cancels, id.Text())

	outcome := completed(id, response.Outputs)
	if err != nil && cancelled {
		outcome = ended(id, contract.Cancelled, jsonvalue.Value{})
	} else if err != nil {
		outcome = ended(id, contract.Errored, describeError(err))
	}
	if fault := s.report(rpcID, outcome, response); fault != nil {
		invalid := contract.ProviderError(contract.CodeInvalidOutput, fault.Text())
		s.mustSend(contract.Message{ID: rpcID, Result: ended(id, contract.Errored, invalid)})
	}
}

func (s *server) report(rpcID string, outcome jsonvalue.Value, response Response) *contract.Fault {
	for i, evidence := range response.Evidence {
		payload, err := structs.Encode(evidence)
		if err != nil {
			return &contract.Fault{Message: "evidence: " + err.Error()}
		}
		fault := s.send(contract.Message{Method: contract.MethodEvent, Params: jsonvalue.Object(
			jsonvalue.Pair("invocation_id", outcome.Get("invocation_id")),
			jsonvalue.Pair("kind", jsonvalue.String(contract.EventEvidence)),
			jsonvalue.Pair("payload", payload),
			jsonvalue.Pair("sequence", jsonvalue.Int(int64(i+1))))})
		if fault != nil {
			return fault
		}
	}
	if len(response.Usage) > 0 {
		usage, err := structs.Encode(response.Usage)
		if err != nil {
			return &contract.Fault{Message: "usage: " + err.Error()}
		}
		outcome = outcome.With("resource_usage", usage)
	}
	return s.send(contract.Message{ID: rpcID, Result: outcome})
}

func completed(id, output jsonvalue.Value) jsonvalue.Value {
	return jsonvalue.Object(jsonvalue.Pair("invocation_id", id), jsonvalue.Pair("output", output),
		jsonvalue.Pair("state", jsonvalue.String(contract.Completed)))
}

func ended(id jsonvalue.Value, state string, failure jsonvalue.Value) jsonvalue.Value {
	return jsonvalue.Object(jsonvalue.Pair("error", failure), jsonvalue.Pair("invocation_id", id),
		jsonvalue.Pair("state", jsonvalue.String(state)))
}

// describeError keeps an error's code if the wire allows it. Otherwise the code
// survives in the message.
func describeError(err error) jsonvalue.Value {
	code, message := CodeComputation, fmt.Sprint(err) // which survives a nil pointer in err
	if coded, _ := errors.AsType[*Error](err); coded != nil && contract.IsCode(coded.Code) {
		code, message = coded.Code, coded.Message
	}
	return contract.ProviderError(code, cmp.Or(message, "the operation failed"))
}

// maxPrepared bounds how many configs a server keeps prepared.
const maxPrepared = 256

// operations prepares each capability once for each config.
type operations struct {
	capabilities map[*contract.Capability]Capability

	mu       sync.Mutex
	prepared map[preparedKey]Operation
}

type preparedKey struct {
	capability *contract.Capability
	config     string
}

func newOperations(p Provider, manifest *contract.Manifest) *operations {
	o := &operations{capabilities: map[*contract.Capability]Capability{}, prepared: map[preparedKey]Operation{}}
	for i, described := range manifest.Capabilities {
		o.capabilities[described] = p.Capabilities[i]
	}
	return o
}

func (o *operations) call(ctx context.Context, capability *contract.Capability, input, config jsonvalue.Value) (Response, error) {
	key := preparedKey{capability, config.String()}
	o.mu.Lock()
	operation, ready := o.prepared[key]
	o.mu.Unlock()
	if !ready {
		// A failure is not kept, since the process may outlive its cause.
		var err error
		if operation, err = o.capabilities[capability].Prepare(config); err != nil {
			return Response{}, err
		}
		o.keep(key, operation)
	}
	return operation.Call(ctx, input)
}

func (o *operations) keep(key preparedKey, operation Operation) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for arbitrary := range o.prepared {
		if len(o.prepared) < maxPrepared {
			break
		}
		delete(o.prepared, arbitrary)
	}
	o.prepared[key] = operation
}
