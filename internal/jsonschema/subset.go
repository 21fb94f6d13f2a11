package jsonschema

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

// Draft is the identifier of JSON Schema 2020-12.
const Draft = "https://json-schema.org/draft/2020-12/schema"

// eachSubschema calls visit for doc and for each object in a schema position
// below it, with its pointer.
func eachSubschema(doc jsonvalue.Value, pointer string, visit func(sub jsonvalue.Value, pointer string)) {
	if doc.Kind() != jsonvalue.KindObject {
		return
	}
	visit(doc, pointer)
	for keyword, arg := range doc.Members() {
		switch keyword {
		case "properties", "patternProperties", "$defs", "dependentSchemas":
			for name, sub := range arg.Members() {
				eachSubschema(sub, pointer+jsonvalue.Pointer(keyword, name), visit)
			}
		case "allOf", "anyOf", "oneOf", "prefixItems":
			for i, sub := range arg.Items() {
				eachSubschema(sub, pointer+jsonvalue.Pointer(keyword, strconv.Itoa(i)), visit)
			}
		case "not", "if", "then", "else", "items", "contains", "additionalProperties",
			"unevaluatedProperties", "unevaluatedItems", "propertyNames", "contentSchema":
			eachSubschema(arg, pointer+"/"+keyword, visit)
		}
	}
}

// checkSubset refuses what the protocol keeps out of embedded schemas.
func checkSubset(doc jsonvalue.Value) (err *Error) {
	refuse := func(pointer, keyword, message string) {
		if err == nil {
			err = &Error{Pointer: pointer + "/" + keyword, Message: message}
		}
	}
	positions := map[string]bool{}
	eachSubschema(doc, "", func(_ jsonvalue.Value, pointer string) { positions[pointer] = true })
	eachSubschema(doc, "", func(sub jsonvalue.Value, pointer string) {
		for keyword, arg := range sub.Members() {
			switch {
			case keyword == "$anchor", keyword == "$dynamicAnchor", keyword == "$dynamicRef":
				refuse(pointer, keyword, keyword+` is not allowed here; refer to "#/$defs/NAME" instead`)
			case keyword == "$id" && pointer != "":
				refuse(pointer, keyword, "$id is allowed only at the root of a schema")
			case keyword == "$schema" && arg.Text() != Draft:
				refuse(pointer, keyword, "$schema must be "+Draft)
			case keyword == "$ref":
				if problem := checkRef(doc, arg.Text(), positions); problem != "" {
					refuse(pointer, keyword, fmt.Sprintf("$ref %s %s", arg, problem))
				}
			}
		}
	})
	return err
}

func checkRef(doc jsonvalue.Value, ref string, positions map[string]bool) (problem string) {
	if ref != "#" && !strings.HasPrefix(ref, "#/") {
		return `must point into this schema, as "#" or "#/..."`
	}
	pointer, err := url.PathUnescape(ref[1:])
	switch target := doc.At(pointer); {
	case err != nil || target.IsZero():
		return "leads nowhere"
	case target.Kind() != jsonvalue.KindBool && !positions[pointer]:
		return "does not lead to a schema; keep shared schemas under $defs"
	}
	return ""
}
