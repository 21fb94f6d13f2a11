// Package app holds each operation of openverify once, for every host. A host,
// such as the command line, only translates to and from these calls.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/openverify/openverify/internal/capability/tools"
	"github.com/openverify/openverify/internal/catalog"
	"github.com/openverify/openverify/internal/config"
	"github.com/openverify/openverify/internal/engine"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/internal/standard"
	"github.com/openverify/openverify/internal/stdio"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// App is a project's configuration, made ready to run graphs. It is safe for
// concurrent use. Close it to end the providers' processes.
type App struct {
	config   *config.Config
	options  engine.Options
	standard []provider.Provider
	pool     *stdio.Pool

	mu         sync.Mutex
	registered map[int]provider.Provider // by index in config.Providers.Stdio
}

// Open returns an App. It starts no program.
func Open(c *config.Config, observer func(engine.Event)) (*App, error) {
	dirs := c.Run.Roots
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	allowed, err := roots.Open(dirs)
	if err != nil {
		return nil, err
	}
	commands := map[string]tools.Command{}
	for name, command := range c.Commands {
		commands[name] = tools.Command{Argv: command.Argv, Dir: command.Dir, Env: command.Env}
	}
	options := engine.Options{
		Concurrency: cmp.Or(int(c.Run.Concurrency), engine.DefaultConcurrency),
		Timeout:     cmp.Or(engine.Seconds(c.Run.Timeout), engine.DefaultTimeout),
		Observer:    observer,
	}
	return &App{
		config: c, options: options, standard: standard.Providers(allowed, commands),
		pool: stdio.NewPool(options.Concurrency), registered: map[int]provider.Provider{},
	}, nil
}

// Close ends the providers' processes.
func (a *App) Close() { a.pool.Close() }

// Providers returns the standard providers and then the configured ones. Those
// without a pinned manifest have to be started and asked, and are left out
// unless ask is true.
func (a *App) Providers(ctx context.Context, ask bool) ([]provider.Provider, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, a.options.Timeout)
	defer cancel()

	programs := a.config.Providers.Stdio
	found, failures := make([]provider.Provider, len(programs)), make([]error, len(programs))
	var starting sync.WaitGroup
	for i, p := range programs {
		if found[i] = a.registered[i]; found[i].ID == "" && (ask || !p.Manifest.IsZero()) {
			starting.Go(func() {
				found[i], failures[i] = a.pool.Register(ctx, stdio.Spec{Argv: p.Argv, Dir: p.Dir, Env: p.Env, Manifest: p.Manifest})
			})
		}
	}
	starting.Wait()

	for i := range programs {
		a.registered[i] = found[i]
	}
	for i, err := range failures {
		if coded, ok := errors.AsType[*provider.Error](err); ok {
			return nil, &vcp.Error{Code: coded.Code, Message: fmt.Sprintf("the provider %s: %s", strings.Join(programs[i].Argv, " "), coded.Message)}
		} else if err != nil {
			return nil, err
		}
	}
	return slices.Concat(a.standard, slices.DeleteFunc(found, func(p provider.Provider) bool { return p.ID == "" })), nil
}

func (a *App) catalog(ctx context.Context, ask bool) (*catalog.Catalog, error) {
	providers, err := a.Providers(ctx, ask)
	if err != nil {
		return nil, err
	}
	return catalog.New(providers)
}

// Compile binds a graph to the providers. bindings, which may be nil, choose
// among several that offer the same capability.
func (a *App) Compile(ctx context.Context, g *Graph, bindings map[string]vcp.ProviderBinding) (*engine.Plan, error) {
	providers, err := a.catalog(ctx, len(bindings) > 0 || needsOtherProviders(g.Definition))
	if err != nil {
		return nil, err
	}
	options := a.options
	options.Bindings = bindings
	plan, err := engine.Compile(g.Definition, providers, options)
	if refusal, ok := errors.AsType[*vcp.Error](err); ok && refusal.Code == vcp.CodeCapabilityUnavailable {
		refusal.Message += a.howToProvide(g.Definition.Value.At(refusal.Path).Get("capability_id").Text())
	}
	return plan, g.File.Blame(err)
}

// needsOtherProviders spares a graph of standard capabilities the wait for
// programs that it has no use for.
func needsOtherProviders(d *protocol.Definition) bool {
	for _, call := range d.Calls {
		if !isStandard(call.CapabilityID) {
			return true
		}
	}
	return false
}

func isStandard(capabilityID string) bool { return strings.HasPrefix(capabilityID, "openverify.") }

func (a *App) howToProvide(capabilityID string) string {
	switch {
	case capabilityID == "openverify.command":
		return " (name a command under [commands] in " + config.FileName + ")"
	case isStandard(capabilityID):
		return ""
	case a.EntryPointNotice() != "":
		return " (" + a.EntryPointNotice() + ")"
	}
	return " (register its provider under [[providers.stdio]] in " + config.FileName + ", or with --providers)"
}

// EntryPointNotice says what to do about the Python plug-ins that the
// configuration names. It is "" if there are none.
func (a *App) EntryPointNotice() string {
	names := a.config.Providers.EntryPoints
	if len(names) == 0 {
		return ""
	}
	return "Python entry points are not loaded: " + strings.Join(names, ", ") +
		"; run each as a stdio provider, with the reference's serve_stdio, and register its argv"
}
