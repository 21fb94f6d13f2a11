package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// The reasons of a node that the engine itself makes ERROR.
const (
	CodeInvalidInput  = "INVALID_INPUT"
	CodeInvalidConfig = "INVALID_CONFIG"
	CodeTimeout       = "TIMEOUT"
)

// grace is how long a call that was told to stop may take to hand over the
// evidence and usage it has so far. After that it is abandoned.
const grace = 300 * time.Millisecond

// A reply is how a call ended.
type reply struct {
	place    int
	response provider.Response
	err      error
	late     bool // it ran past the timeout
}

// checkCall returns a node's reason and cause if the call must not be made.
func (c *callee) checkCall(input jsonvalue.Value) (code string, err error) {
	if err := c.offer.Input.Validate(input); err != nil {
		return CodeInvalidInput, fmt.Errorf("the inputs do not fit %s: %w", c.offer.Binding.CapabilityID, err)
	}
	return CodeInvalidConfig, c.badConfig
}

func (c *callee) call(ctx context.Context, input jsonvalue.Value) (response provider.Response, err error) {
	if c.unready != nil {
		return response, c.unready
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the provider panicked: %v", p)
		}
	}()
	return c.operation.Call(ctx, input)
}

// start makes the call on a goroutine of its own. Exactly one reply is sent,
// at the latest a grace period after the timeout or the end of ctx, and
// replies must have room for it.
func (c *callee) start(ctx context.Context, input jsonvalue.Value, timeout time.Duration, place int, replies chan<- reply) {
	deadline := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	var once sync.Once
	send := func(r reply) {
		r.place, r.late = place, time.Until(deadline) <= 0
		once.Do(func() { replies <- r })
	}
	stopWatching := context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { send(reply{err: ctx.Err()}) })
	})
	go func() {
		r := reply{err: errGoexit}
		defer func() {
			stopWatching()
			cancel()
			send(r)
		}()
		r.response, r.err = c.call(ctx, input)
	}()
}

var errGoexit = errors.New("the provider ended its goroutine without returning")

// lazyDeadline is the context of a call on the run's own goroutine. Most of
// those only poll Err, so no timer is set until one asks for Done.
type lazyDeadline struct {
	context.Context
	deadline time.Time

	once   sync.Once
	timed  context.Context
	cancel context.CancelFunc
}

func (c *lazyDeadline) Deadline() (time.Time, bool) {
	if earlier, ok := c.Context.Deadline(); ok && earlier.Before(c.deadline) {
		return earlier, true
	}
	return c.deadline, true
}

func (c *lazyDeadline) arm() context.Context {
	c.once.Do(func() { c.timed, c.cancel = context.WithDeadline(c.Context, c.deadline) })
	return c.timed
}

func (c *lazyDeadline) Done() <-chan struct{} { return c.arm().Done() }

// Value goes through the timed context, which is how package context finds the
// cause, and attaches a child without starting a goroutine.
func (c *lazyDeadline) Value(key any) any { return c.arm().Value(key) }

func (c *lazyDeadline) Err() error {
	if c.Context.Err() == nil && time.Until(c.deadline) > 0 {
		return nil
	}
	<-c.Done()
	return c.arm().Err()
}

// ended is what a lazyDeadline that was never armed becomes when its call is over.
var ended = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

func (c *callee) callInline(ctx context.Context, input jsonvalue.Value, timeout time.Duration) (r reply) {
	lazy := &lazyDeadline{Context: ctx, deadline: time.Now().Add(timeout)}
	r.response, r.err = c.call(lazy, input)
	lazy.once.Do(func() { lazy.timed = ended })
	if lazy.cancel != nil {
		lazy.cancel()
	}
	r.late = time.Until(lazy.deadline) <= 0
	return r
}
