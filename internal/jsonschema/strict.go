package jsonschema

import (
	"fmt"
	"slices"

	lib "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/openverify/openverify/internal/pyregex"
	"github.com/openverify/openverify/jsonvalue"
)

// CompileStrict compiles a self-contained schema that a user wrote to check data
// with, in draft 7 or 2020-12. It refuses what [CheckKeywords] refuses. Formats
// are asserted, and a [Mismatch] lists every violation.
func CompileStrict(doc jsonvalue.Value) (*Schema, *Error) {
	if k := doc.Kind(); k != jsonvalue.KindObject && k != jsonvalue.KindBool {
		return nil, &Error{Message: fmt.Sprintf("a schema is an object, true or false, not %s", Brief(doc))}
	}
	d := newDocument(doc)
	if err := d.checkKeywords(); err != nil {
		return nil, err
	}
	if err := d.checkReferences(); err != nil {
		return nil, err
	}
	s := &Schema{doc: doc, dialect: dialect{patterns: pyregex.CompileExtended, strict: d}}
	v, err := newValidator(doc, s.dialect)
	if err != nil {
		return nil, err
	}
	s.idle = append(s.idle, v)
	if doc.Has("$schema") { // the simple keywords mean the same in both drafts
		doc = doc.With("$schema", jsonvalue.Value{})
	}
	s.simple = compileSimple(doc)
	return s, nil
}

// Interruptible reports whether [Schema.ValidateContext] ends soon after its
// context does. That takes a strict schema without patterns, since one search may
// last for [pyregex.Timeout].
func (s *Schema) Interruptible() bool {
	d := s.dialect.strict
	return d != nil && !slices.ContainsFunc(d.subschemas, func(s subschema) bool {
		return s.Has("pattern") || s.Has("patternProperties")
	})
}

// configure makes the library read a strict schema.
func (d *document) configure(compiler *lib.Compiler) {
	if d.at[""].draft == draft7 {
		compiler.DefaultDraft(lib.Draft7)
	}
	compiler.AssertFormat()
	for _, s := range d.subschemas {
		if name := s.Get("format").Text(); name != "" && !slices.Contains(libraryFormats, name) {
			compiler.RegisterFormat(&lib.Format{Name: name, Validate: ownFormats()[name]})
		}
	}
}

// instrument makes each compiled subschema of a strict schema a step of the
// budget. The hook is "format", as in meterReferences.
func instrument(all []*lib.Schema, b *budget) {
	for _, s := range all {
		format := formatOf(s)
		s.Format = &lib.Format{Name: format.Name, Validate: func(value any) error {
			b.step()
			return format.Validate(value)
		}}
		if s.PropertyNames != nil {
			s.Extensions, s.PropertyNames = append(s.Extensions, propertyNames{s.PropertyNames}), nil
		}
	}
}

// propertyNames stands in for the library's keyword, whose error keeps a place
// that the check of the next sibling overwrites.
type propertyNames struct{ schema *lib.Schema }

func (p propertyNames) Validate(ctx *lib.ValidatorContext, value any) {
	members, _ := value.(map[string]any)
	for key := range members {
		if ctx.Validate(p.schema, key, []string{key}) != nil {
			ctx.AddError(&kind.PropertyNames{Property: key})
		}
	}
}

// narrow replaces an anyOf or oneOf by the causes of its one alternative that is
// for values of this type. An optional field is commonly written as a choice
// between a schema and null, and "none of the alternatives" would hide the fault.
func narrow(causes []*lib.ValidationError) (narrowed []*lib.ValidationError) {
	for _, cause := range causes {
		var candidates [][]*lib.ValidationError
		switch cause.ErrorKind.(type) {
		case *kind.AnyOf, *kind.OneOf:
			for _, alternative := range cause.Causes {
				inner := appendCauses(nil, alternative)
				if !slices.ContainsFunc(inner, func(e *lib.ValidationError) bool {
					_, wrongType := e.ErrorKind.(*kind.Type)
					return wrongType && len(e.InstanceLocation) == len(cause.InstanceLocation)
				}) {
					candidates = append(candidates, inner)
				}
			}
		}
		if len(candidates) == 1 {
			narrowed = append(narrowed, narrow(candidates[0])...)
		} else {
			narrowed = append(narrowed, cause)
		}
	}
	return narrowed
}
