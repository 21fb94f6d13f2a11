// Package catalog knows which provider offers which capability, and binds a
// capability to exactly one. It never guesses and never falls back.
package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/suggest"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// Catalog is a fixed set of providers. It is safe for concurrent use.
type Catalog struct {
	providers []provider.Provider
	offers    map[string][]*Offer // by capability id
}

// Providers returns the providers, in the order they were given.
func (c *Catalog) Providers() []provider.Provider { return c.providers }

// Describe returns a capability as the first of its providers offers it, or nil.
func (c *Catalog) Describe(id, version string) *provider.Capability {
	for _, o := range c.offers[id] {
		if o.Binding.CapabilityVersion == version {
			return &o.capability
		}
	}
	return nil
}

// Offer is one capability of one provider.
type Offer struct {
	Binding vcp.ProviderBinding
	Setup   jsonvalue.Value

	// Input, Config and Output are set once the offer has been bound.
	Input, Config, Output *jsonschema.Schema

	capability provider.Capability
	compile    sync.Once
	invalid    error
}

func refusal(code, format string, args ...any) *vcp.Error {
	return &vcp.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// New returns a catalog of the providers.
func New(providers []provider.Provider) (*Catalog, error) {
	c := &Catalog{providers: providers, offers: map[string][]*Offer{}}
	registered := map[[2]string]bool{}
	for _, p := range providers {
		if err := checkName("provider", p.ID, p.Version); err != nil {
			return nil, err
		}
		if registered[[2]string{p.ID, p.Version}] {
			return nil, refusal(vcp.CodeProviderConflict, "the provider %s, version %s, is registered twice", p.ID, p.Version)
		}
		registered[[2]string{p.ID, p.Version}] = true
		for _, capability := range p.Capabilities {
			if err := c.add(p, capability); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

func checkName(what, id, version string) error {
	if !protocol.IsName(id) || version == "" {
		return refusal(vcp.CodeProviderManifestInvalid,
			`the %s %q needs a version, and a lower-case id of three or more dotted parts, such as "com.example.check"`, what, id)
	}
	return nil
}

func (c *Catalog) add(p provider.Provider, capability provider.Capability) error {
	if err := checkName("capability", capability.ID, capability.Version); err != nil {
		return err
	}
	binding := vcp.ProviderBinding{ProviderID: p.ID, ProviderVersion: p.Version, CapabilityID: capability.ID, CapabilityVersion: capability.Version}
	repeated := slices.ContainsFunc(c.offers[capability.ID], func(o *Offer) bool { return o.Binding == binding })
	if repeated || capability.Prepare == nil {
		return refusal(vcp.CodeProviderManifestInvalid, "the provider %s must list %s once, with a Prepare function", p.ID, capability.ID)
	}
	c.offers[capability.ID] = append(c.offers[capability.ID], &Offer{Binding: binding, Setup: p.Setup, capability: capability})
	return nil
}

// Bind returns the one offer of a capability, or the one that chosen names if
// it is not nil. The error has no Path.
func (c *Catalog) Bind(id, version string, chosen *vcp.ProviderBinding) (*Offer, *vcp.Error) {
	var fitting []*Offer
	for _, o := range c.offers[id] {
		if o.Binding.CapabilityVersion == version && (chosen == nil || o.Binding == *chosen) {
			fitting = append(fitting, o)
		}
	}
	switch {
	case len(fitting) == 0 && chosen != nil:
		return nil, refusal(vcp.CodeProviderBindingMismatch, "the binding to %s, version %s, does not offer %s, version %s",
			chosen.ProviderID, chosen.ProviderVersion, id, version)
	case len(fitting) == 0 && c.offers[id] != nil:
		versions := list(c.offers[id], func(b vcp.ProviderBinding) string { return b.CapabilityVersion })
		return nil, refusal(vcp.CodeCapabilityUnavailable, "no provider offers version %q of %s, only %s", version, id, versions)
	case len(fitting) == 0:
		return nil, refusal(vcp.CodeCapabilityUnavailable, "no provider offers %s%s", id, suggest.Hint(id, slices.Sorted(maps.Keys(c.offers))))
	case len(fitting) > 1:
		providers := list(fitting, func(b vcp.ProviderBinding) string { return b.ProviderID + "@" + b.ProviderVersion })
		return nil, refusal(vcp.CodeProviderAmbiguous, "%s is offered by %s; choose one with a binding", id, providers)
	}
	offer := fitting[0]
	if offer.compile.Do(offer.compileSchemas); offer.invalid != nil {
		return nil, refusal(vcp.CodeProviderManifestInvalid, "a schema of %s is invalid: %v", id, offer.invalid)
	}
	return offer, nil
}

func list(offers []*Offer, describe func(vcp.ProviderBinding) string) string {
	names := make([]string, len(offers))
	for i, o := range offers {
		names[i] = describe(o.Binding)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

func (o *Offer) compileSchemas() {
	compile := func(doc jsonvalue.Value) *jsonschema.Schema {
		if doc.IsZero() {
			doc = jsonvalue.Bool(true)
		}
		schema, err := jsonschema.CompileEmbedded(doc)
		if err != nil {
			o.invalid = err
		}
		return schema
	}
	o.Input, o.Config, o.Output = compile(o.capability.InputSchema), compile(o.capability.ConfigSchema), compile(o.capability.OutputSchema)
}

// CheckConfig returns why a config does not fit the capability, or nil.
func (o *Offer) CheckConfig(config jsonvalue.Value) error {
	if err := o.Config.Validate(config); err != nil {
		return fmt.Errorf("the config does not fit %s: %w", o.Binding.CapabilityID, err)
	}
	return nil
}

// Prepare makes the capability ready for a config. A panic is an error.
func (o *Offer) Prepare(config jsonvalue.Value) (op provider.Operation, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the provider panicked: %v", p)
		}
	}()
	return o.capability.Prepare(config)
}
