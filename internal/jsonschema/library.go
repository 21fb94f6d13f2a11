package jsonschema

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	lib "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/openverify/openverify/jsonvalue"
)

// base is the address that a schema without $id has while it is compiled.
const base = "schema://local/"

// A validator is a schema compiled by the library, together with the budget of
// the check in progress. So it serves one goroutine at a time.
type validator struct {
	doc    jsonvalue.Value
	root   *lib.Schema
	budget budget
	strict bool
}

type offline struct{}

func (offline) Load(string) (any, error) { return nil, errors.ErrUnsupported }

func newValidator(doc jsonvalue.Value, d dialect) (*validator, *Error) {
	v := &validator{doc: doc, strict: d.strict != nil}
	compiler := lib.NewCompiler()
	compiler.DefaultDraft(lib.Draft2020)
	compiler.UseLoader(offline{})
	compiler.UseRegexpEngine(func(pattern string) (lib.Regexp, error) {
		re, err := d.patterns(pattern)
		return meteredPattern{re, &v.budget}, err
	})
	if v.strict {
		d.strict.configure(compiler)
	}
	plain, _ := toPlain(doc)
	err := compiler.AddResource(base, plain)
	if err == nil {
		v.root, err = compiler.Compile(base)
	}
	if err != nil {
		return nil, compileError(doc, err)
	}

	// A dynamic reference can lead to schemas that no static one does.
	roots := []*lib.Schema{v.root}
	addRoot := func(sub jsonvalue.Value, pointer string) {
		if sub.Has("$dynamicAnchor") {
			if anchored, err := compiler.Compile(base + (&url.URL{Fragment: pointer}).String()); err == nil {
				roots = append(roots, anchored)
			}
		}
	}
	if v.strict {
		for _, s := range d.strict.subschemas {
			addRoot(s.Value, s.pointer)
		}
	} else {
		eachSubschema(doc, "", addRoot)
	}
	graph := newSchemaGraph(roots)
	meterReferences(graph, &v.budget)
	if v.strict {
		instrument(graph.all, &v.budget)
	}
	return v, nil
}

func compileError(doc jsonvalue.Value, err error) *Error {
	var (
		invalid *lib.SchemaValidationError
		cause   *lib.ValidationError
		load    *lib.LoadURLError
	)
	switch {
	case errors.As(err, &invalid) && errors.As(invalid.Err, &cause):
		first := newMismatch(jsonvalue.Value{}, doc, appendCauses(nil, cause), 1).Violations[0]
		return &Error{Pointer: first.Pointer, Message: "not a valid JSON Schema: " + first.Message}
	case errors.As(err, &load):
		address := strings.TrimPrefix(load.URL, base)
		return &Error{Message: fmt.Sprintf("the schema refers to %q, and other documents are never loaded; copy it under $defs", address)}
	}
	return &Error{Message: strings.ReplaceAll(err.Error(), base, "")}
}

func (v *validator) validate(ctx context.Context, value jsonvalue.Value) (err error) {
	plain, size := toPlain(value)
	v.budget.reset(ctx, size)
	defer func() {
		v.budget.ctx = nil // an idle validator must not keep a run alive
		switch p := recover().(type) {
		case nil:
		case unfinished:
			err = fmt.Errorf("the schema check could not finish: %w", p.error)
		default:
			panic(p)
		}
	}()
	var cause *lib.ValidationError
	if err = v.root.Validate(plain); !errors.As(err, &cause) {
		return err
	}
	causes, listed := appendCauses(nil, cause), maxViolations
	if v.strict {
		causes = narrow(causes)
		listed = len(causes)
	}
	return newMismatch(v.doc, value, causes, listed)
}

// toPlain converts a value to what the library reads, and counts its parts.
func toPlain(v jsonvalue.Value) (plain any, size int) {
	size = 1
	switch v.Kind() {
	case jsonvalue.KindBool:
		return v.Bool(), size
	case jsonvalue.KindNumber:
		return json.Number(v.String()), size
	case jsonvalue.KindString:
		return v.Text(), size
	case jsonvalue.KindArray:
		items := make([]any, v.Len())
		for i, item := range v.Items() {
			part, n := toPlain(item)
			items[i], size = part, size+n
		}
		return items, size
	case jsonvalue.KindObject:
		members := make(map[string]any, v.Len())
		for key, member := range v.Members() {
			part, n := toPlain(member)
			members[key], size = part, size+n
		}
		return members, size
	}
	return nil, size
}
