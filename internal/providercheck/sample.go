package providercheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/jsonvalue"
)

// A sample is a call that fits a capability's schemas.
type sample struct {
	capability    *contract.Capability
	input, config jsonvalue.Value
}

func (s *sample) invocation(id string) jsonvalue.Value {
	return s.capability.Invocation(id, s.input, s.config)
}

// sampleFor prefers the user's values. If they fit no capability at all, that
// is reported rather than hidden behind derived ones.
func (c *checker) sampleFor(capability *contract.Capability) (*sample, error) {
	s, err := newSample(capability, c.opts.Input, c.opts.Config)
	fits := func(other *contract.Capability) bool {
		_, err := newSample(other, c.opts.Input, c.opts.Config)
		return err == nil
	}
	if err != nil && slices.ContainsFunc(c.manifest.Usable(), fits) {
		return newSample(capability, jsonvalue.Value{}, jsonvalue.Value{})
	}
	return s, err
}

func newSample(capability *contract.Capability, input, config jsonvalue.Value) (*sample, error) {
	input, errInput := givenOrDerived("input", input, capability.Input)
	config, errConfig := givenOrDerived("config", config, capability.Config)
	return &sample{capability, input, config}, errors.Join(errInput, errConfig)
}

func givenOrDerived(what string, v jsonvalue.Value, schema *jsonschema.Schema) (jsonvalue.Value, error) {
	origin := "given"
	if v.IsZero() {
		d := deriver{root: schema.Document(), steps: 1000}
		origin, v = "derived", d.derive(d.root)
	}
	if err := schema.Validate(v); err != nil {
		return v, fmt.Errorf("the %s %s does not fit its schema: %w", origin, what, err)
	}
	return v, nil
}

// A deriver guesses a small value that a schema accepts. The caller checks the guess.
type deriver struct {
	root  jsonvalue.Value
	steps int // left, so that a recursive schema ends
}

func (d *deriver) derive(schema jsonvalue.Value) jsonvalue.Value {
	if d.steps--; d.steps < 0 {
		return jsonvalue.Null()
	}
	for _, pointer := range []string{"/const", "/examples/0", "/default", "/enum/0"} {
		if v := schema.At(pointer); !v.IsZero() {
			return v
		}
	}
	if ref := schema.Get("$ref").Text(); ref != "" {
		return d.derive(d.root.At(ref[1:]))
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		if schema.Has(keyword) && !schema.Has("type") {
			return d.derive(schema.Get(keyword).Index(0))
		}
	}
	typeName := schema.Get("type")
	if typeName.Kind() == jsonvalue.KindArray {
		typeName = typeName.Index(0)
	}
	return d.ofType(typeName.Text(), schema)
}

func (d *deriver) ofType(name string, schema jsonvalue.Value) jsonvalue.Value {
	size := func(keyword string, fallback int) int {
		if n, ok := schema.Get(keyword).Int(); ok {
			return int(min(n, 1000))
		}
		return fallback
	}
	switch name {
	case "null":
		return jsonvalue.Null()
	case "boolean":
		return jsonvalue.Bool(true)
	case "string":
		length := max(size("minLength", 0), min(size("maxLength", 7), 7))
		return jsonvalue.String(strings.Repeat("example", length)[:length])
	case "integer", "number":
		for _, keyword := range []string{"minimum", "maximum"} {
			if schema.Has(keyword) {
				return schema.Get(keyword)
			}
		}
		above, _ := schema.Get("exclusiveMinimum").Int()
		return jsonvalue.Int(above + 1)
	case "array":
		items := make([]jsonvalue.Value, size("minItems", 0))
		for i := range items {
			items[i] = d.derive(schema.Get("items"))
		}
		return jsonvalue.Array(items...)
	}
	var members []jsonvalue.Member
	for _, key := range schema.Get("required").Items() {
		members = append(members, jsonvalue.Pair(key.Text(), d.derive(schema.Get("properties").Get(key.Text()))))
	}
	return jsonvalue.Object(members...)
}

// misfitOf returns a value that the schema refuses.
func misfitOf(schema *jsonschema.Schema) (jsonvalue.Value, bool) {
	for _, candidate := range jsonvalue.MustParse(`[{}, {"providercheck_unknown": true}, [], "text", 1.5, null]`).Items() {
		if _, refused := errors.AsType[*jsonschema.Mismatch](schema.Validate(candidate)); refused {
			return candidate, true
		}
	}
	return jsonvalue.Value{}, false
}
