package jsonschema

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	lib "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/openverify/openverify/internal/pyregex"
)

// Only references and patterns can make a check take more than the size of the
// schema times the size of the value, so only they are metered. Each limit has
// a share for every part of the value, so that large honest input fits.
const (
	baseReferences    = 200_000
	referencesPerPart = 200
	baseTime          = 10 * time.Second
	timePerPart       = 20 * time.Microsecond
)

// unfinished is the panic that leaves the library in the middle of a check.
// Its hooks can only answer "matches" or "does not", and neither would be true.
type unfinished struct{ error }

type budget struct {
	references int
	deadline   time.Time
	ctx        context.Context
	steps      int
}

func (b *budget) reset(ctx context.Context, parts int) {
	b.ctx = ctx
	b.references = baseReferences + referencesPerPart*parts
	b.deadline = time.Now().Add(baseTime + timePerPart*time.Duration(parts))
}

func (b *budget) checkClock() {
	if time.Until(b.deadline) < 0 {
		panic(unfinished{errors.New("it ran past its time limit")})
	}
}

// step looks at the context now and then.
func (b *budget) step() {
	if b.steps++; b.steps%256 == 0 && b.ctx.Err() != nil {
		panic(unfinished{b.ctx.Err()})
	}
}

func (b *budget) followReference() {
	if b.references--; b.references < 0 {
		panic(unfinished{errors.New("its references multiply past the limit")})
	}
	if b.references%256 == 0 {
		b.checkClock()
	}
}

type meteredPattern struct {
	*pyregex.Regexp
	budget *budget
}

func (p meteredPattern) MatchString(text string) bool {
	if !p.budget.deadline.IsZero() { // zero while the schema is being compiled
		p.budget.checkClock()
	}
	found, err := p.Search(text)
	if err != nil {
		panic(unfinished{fmt.Errorf("pattern %.80q: %w", p.String(), err)})
	}
	return found
}

// meterReferences makes each schema that holds a reference charge the budget,
// and makes one whose reference leads back to itself, with the value unchanged,
// end the check. The hook is "format", which the library evaluates just before
// it follows a reference.
func meterReferences(g *schemaGraph, b *budget) {
	for _, s := range g.all {
		targets := g.references(s)
		if len(targets) == 0 {
			continue
		}
		// Decided on first use, which spares a large schema the quadratic search.
		var decided, loops bool
		format := formatOf(s)
		s.Format = &lib.Format{Name: format.Name, Validate: func(value any) error {
			if !decided {
				decided, loops = true, slices.Contains(reachable(targets, g.sameValue), s)
			}
			if loops {
				panic(unfinished{errors.New("a $ref leads back to itself")})
			}
			b.followReference()
			return format.Validate(value)
		}}
	}
}

// formatOf returns the format of a schema, or one that accepts any value.
func formatOf(s *lib.Schema) lib.Format {
	if s.Format != nil {
		return *s.Format
	}
	return lib.Format{Validate: func(any) error { return nil }}
}

type schemaGraph struct {
	all      []*lib.Schema
	anchored map[string][]*lib.Schema // by dynamic anchor
}

func newSchemaGraph(roots []*lib.Schema) *schemaGraph {
	g := &schemaGraph{}
	g.all = reachable(roots, func(s *lib.Schema) []*lib.Schema { return append(g.sameValue(s), partsOfValue(s)...) })
	g.anchored = map[string][]*lib.Schema{}
	for _, s := range g.all {
		if s.DynamicAnchor != "" {
			g.anchored[s.DynamicAnchor] = append(g.anchored[s.DynamicAnchor], s)
		}
	}
	return g
}

// references returns every schema that a reference in s may lead to.
func (g *schemaGraph) references(s *lib.Schema) []*lib.Schema {
	targets := []*lib.Schema{s.Ref, s.RecursiveRef}
	if s.DynamicRef != nil {
		targets = append(append(targets, s.DynamicRef.Ref), g.anchored[s.DynamicRef.Anchor]...)
	}
	return slices.DeleteFunc(targets, func(s *lib.Schema) bool { return s == nil })
}

// sameValue returns the subschemas that s applies to the value itself.
func (g *schemaGraph) sameValue(s *lib.Schema) []*lib.Schema {
	subs := slices.Concat(g.references(s), []*lib.Schema{s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf)
	subs = slices.AppendSeq(subs, maps.Values(s.DependentSchemas))
	return appendSchemas(subs, slices.Collect(maps.Values(s.Dependencies))...)
}

// partsOfValue returns the subschemas that s applies to items, members and keys.
func partsOfValue(s *lib.Schema) []*lib.Schema {
	subs := appendSchemas(nil, s.PropertyNames, s.AdditionalProperties, s.UnevaluatedProperties,
		s.Contains, s.Items, s.AdditionalItems, s.PrefixItems, s.Items2020, s.UnevaluatedItems)
	subs = slices.AppendSeq(subs, maps.Values(s.Properties))
	return slices.AppendSeq(subs, maps.Values(s.PatternProperties))
}

func appendSchemas(subs []*lib.Schema, fields ...any) []*lib.Schema {
	for _, field := range fields {
		switch field := field.(type) {
		case *lib.Schema:
			subs = append(subs, field)
		case []*lib.Schema:
			subs = append(subs, field...)
		}
	}
	return subs
}

// reachable returns the given schemas and all that next leads to from them.
func reachable(from []*lib.Schema, next func(*lib.Schema) []*lib.Schema) (found []*lib.Schema) {
	seen := map[*lib.Schema]bool{nil: true}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !seen[s] {
			seen[s] = true
			found = append(found, s)
			queue = append(queue, next(s)...)
		}
	}
	return found
}
