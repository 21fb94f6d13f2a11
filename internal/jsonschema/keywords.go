package jsonschema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/suggest"
	"github.com/openverify/openverify/jsonvalue"
)

var (
	// constraints are the keywords that judge a value in both drafts.
	constraints = []string{
		"type", "enum", "const", "format", "$ref", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
		"properties", "required", "additionalProperties", "patternProperties", "propertyNames", "dependencies",
		"minProperties", "maxProperties", "items", "additionalItems", "contains", "minItems", "maxItems", "uniqueItems",
		"minLength", "maxLength", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	}
	// since2020 are the keywords that draft 7 would ignore.
	since2020 = []string{
		"prefixItems", "unevaluatedItems", "unevaluatedProperties", "dependentRequired", "dependentSchemas",
		"minContains", "maxContains", "$anchor", "$dynamicAnchor", "$dynamicRef",
	}
	// annotations are the standard keywords that judge nothing.
	annotations = []string{
		"$schema", "$id", "$defs", "definitions", "$vocabulary", "$comment", "title", "description", "default", "examples",
		"deprecated", "readOnly", "writeOnly", "contentEncoding", "contentMediaType", "contentSchema",
	}
	// foreignAnnotations are what editors, OpenAPI and model APIs add to a schema
	// without changing which values it accepts.
	foreignAnnotations = []string{
		"markdownDescription", "enumDescriptions", "markdownEnumDescriptions", "enumItemLabels", "enumNames",
		"defaultSnippets", "deprecationMessage", "markdownDeprecationMessage", "errorMessage", "patternErrorMessage",
		"doNotSuggest", "suggestSortText", "allowComments", "allowTrailingCommas", "propertyOrder", "propertyOrdering",
		"example", "externalDocs", "xml", "discriminator",
	}
	// wrapperKeys are where the APIs of models keep the schema of a reply or a tool.
	wrapperKeys = []string{"schema", "json_schema", "parameters", "input_schema", "inputSchema", "function", "response_format"}
)

// CheckKeywords refuses a schema in which something would be silently ignored: an
// unknown keyword, format or draft, or a keyword that has no effect where it
// stands. It does not look at the arguments of other keywords.
func CheckKeywords(doc jsonvalue.Value) *Error { return newDocument(doc).checkKeywords() }

func (d *document) checkKeywords() *Error {
	for _, key := range wrapperKeys {
		if d.root.Get(key).Kind() == jsonvalue.KindObject && !d.root.Has("properties") {
			return &Error{Pointer: "/" + key, Message: fmt.Sprintf(
				"unknown keyword %q: this looks like the wrapper that a model API puts around a schema; unwrap it, and give only the schema inside", key)}
		}
	}
	for _, s := range d.subschemas {
		if problem := s.draftProblem(); problem != "" {
			return &Error{Pointer: s.pointer + "/$schema", Message: problem}
		}
		for keyword, arg := range s.Members() {
			if problem := s.keywordProblem(keyword, arg); problem != "" {
				return &Error{Pointer: s.pointer + jsonvalue.Pointer(keyword), Message: problem}
			}
		}
	}
	return nil
}

func (s subschema) draftProblem() string {
	uri := s.Get("$schema")
	switch named := draftNamed(uri.Text()); {
	case uri.IsZero():
	case named == otherDraft:
		return fmt.Sprintf("the draft %s is not supported; $schema must be %q or %q", Brief(uri), draft2020.uri(), draft7.uri())
	case named != s.draft:
		return `a $schema inside a schema is ignored unless it has an "$id" beside it`
	}
	return ""
}

