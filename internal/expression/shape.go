package expression

import (
	"slices"

	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/openverify/openverify/jsonvalue"
)

// shape is what is known of a value before there is any data. It serves only to
// refuse mistakes early: evaluation never relies on it.
type shape struct {
	kind   types.Kind
	key    *shape          // of a map
	item   *shape          // of a list, a map or an optional
	schema jsonvalue.Value // of an object that has one
}

const (
	numberKind   = types.DoubleKind // stands for int and uint too
	optionalKind = types.OpaqueKind
)

var (
	anyShape    = &shape{kind: types.DynKind}
	noShape     = &shape{kind: types.DynKind} // of the items of an empty literal
	boolShape   = &shape{kind: types.BoolKind}
	numberShape = &shape{kind: numberKind}
	stringShape = &shape{kind: types.StringKind}
)

func (s *shape) is(kind types.Kind) bool { return s.kind == kind || s.kind == types.DynKind }

// shapeOfSchema reads the plain parts of a JSON Schema. A value that may also be
// null has its other shape, since anything may be compared with null.
func shapeOfSchema(schema jsonvalue.Value) *shape {
	if schema.Has("$ref") { // draft 7 ignores the keywords beside it
		return anyShape
	}
	names := typeNames(schema)
	if len(names) == 0 {
		return shapeOfUnion(schema)
	}
	if len(names) > 1 {
		return anyShape
	}
	switch names[0] {
	case "boolean":
		return boolShape
	case "number":
		return numberShape
	case "string":
		return stringShape
	case "array":
		if schema.Has("prefixItems") {
			return &shape{kind: types.ListKind, item: anyShape}
		}
		return &shape{kind: types.ListKind, item: shapeOfSchema(schema.Get("items"))}
	case "object":
		s := &shape{kind: types.MapKind, key: stringShape, item: anyShape, schema: schema}
		if !schema.Has("properties") && !schema.Has("patternProperties") {
			s.item = shapeOfSchema(schema.Get("additionalProperties"))
		}
		return s
	}
	return anyShape
}

