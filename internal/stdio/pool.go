package stdio

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// waits says how long a pool gives its providers. Tests lengthen them, so that
// a busy machine cannot change a result.
type waits struct {
	// windUp follows a cancel, or the end of stdout.
	windUp time.Duration

	// These are for [session.confirm]: short for a program that may never reply,
	// and longer for one that has replied before and is worth keeping.
	firstReply, laterReply time.Duration

	// probation is how long a program must outlive its first answer before it is
	// trusted with a second call. One with several threads can still be reading
	// requests while it is on its way out.
	probation time.Duration
}

var usualWaits = waits{
	windUp: 200 * time.Millisecond, firstReply: 200 * time.Millisecond,
	laterReply: 2 * time.Second, probation: 25 * time.Millisecond,
}

var errClosed = errors.New("the runner is shutting down")

// Pool owns the processes of the providers registered with it. It is safe for
// concurrent use.
type Pool struct {
	maxPerProvider int
	waits          waits

	mu     sync.Mutex
	live   map[*Process]bool
	closed bool
}

// NewPool returns a pool that lets each provider serve at most that many calls
// at once, each in a process of its own. Further calls wait their turn.
func NewPool(maxPerProvider int) *Pool {
	return &Pool{maxPerProvider: max(1, maxPerProvider), waits: usualWaits, live: map[*Process]bool{}}
}

// Register returns a provider whose calls go to the program. With a pinned
// manifest it starts nothing. Otherwise it asks the program, waiting as long as
// ctx allows, and keeps that session for the first call.
//
// Its error, and that of each call, is a [*provider.Error]. The calls leave the
// input, config and output schemas for the caller to check.
func (p *Pool) Register(ctx context.Context, spec Spec) (provider.Provider, error) {
	prog := &program{pool: p, spec: spec, slots: make(chan struct{}, p.maxPerProvider)}
	if err := prog.describe(ctx); err != nil {
		return provider.Provider{}, err
	}
	manifest := prog.manifest
	registered := provider.Provider{ID: manifest.ID, Version: manifest.Version, Setup: spec.setup(manifest.Document)}
	for _, c := range manifest.Usable() {
		registered.Capabilities = append(registered.Capabilities, prog.offer(c))
	}
	return registered, nil
}

// ManifestOf returns the manifest that a registered program reported or was
// pinned to, which can say more than the provider made from it. For any other
// provider it returns the provider's own.
func ManifestOf(p provider.Provider) jsonvalue.Value {
	if manifest := p.Setup.Get("manifest"); !manifest.IsZero() {
		return manifest
	}
	return p.Manifest()
}

func (p *program) offer(c *contract.Capability) provider.Capability {
	return provider.Capability{
		ID: c.ID, Version: c.Version, Kind: c.Kind,
		InputSchema: c.Input.Document(), ConfigSchema: c.Config.Document(), OutputSchema: c.Output.Document(),
		Prepare: func(config jsonvalue.Value) (provider.Operation, error) {
			if config.IsZero() {
				config = jsonvalue.Object()
			}
			return provider.Operation{Prompt: true, Call: func(ctx context.Context, input jsonvalue.Value) (provider.Response, error) {
				return p.call(ctx, c, input, config)
			}}, nil
		},
	}
}

// Close ends every process group and returns when they are gone. Calls that
// are running, or come later, fail.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	live := maps.Clone(p.live)
	p.mu.Unlock()
	var stopping sync.WaitGroup
	for process := range live {
		stopping.Go(func() { p.stop(process, ExitGrace) })
	}
	stopping.Wait()
}

// start holds the lock throughout, so that Close cannot miss a process.
func (p *Pool) start(spec Spec) (*Process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	process, err := Start(spec)
	if err == nil {
		p.live[process] = true
	}
	return process, err
}

func (p *Pool) stop(process *Process, grace time.Duration) (status string) {
	status = process.Stop(grace)
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.live, process)
	return status
}

func (p *Pool) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}
