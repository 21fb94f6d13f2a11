package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/jsonvalue"
)

const (
	// windDown is how long running calls get to return when the session ends.
	// Runners kill a provider that has not exited after half a second.
	windDown = 200 * time.Millisecond

	// relief is how long a call may hold up the reading of requests.
	relief = 2 * time.Millisecond
)

// Serve makes the program a stdio provider under Provider Contract 0.1. Call it
// from main, before anything is printed, and exit when it returns.
//
// It returns nil when stdin ends or the program gets SIGTERM or an interrupt,
// after cancelling the calls that are running. It returns an error if p's
// manifest is invalid or the runner breaks the protocol.
//
// Stdout is taken for the protocol for good: whatever the program prints from
// then on goes to stderr. Inputs, configs and outputs are checked against their
// schemas, calls may be concurrent, and a panic fails only its own call. An
// invocation with a deadline or a resource budget is refused, since nothing
// could make an operation keep to it.
func Serve(p Provider) error {
	in, out, err := takeStreams()
	if err != nil {
		return fmt.Errorf("reserving stdin and stdout: %w", err)
	}
	defer out.Close()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	return serve(ctx, p, in, out)
}

// A server is the provider's end of one session.
type server struct {
	ctx        context.Context // ends with the session
	end        context.CancelCauseFunc
	in         *contract.Reader
	operations *operations
	busy       sync.RWMutex  // each running call holds a share
	turn       atomic.Uint64 // odd while the reader is in a call; whoever makes it even reads on
	reliefDue  atomic.Bool

	mu      sync.Mutex
	rules   contract.Session
	out     io.Writer
	frames  []byte                        // accepted by the rules and not yet written
	cancels map[string]context.CancelFunc // of running calls, by invocation id
}

func serve(ctx context.Context, p Provider, in io.Reader, out io.Writer) error {
	manifest, fault := contract.ParseManifest(p.Manifest())
	if fault != nil {
		return fmt.Errorf("the provider's manifest is invalid: %s", fault.Text())
	}
	s := &server{
		in: contract.NewReader(in), out: out, operations: newOperations(p, manifest),
		rules: contract.Session{Known: manifest}, cancels: map[string]context.CancelFunc{},
	}
	s.ctx, s.end = context.WithCancelCause(ctx)
	go s.read()
	<-s.ctx.Done()

	idle := make(chan struct{})
	go func() {
		s.busy.Lock() // for good, so that no call starts
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(windDown):
	}
	if err := context.Cause(s.ctx); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// read takes requests in order. It runs a call itself, because waking another
// goroutine costs more than most calls do; if the call turns out to be slow, a
// new goroutine takes over the reading and this one ends with the call.
func (s *server) read() {
	for {
		body, err := s.in.Frame()
		var call func()
		if err == nil {
			call, err = s.take(body)
		}
		if err != nil {
			s.end(err)
			return
		}
		if call == nil {
			continue
		}
		s.busy.RLock()
		turn := s.turn.Add(1)
		if !s.reliefDue.Swap(true) {
			time.AfterFunc(relief, s.relieve)
		}
		if call(); !s.turn.CompareAndSwap(turn, turn+1) {
			return
		}
	}
}

// relieve takes over the reading if the reader is in a call. One timer covers
// many calls, since setting a timer wakes a thread too.
func (s *server) relieve() {
	s.reliefDue.Store(false)
	if turn := s.turn.Load(); turn%2 == 1 && s.turn.CompareAndSwap(turn, turn+1) {
		s.read()
	}
}

// take decides one request. It returns the work of an accepted invocation, or
// an error if the session cannot go on.
func (s *server) take(body []byte) (call func(), _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.flush()
	v, err := jsonvalue.Parse(body)
	if err != nil {
		return nil, s.reject("", contract.RPCParseError, &contract.Fault{Code: contract.CodeViolation, Message: "a request is not JSON: " + err.Error()})
	}
	m, fault := contract.ParseMessage(v)
	if fault != nil {
		return nil, s.reject(v.Get("id").Text(), contract.RPCInvalidRequest, fault)
	}
	request, fault := s.rules.FromRunner(m, "")
	switch {
	case fault == nil:
		return s.dispatch(m, request)
	case m.ID == "" || m.Method == "":
		return nil, fault // only a request can be answered
	case !contract.IsRequest(m.Method):
		_ = s.reject(m.ID, contract.RPCUnknownMethod, fault)
		return nil, nil
	}
	return nil, s.reject(m.ID, contract.RPCRefused, fault)
}

func (s *server) dispatch(m contract.Message, request *contract.Request) (call func(), _ error) {
	refusal := request.Refusal
	switch {
	case m.Method == contract.MethodInitialize:
		if refusal == nil {
			refusal = s.send(contract.Message{ID: m.ID, Result: jsonvalue.Object(
				jsonvalue.Pair("contract_version", jsonvalue.String(contract.Version)),
				jsonvalue.Pair("extensions", jsonvalue.Object(jsonvalue.Pair(contract.ExtensionWarm, jsonvalue.Bool(true)))),
				jsonvalue.Pair("manifest", s.rules.Known.Document))})
		}
		if refusal != nil {
			return nil, s.reject(m.ID, contract.RPCRefused, refusal)
		}
	case refusal != nil:
		s.mustSend(contract.Refusal(m.ID, refusal))
	case m.Method == contract.MethodCancel:
		if cancel := s.cancels[m.Params.Get("invocation_id").Text()]; cancel != nil {
			cancel()
		}
		s.mustSend(contract.Message{ID: m.ID, Result: jsonvalue.Null()})
	case m.Params.Get("resource_budget").Len() > 0:
		s.mustSend(contract.Refusal(m.ID, &contract.Fault{Code: contract.CodeInvalidInvocation, Path: "/resource_budget", Message: "this provider cannot enforce a budget"}))
	default:
		return s.accept(m, request.Capability), nil
	}
	return nil, nil
}

// send queues a message if the rules allow it, so that a mistake in an
// operation's answer never reaches the wire.
func (s *server) send(m contract.Message) *contract.Fault {
	frames, fault := contract.AppendFrame(s.frames, m)
	if fault == nil {
		fault = s.rules.FromProvider(m, "")
	}
	if fault == nil {
		s.frames = frames
	}
	return fault
}

// mustSend ends the session rather than leave a request unanswered.
func (s *server) mustSend(m contract.Message) {
	if fault := s.send(m); fault != nil {
		s.end(fault)
	}
}

// reject queues an error for a request that the rules did not take, and returns the fault.
func (s *server) reject(id string, rpcCode int64, fault *contract.Fault) error {
	s.frames, _ = contract.AppendFrame(s.frames, contract.Failure(id, rpcCode, fault))
	return fault
}

func (s *server) flush() {
	if len(s.frames) == 0 {
		return
	}
	if _, err := s.out.Write(s.frames); err != nil {
		s.end(err)
	}
	if s.frames = s.frames[:0]; cap(s.frames) > 64<<10 {
		s.frames = nil
	}
}
