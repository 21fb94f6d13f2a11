package jsonschema

import (
	"net/url"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

// Concerns returns the types of value that a schema is about. JSON Schema lets
// any other through unseen: "required" holds for every string. The result is
// zero for a schema that constrains nothing.
func Concerns(doc jsonvalue.Value) Types { return concerns(doc, doc, map[string]bool{}) }

func concerns(root, doc jsonvalue.Value, followed map[string]bool) (types Types) {
	if doc.Kind() != jsonvalue.KindObject || doc.Has("type") {
		return TypesOf(doc)
	}
	for keyword, arg := range doc.Members() {
		switch keyword {
		case "allOf", "anyOf", "oneOf":
			for _, sub := range arg.Items() {
				types |= concerns(root, sub, followed)
			}
		case "$ref":
			fragment, local := strings.CutPrefix(arg.Text(), "#")
			if pointer, err := url.PathUnescape(fragment); !local || err != nil {
				types = anyType
			} else if !followed[pointer] {
				followed[pointer] = true
				types |= concerns(root, root.At(pointer), followed)
			}
		case "enum", "const", "not", "if", "$dynamicRef":
			types = anyType
		case "format":
			types |= typeNamed("string") | typeNamed("number")
		default:
			types |= typeNamed(typeOfKeyword(keyword))
		}
	}
	return types
}

func typeOfKeyword(keyword string) string {
	switch keyword {
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return "number"
	case "minLength", "maxLength", "pattern":
		return "string"
	case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "minItems", "maxItems", "uniqueItems":
		return "array"
	case "properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames", "required",
		"minProperties", "maxProperties", "dependentRequired", "dependentSchemas", "dependencies":
		return "object"
	}
	return ""
}

// Names returns the types as "type" spells them, or nil if they are all.
func (t Types) Names() (names []string) {
	for _, name := range []string{"object", "array", "string", "number", "integer", "boolean", "null"} {
		if named := typeNamed(name); t != anyType && t&named == named {
			names, t = append(names, name), t&^named
		}
	}
	return names
}
