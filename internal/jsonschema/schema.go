// Package jsonschema checks values against JSON Schema 2020-12, offline and in
// bounded time. The schemas that users check data with may also be draft 7; see
// [CompileStrict].
//
// Patterns use Python's dialect, as they do in the reference implementation.
// A check that cannot finish is an error of its own, never a mismatch: under
// "not", a mismatch would become a pass.
package jsonschema

import (
	"context"
	"sync"

	"github.com/openverify/openverify/internal/pyregex"
	"github.com/openverify/openverify/jsonvalue"
)

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct {
	doc     jsonvalue.Value
	simple  *simple // nil unless the schema needs no library to accept a value
	dialect dialect

	mu   sync.Mutex
	idle []*validator
}

// dialect is how a schema is read.
type dialect struct {
	patterns func(pattern string) (*pyregex.Regexp, error)
	strict   *document // nil unless the schema is from CompileStrict
}

// Error says why a schema was refused.
type Error struct {
	Pointer string // into the schema
	Message string
}

func (e *Error) Error() string {
	if e.Pointer == "" {
		return e.Message
	}
	return e.Pointer + ": " + e.Message
}

// Compile compiles any self-contained schema. Patterns may also use \p{...}.
func Compile(doc jsonvalue.Value) (*Schema, *Error) {
	return compile(doc, dialect{patterns: pyregex.CompileExtended})
}

// CompileEmbedded compiles a schema that the protocol allows inside its own
// documents: 2020-12 alone, with no anchors, and references only by JSON Pointer.
func CompileEmbedded(doc jsonvalue.Value) (*Schema, *Error) {
	if err := checkSubset(doc); err != nil {
		return nil, err
	}
	return compile(doc, dialect{patterns: pyregex.Compile})
}

// MustCompile compiles a literal in the program, and panics if it is wrong.
func MustCompile(text string) *Schema {
	s, err := Compile(jsonvalue.MustParse(text))
	if err != nil {
		panic(err)
	}
	return s
}

func compile(doc jsonvalue.Value, d dialect) (*Schema, *Error) {
	s := &Schema{doc: doc, simple: compileSimple(doc), dialect: d}
	if s.simple == nil {
		v, err := newValidator(doc, d)
		if err != nil {
			return nil, err
		}
		s.idle = append(s.idle, v)
	}
	return s, nil
}

// Document returns the schema as it was written.
func (s *Schema) Document() jsonvalue.Value { return s.doc }

// Accepts reports whether the value is known to satisfy the schema.
func (s *Schema) Accepts(value jsonvalue.Value) bool {
	if s.simple != nil {
		return s.simple.accepts(value)
	}
	return s.Validate(value) == nil
}

// Validate returns nil if the value satisfies the schema and a [*Mismatch] if
// it does not. Any other error means that the check could not finish.
func (s *Schema) Validate(value jsonvalue.Value) error {
	return s.ValidateContext(context.Background(), value)
}

// ValidateContext is [Schema.Validate], except that a strict schema gives up when
// ctx is done.
func (s *Schema) ValidateContext(ctx context.Context, value jsonvalue.Value) error {
	if s.simple != nil && s.simple.accepts(value) {
		return nil
	}
	v, err := s.borrow()
	if err != nil {
		return err
	}
	defer s.giveBack(v)
	return v.validate(ctx, value)
}

// borrow returns a validator that no other goroutine is using.
func (s *Schema) borrow() (*validator, *Error) {
	s.mu.Lock()
	last := len(s.idle) - 1
	if last < 0 {
		s.mu.Unlock()
		return newValidator(s.doc, s.dialect)
	}
	defer s.mu.Unlock()
	v := s.idle[last]
	s.idle = s.idle[:last]
	return v, nil
}

func (s *Schema) giveBack(v *validator) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, v)
}
