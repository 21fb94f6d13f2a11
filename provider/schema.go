package provider

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

// inputSchema is schemaOf, with room for what every evaluator is given. It also
// returns those of these inputs that t has no field for.
func inputSchema(t reflect.Type) (schema jsonvalue.Value, unwanted []string) {
	schema = schemaOf(t)
	properties := schema.Get("properties")
	if properties.IsZero() {
		return schema, nil
	}
	for _, name := range []string{"subject", "criterion", "members"} {
		if !properties.Has(name) {
			properties, unwanted = properties.With(name, anything), append(unwanted, name)
		}
	}
	return schema.With("properties", properties), unwanted
}

// schemaOf returns a schema for the JSON that decodes into t with nothing
// dropped and nothing made up.
func schemaOf(t reflect.Type) jsonvalue.Value {
	var d describer
	schema := d.describe(t)
	for i := 0; i < len(d.recursive); i++ { // describing one can add another
		schema = schema.With("$defs", schema.Get("$defs").With(strconv.Itoa(i), d.describe(d.recursive[i])))
	}
	return schema
}

var anything = jsonvalue.Bool(true)

type describer struct {
	within    []reflect.Type // the types being described
	recursive []reflect.Type // those that hold themselves, and so go under $defs
}

func typed(name string, more ...jsonvalue.Member) jsonvalue.Value {
	return jsonvalue.Object(append([]jsonvalue.Member{jsonvalue.Pair("type", jsonvalue.String(name))}, more...)...)
}

func (d *describer) enter(t reflect.Type) (leave func()) {
	d.within = append(d.within, t)
	return func() { d.within = d.within[:len(d.within)-1] }
}

func (d *describer) describe(t reflect.Type) jsonvalue.Value {
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[jsonvalue.Value](), t == reflect.TypeFor[json.RawMessage]():
		return anything
	case t == reflect.TypeFor[json.Number]():
		return typed("number")
	case pointer.Implements(reflect.TypeFor[json.Unmarshaler]()): // which by custom takes null for "leave it zero"
		return jsonvalue.Object(jsonvalue.Pair("type", jsonvalue.Strings("boolean", "number", "string", "array", "object")))
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()), t == reflect.TypeFor[[]byte]():
		return typed("string")
	case t.Name() != "" && slices.Contains(d.within, t):
		if !slices.Contains(d.recursive, t) {
			d.recursive = append(d.recursive, t)
		}
		return jsonvalue.Object(jsonvalue.Pair("$ref", jsonvalue.String("#/$defs/"+strconv.Itoa(slices.Index(d.recursive, t)))))
	}
	defer d.enter(t)()
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return typed("boolean")
	case kind >= reflect.Int && kind <= reflect.Uintptr:
		return typed("integer")
	case kind == reflect.Float32, kind == reflect.Float64:
		return typed("number")
	case kind == reflect.String:
		return typed("string")
	case kind == reflect.Array:
		length := jsonvalue.Int(int64(t.Len()))
		return typed("array", jsonvalue.Pair("items", d.describe(t.Elem())), jsonvalue.Pair("minItems", length), jsonvalue.Pair("maxItems", length))
	case kind == reflect.Slice:
		return typed("array", jsonvalue.Pair("items", d.describe(t.Elem())))
	case kind == reflect.Map:
		return typed("object", jsonvalue.Pair("additionalProperties", d.describe(t.Elem())))
	case kind == reflect.Struct:
		properties, required := d.fields(t)
		return typed("object", jsonvalue.Pair("properties", jsonvalue.Object(properties...)),
			jsonvalue.Pair("required", jsonvalue.Strings(slices.Compact(slices.Sorted(slices.Values(required)))...)),
			jsonvalue.Pair("additionalProperties", jsonvalue.Bool(false)))
	case kind == reflect.Pointer:
		schema := d.describe(t.Elem())
		if name := schema.Get("type").Text(); name != "" {
			return schema.With("type", jsonvalue.Strings(name, "null"))
		}
		return jsonvalue.Object(jsonvalue.Pair("anyOf", jsonvalue.Array(typed("null"), schema)))
	}
	return anything
}

func (d *describer) fields(t reflect.Type) (properties []jsonvalue.Member, required []string) {
	for field := range t.Fields() {
		tag := strings.Split(field.Tag.Get("json"), ",")
		name, options, inner := tag[0], tag[1:], field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if field.Anonymous && name == "" && inner.Kind() == reflect.Struct {
			if !slices.Contains(d.within, inner) {
				leave := d.enter(inner)
				promoted, needed := d.fields(inner)
				leave()
				properties, required = append(promoted, properties...), append(required, needed...)
			}
			continue
		}
		if !field.IsExported() || field.Tag.Get("json") == "-" {
			continue
		}
		if name == "" {
			name = field.Name
		}
		schema := d.describe(field.Type)
		if slices.Contains(options, "string") {
			schema = typed("string")
		}
		properties = append(properties, jsonvalue.Pair(name, schema))
		if inner == field.Type && !slices.Contains(options, "omitempty") && !slices.Contains(options, "omitzero") {
			required = append(required, name)
		}
	}
	return properties, required
}
