package stdio

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// The codes of failures that are the runner's to name.
const (
	codeTransport = "TRANSPORT_ERROR"
	codeTimeout   = "TIMEOUT"
	codeCancelled = "CANCELLED"
)

const (
	// ExitGrace is how long a provider has to exit once its stdin is closed.
	ExitGrace = 500 * time.Millisecond

	// maxCalls bounds the ids that both ends of a session must remember.
	maxCalls = 50_000
)

// A program is one registered provider and its idle sessions.
type program struct {
	pool     *Pool
	spec     Spec
	manifest *contract.Manifest
	slots    chan struct{} // one is held for each running call
	stays    atomic.Bool   // it has been seen to survive a call

	mu   sync.Mutex
	idle []*session
}

// describe sets the manifest.
func (p *program) describe(ctx context.Context) error {
	if !p.spec.Manifest.IsZero() {
		manifest, fault := contract.ParseManifest(p.spec.Manifest)
		if fault != nil {
			return &provider.Error{Code: fault.Code, Message: "the pinned manifest is invalid: " + fault.Text()}
		}
		p.manifest = manifest
		return nil
	}
	s, err := p.open(ctx)
	if err == nil {
		p.manifest, p.idle = s.rules.Manifest(), []*session{s}
	}
	return err
}

func (p *program) open(ctx context.Context) (*session, error) {
	process, err := p.pool.start(p.spec)
	if err != nil {
		return nil, &provider.Error{Code: codeTransport, Message: "the provider cannot be started: " + err.Error()}
	}
	s := newSession(process, p.manifest, p.pool.waits)
	if err := s.initialize(ctx); err != nil {
		return nil, p.fail(ctx, s, contract.MethodInitialize, err)
	}
	return s, nil
}

// call runs an invocation at most once. It moves to another session only when
// a warm one died with the request, or part of it, still in the pipe.
func (p *program) call(ctx context.Context, c *contract.Capability, input, config jsonvalue.Value) (provider.Response, error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		s := p.takeIdle()
		warm := s != nil
		if !warm {
			var err error
			if s, err = p.open(ctx); err != nil {
				return provider.Response{}, err
			}
		}
		call, err := s.invoke(ctx, c, input, config)
		if err == nil {
			err = call.failure(s)
			p.release(s)
			return call.response, err
		}
		failure := p.fail(ctx, s, contract.MethodInvoke, err)
		if unseen := errors.Is(err, errUnsent) || errors.Is(err, io.EOF) && s.unread; !warm || !unseen {
			return call.response, failure
		}
	}
	return provider.Response{}, interruption(ctx)
}

func (p *program) takeIdle() *session {
	for {
		p.mu.Lock()
		last := len(p.idle) - 1
		if last < 0 {
			p.mu.Unlock()
			return nil
		}
		s := p.idle[last]
		p.idle = p.idle[:last]
		p.mu.Unlock()

		var wait time.Duration
		if s.calls > 0 && !s.promised && !p.stays.Load() {
			wait = p.pool.waits.probation - time.Since(s.answeredAt)
		}
		if !s.Exits(wait) && s.stderr.forget() {
			if s.calls > 0 {
				p.stays.Store(true)
			}
			return s
		}
		p.pool.stop(s.Process, 0)
	}
}

func (p *program) release(s *session) {
	if s.spent || s.calls >= maxCalls {
		go p.pool.stop(s.Process, ExitGrace)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, s)
}

// fail ends a broken session and says what went wrong during the method.
func (p *program) fail(ctx context.Context, s *session, method string, cause error) *provider.Error {
	var grace time.Duration
	ended := errors.Is(cause, io.EOF) || errors.Is(cause, errUnsent)
	if ended && ctx.Err() == nil {
		grace = p.pool.waits.windUp // it is probably exiting, and its own status says more than our kill
	}
	status := p.pool.stop(s.Process, grace)

	failure := &provider.Error{Code: codeTransport, Message: cause.Error()}
	fault, broke := errors.AsType[*contract.Fault](cause)
	switch {
	case ctx.Err() != nil:
		failure = interruption(ctx)
	case p.pool.isClosed():
		failure.Message = errClosed.Error()
	case s.Flooded() != nil:
		failure.Message = s.Flooded().Error()
	case ended:
		failure = &provider.Error{Code: contract.CodeViolation, Message: "the provider ended without answering " + method + " (" + status + ")"}
	case broke:
		failure = &provider.Error{Code: fault.Code, Message: fault.Text()}
	}
	failure.Message += s.Stderr()
	return failure
}

func interruption(ctx context.Context) *provider.Error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &provider.Error{Code: codeTimeout, Message: "the provider did not answer in time"}
	}
	return &provider.Error{Code: codeCancelled, Message: "the call was cancelled before the provider answered"}
}
