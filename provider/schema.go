package provider

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

// inputSchema is schemaOf, with room for what every evaluator is given. It also
// returns those of these inputs that t has no field for.
func inputSchema(t reflect.Type) (schema jsonvalue.Value, unwanted []string) {
	schema = schemaOf(t, nil)
	properties := schema.Get("properties")
	if properties.IsZero() {
		return schema, nil
	}
	for _, name := range []string{"subject", "criterion", "members"} {
		if !properties.Has(name) {
			properties, unwanted = properties.With(name, jsonvalue.Bool(true)), append(unwanted, name)
		}
	}
	return schema.With("properties", properties), unwanted
}

// schemaOf returns a schema for the JSON that decodes into t with nothing
// dropped and nothing made up. within holds the types being described, so that
// a recursive one ends.
func schemaOf(t reflect.Type, within []reflect.Type) jsonvalue.Value {
	anything := jsonvalue.Bool(true)
	typed := func(name string, more ...jsonvalue.Member) jsonvalue.Value {
		return jsonvalue.Object(append([]jsonvalue.Member{jsonvalue.Pair("type", jsonvalue.String(name))}, more...)...)
	}
	switch pointer := reflect.PointerTo(t); {
	case slices.Contains(within, t), t == reflect.TypeFor[json.Number](), pointer.Implements(reflect.TypeFor[json.Unmarshaler]()):
		return anything
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()), t == reflect.TypeFor[[]byte]():
		return typed("string")
	}
	within = append(within, t)
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return typed("boolean")
	case kind >= reflect.Int && kind <= reflect.Uintptr:
		return typed("integer")
	case kind == reflect.Float32, kind == reflect.Float64:
		return typed("number")
	case kind == reflect.String:
		return typed("string")
	case kind == reflect.Slice, kind == reflect.Array:
		return typed("array", jsonvalue.Pair("items", schemaOf(t.Elem(), within)))
	case kind == reflect.Map:
		return typed("object", jsonvalue.Pair("additionalProperties", schemaOf(t.Elem(), within)))
	case kind == reflect.Struct:
		properties, required := fieldsOf(t, within)
		return typed("object", jsonvalue.Pair("properties", jsonvalue.Object(properties...)),
			jsonvalue.Pair("required", jsonvalue.Strings(slices.Compact(slices.Sorted(slices.Values(required)))...)),
			jsonvalue.Pair("additionalProperties", jsonvalue.Bool(false)))
	case kind == reflect.Pointer:
		schema := schemaOf(t.Elem(), within)
		if name := schema.Get("type").Text(); name != "" {
			return schema.With("type", jsonvalue.Strings(name, "null"))
		}
		return schema
	}
	return anything
}

func fieldsOf(t reflect.Type, within []reflect.Type) (properties []jsonvalue.Member, required []string) {
	for field := range t.Fields() {
		tag := strings.Split(field.Tag.Get("json"), ",")
		name, options, inner := tag[0], tag[1:], field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if field.Anonymous && name == "" && inner.Kind() == reflect.Struct {
			if !slices.Contains(within, inner) {
				promoted, needed := fieldsOf(inner, append(within, inner))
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
		schema := schemaOf(field.Type, within)
		if slices.Contains(options, "string") {
			schema = schemaOf(reflect.TypeFor[string](), nil)
		}
		properties = append(properties, jsonvalue.Pair(name, schema))
		if inner == field.Type && !slices.Contains(options, "omitempty") && !slices.Contains(options, "omitzero") {
			required = append(required, name)
		}
	}
	return properties, required
}