func (s subschema) keywordProblem(keyword string, arg jsonvalue.Value) string {
	needs := func(other string) string {
		return fmt.Sprintf("%q is ignored without %q beside it", keyword, other)
	}
	switch newer := slices.Contains(since2020, keyword); {
	case strings.HasPrefix(keyword, "x-"), slices.Contains(annotations, keyword), slices.Contains(foreignAnnotations, keyword):
	case !newer && !slices.Contains(constraints, keyword):
		return unknownKeyword(keyword, arg)
	case newer && s.draft == draft7:
		return fmt.Sprintf(`%q is ignored in draft 7, which this schema is written in; set $schema to %q, where a list under "items" is "prefixItems"`, keyword, Draft)
	case s.draft == draft7 && s.Has("$ref") && keyword != "$ref":
		return fmt.Sprintf(`draft 7 ignores %q beside "$ref"; move the reference into "allOf": [{"$ref": ...}]`, keyword)
	case keyword == "items" && arg.Kind() == jsonvalue.KindArray && s.draft == draft2020:
		return `a list under "items" is draft 7; in 2020-12 write "prefixItems"`
	case keyword == "additionalItems" && s.Has("prefixItems"):
		return `"additionalItems" is draft 7, and is ignored beside "prefixItems"; write "items"`
	case keyword == "additionalItems" && !arg.Bool() && s.Get("items").Kind() != jsonvalue.KindArray:
		return `"additionalItems" is ignored unless "items" is a list, as in draft 7; remove it, or limit the length with "maxItems"`
	case (keyword == "then" || keyword == "else") && !s.Has("if"):
		return needs("if")
	case (keyword == "minContains" || keyword == "maxContains") && !s.Has("contains"):
		return needs("contains")
	case keyword == "format" && arg.Kind() == jsonvalue.KindString:
		return formatProblem(arg.Text())
	}
	return ""
}

func unknownKeyword(keyword string, arg jsonvalue.Value) string {
	hint := suggest.Hint(keyword, slices.Concat(constraints, since2020, annotations))
	field := typeNamed(arg.Get("type").Text()) != 0
	switch {
	case keyword == "nullable":
		hint = `: it is OpenAPI's; remove it, and to allow null write "type": ["string", "null"] or the like`
	case keyword == "$recursiveRef", keyword == "$recursiveAnchor":
		hint = fmt.Sprintf(": it is draft 2019-09; in 2020-12 write %q", strings.Replace(keyword, "recursive", "dynamic", 1))
	case keyword == "min", keyword == "max":
		hint = fmt.Sprintf(`; did you mean "%[1]simum", "%[1]sLength" or "%[1]sItems"?`, keyword)
	case field && (hint == "" || len(keyword) <= len("name")): // a short name is near some keyword by chance
		hint = `; the fields of an object go under "properties"`
	case hint == "":
		hint = `; a key of your own must start with "x-"`
	}
	return fmt.Sprintf("unknown keyword %q%s", keyword, hint)
}

// checkReferences refuses a reference that leads to no schema. The library would
// too, but without saying where it is.
func (d *document) checkReferences() *Error {
	for _, s := range d.subschemas {
		for _, keyword := range referenceKeywords {
			ref, problem := s.Get(keyword), ""
			switch pointer, inside := d.resolve(s, keyword); {
			case inside:
				problem = d.targetProblem(pointer)
			case ref.Kind() == jsonvalue.KindString && draftNamed(ref.Text()) == otherDraft: // the drafts' own schemas are built in
				problem = "names another document, and those are never loaded; copy it under $defs"
			}
			if problem != "" {
				return &Error{Pointer: s.pointer + "/" + keyword, Message: fmt.Sprintf("the reference %q %s", ref.Text(), problem)}
			}
		}
	}
	return nil
}

// targetProblem says why there is no schema at a pointer, or returns "".
func (d *document) targetProblem(pointer string) string {
	switch target := d.root.At(pointer); target.Kind() {
	case jsonvalue.KindObject, jsonvalue.KindBool:
		return ""
	case jsonvalue.KindAbsent:
	default:
		return fmt.Sprintf("leads to %s, which is not a schema", Brief(target))
	}
	keys, _ := jsonvalue.SplitPointer(pointer)
	holder := d.root
	for i, key := range keys {
		if next := d.root.At(jsonvalue.Pointer(keys[:i+1]...)); !next.IsZero() {
			holder = next
			continue
		}
		var names []string
		for name := range holder.Members() {
			names = append(names, name)
		}
		return "leads nowhere" + suggest.Hint(key, names)
	}
	return "leads nowhere"
}