// typeNames returns the types that a schema allows besides null.
func typeNames(schema jsonvalue.Value) (names []string) {
	listed := schema.Get("type")
	if listed.Kind() == jsonvalue.KindString {
		listed = jsonvalue.Array(listed)
	}
	for _, item := range listed.Items() {
		name := item.Text()
		if name == "integer" {
			name = "number"
		}
		if name != "null" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func shapeOfUnion(schema jsonvalue.Value) *shape {
	choices := schema.Get("anyOf")
	if choices.IsZero() {
		choices = schema.Get("oneOf")
	}
	s := noShape
	for _, choice := range choices.Items() {
		if choice.Get("type").Text() != "null" {
			s = join(s, shapeOfSchema(choice))
		}
	}
	if s == noShape {
		return anyShape
	}
	return s
}

// field returns the shape of a map's field, or nil if it cannot have that field.
func (s *shape) field(name string) *shape {
	if schema := s.schema.Get("properties").Get(name); !schema.IsZero() {
		return shapeOfSchema(schema)
	}
	switch rest := s.schema.Get("additionalProperties"); {
	case rest.IsZero() || s.schema.Has("patternProperties"):
		return s.item
	case rest.Kind() == jsonvalue.KindBool && !rest.Bool():
		return nil
	default:
		return shapeOfSchema(rest)
	}
}

// join returns the shape of a value that has one shape or the other.
func join(a, b *shape) *shape {
	switch {
	case a == b || b == noShape:
		return a
	case a == noShape || a.kind == types.NullTypeKind:
		return b
	case b.kind == types.NullTypeKind:
		return a
	case a.kind != b.kind:
		return anyShape
	case a.item == nil:
		return a
	case a.key == nil:
		return &shape{kind: a.kind, item: join(a.item, b.item)}
	}
	return &shape{kind: a.kind, key: join(a.key, b.key), item: join(a.item, b.item)}
}

// compatible reports whether values of two shapes can stand side by side.
func compatible(a, b *shape) bool {
	if a.is(types.NullTypeKind) || b.is(types.NullTypeKind) {
		return true
	}
	return a.kind == b.kind && (a.item == nil || compatible(a.item, b.item))
}

// resultOf returns the shape of a call's result, or nil if no overload takes the
// arguments. The receiver of a member call is the first of them.
func resultOf(f *decls.FunctionDecl, member bool, args []*shape) (result *shape) {
	for _, overload := range f.OverloadDecls() {
		bound := typeParameters{}
		if overload.IsMemberFunction() != member || !slices.EqualFunc(overload.ArgTypes(), args, bound.match) {
			continue
		}
		if s := bound.shapeOf(overload.ResultType()); result == nil {
			result = s
		} else {
			result = join(result, s)
		}
	}
	return result
}

// typeParameters holds what the A of a declared list(A) has been found to be.
type typeParameters map[string]*shape

func (bound typeParameters) match(declared *types.Type, s *shape) bool {
	if declared.Kind() == types.TypeParamKind {
		if earlier, ok := bound[declared.TypeName()]; ok {
			bound[declared.TypeName()] = join(earlier, s)
			return compatible(earlier, s)
		}
		bound[declared.TypeName()] = s
		return true
	}
	parts := declared.Parameters()
	switch {
	case s.kind == types.DynKind:
		for _, part := range parts {
			bound.match(part, anyShape)
		}
		return true
	case declared.Kind() == types.DynKind:
		return true
	case kindOf(declared) != s.kind:
		return false
	case s.key != nil:
		return bound.match(parts[0], s.key) && bound.match(parts[1], s.item)
	}
	return s.item == nil || bound.match(parts[0], s.item)
}

func (bound typeParameters) shapeOf(t *types.Type) *shape {
	s := &shape{kind: kindOf(t)}
	switch parts := t.Parameters(); s.kind {
	case types.DynKind, types.TypeParamKind:
		if found, ok := bound[t.TypeName()]; ok {
			return found
		}
		return anyShape
	case types.ListKind, optionalKind:
		s.item = anyShape
		if len(parts) > 0 {
			s.item = bound.shapeOf(parts[0])
		}
	case types.MapKind:
		s.key, s.item = bound.shapeOf(parts[0]), bound.shapeOf(parts[1])
	}
	return s
}

func shapeOfType(t *types.Type) *shape { return typeParameters(nil).shapeOf(t) }

func kindOf(t *types.Type) types.Kind {
	if t.Kind() == types.IntKind || t.Kind() == types.UintKind || t == hugeType {
		return numberKind
	}
	return t.Kind()
}

// String names the shape with its article, as in "a list of strings".
func (s *shape) String() string {
	switch noun := s.noun(); {
	case s.kind == types.ListKind && s.item.kind != types.DynKind:
		return "a list of " + s.item.noun() + "s"
	case s.kind == types.NullTypeKind:
		return noun
	case noun[0] == 'o':
		return "an " + noun
	default:
		return "a " + noun
	}
}

func (s *shape) noun() string {
	switch s.kind {
	case types.BoolKind:
		return "boolean"
	case numberKind:
		return "number"
	case types.StringKind:
		return "string"
	case types.BytesKind:
		return "byte string"
	case types.NullTypeKind:
		return "null"
	case types.ListKind:
		return "list"
	case types.MapKind:
		return "object"
	case optionalKind:
		return "optional value"
	case types.TimestampKind:
		return "timestamp"
	case types.DurationKind:
		return "duration"
	case types.TypeKind:
		return "type"
	}
	return "value"
}

// content returns the shape of what a container holds.
func (s *shape) content() *shape {
	if s.item == nil {
		return anyShape
	}
	return s.item
}

func shapeOfValue(v ref.Val) *shape {
	if t, ok := v.Type().(*types.Type); ok {
		return shapeOfType(t)
	}
	return anyShape
}
