package jsonschema

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

// draft is a version of JSON Schema that a user's schema may be written in.
type draft uint8

const (
	otherDraft draft = iota
	draft7
	draft2020
)

// draftNamed returns the draft that a $schema names.
func draftNamed(uri string) draft {
	scheme, rest, _ := strings.Cut(strings.TrimSuffix(uri, "#"), "://")
	switch {
	case scheme != "http" && scheme != "https":
	case rest == "json-schema.org/draft-07/schema":
		return draft7
	case rest == "json-schema.org/draft/2020-12/schema":
		return draft2020
	}
	return otherDraft
}

func (d draft) uri() string {
	if d == draft7 {
		return "http://json-schema.org/draft-07/schema#"
	}
	return Draft
}

// draftOf returns the draft that a schema names. One that names none is read as
// 2020-12 if it can be: "definitions" and "dependencies" work there too, and
// nothing beside a $ref is lost.
func draftOf(schema jsonvalue.Value) draft {
	if schema.Has("$schema") {
		return draftNamed(schema.Get("$schema").Text())
	}
	needs7 := schema.Get("items").Kind() == jsonvalue.KindArray || strings.HasPrefix(schema.Get("$id").Text(), "#")
	eachChild(schema, func(child jsonvalue.Value, _ ...string) {
		hasOwnDraft := child.Has("$schema") && child.Has("$id")
		needs7 = needs7 || !hasOwnDraft && draftOf(child) == draft7
	})
	if needs7 {
		return draft7
	}
	return draft2020
}

// eachChild calls visit for each object that is directly in a schema position of
// a schema, in either draft, with the keys that lead to it.
func eachChild(schema jsonvalue.Value, visit func(child jsonvalue.Value, keys ...string)) {
	offer := func(child jsonvalue.Value, keys ...string) {
		if child.Kind() == jsonvalue.KindObject {
			visit(child, keys...)
		}
	}
	for keyword, arg := range schema.Members() {
		switch keyword {
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
			for name, child := range arg.Members() {
				offer(child, keyword, name)
			}
		case "allOf", "anyOf", "oneOf", "prefixItems", "items":
			for i, child := range arg.Items() {
				offer(child, keyword, strconv.Itoa(i))
			}
			if keyword == "items" {
				offer(arg, keyword)
			}
		case "not", "if", "then", "else", "contains", "additionalProperties", "additionalItems",
			"unevaluatedProperties", "unevaluatedItems", "propertyNames", "contentSchema":
			offer(arg, keyword)
		}
	}
}

// A document is a user's schema with its subschemas listed, so that references
// within it can be followed.
type document struct {
	root       jsonvalue.Value
	subschemas []subschema // each before those inside it
	at         map[string]subschema
	named      map[string]string // the pointer for each $id, and for each ID#ANCHOR
}

type subschema struct {
	jsonvalue.Value
	pointer string
	draft   draft
	base    *url.URL // what its references are relative to
}

func newDocument(root jsonvalue.Value) *document {
	d := &document{root: root, at: map[string]subschema{}, named: map[string]string{base: ""}}
	top, _ := url.Parse(base)
	d.add(subschema{root, "", draftOf(root), top})
	// A reference makes a schema of whatever it leads to, even under an "x-" key.
	for i := 0; i < len(d.subschemas); i++ {
		for _, keyword := range referenceKeywords {
			if pointer, inside := d.resolve(d.subschemas[i], keyword); inside {
				d.include(pointer)
			}
		}
	}
	return d
}

var referenceKeywords = [...]string{"$ref", "$dynamicRef"}

// include lists the value at a pointer as a subschema, and returns it.
func (d *document) include(pointer string) subschema {
	outer, listed := d.at[pointer]
	if listed {
		return outer
	}
	for above := pointer; !listed; outer, listed = d.at[above] {
		above = above[:max(strings.LastIndexByte(above, '/'), 0)]
	}
	d.add(subschema{d.root.At(pointer), pointer, outer.draft, outer.base})
	return d.at[pointer]
}

// add lists a subschema, which comes with the draft and base of the one around it.
func (d *document) add(s subschema) {
	if _, listed := d.at[s.pointer]; listed {
		return
	}
	if s.Has("$id") && s.Has("$schema") {
		s.draft = draftOf(s.Value)
	}
	// Beside a $ref, draft 7 ignores even $id.
	if id, err := s.base.Parse(s.Get("$id").Text()); err == nil && s.Has("$id") && (s.draft != draft7 || !s.Has("$ref")) {
		anchor := id.Fragment
		if id.Fragment = ""; anchor != "" {
			d.named[id.String()+"#"+anchor] = s.pointer
		}
		if id.String() != s.base.String() {
			d.named[id.String()], s.base = s.pointer, id
		}
	}
	for _, keyword := range [...]string{"$anchor", "$dynamicAnchor"} {
		if s.Has(keyword) {
			d.named[s.base.String()+"#"+s.Get(keyword).Text()] = s.pointer
		}
	}
	d.subschemas, d.at[s.pointer] = append(d.subschemas, s), s
	eachChild(s.Value, func(child jsonvalue.Value, keys ...string) {
		d.add(subschema{child, s.pointer + jsonvalue.Pointer(keys...), s.draft, s.base})
	})
}

// resolve follows the reference under a keyword, and reports whether it stays in
// this document. Even then there may be nothing at the pointer.
func (d *document) resolve(s subschema, keyword string) (pointer string, inside bool) {
	ref := s.Get(keyword)
	if ref.Kind() != jsonvalue.KindString {
		return "", false
	}
	target, err := s.base.Parse(ref.Text())
	if err != nil {
		return "", false
	}
	fragment := target.Fragment
	target.Fragment = ""
	return d.find(target.String(), fragment)
}

// find is resolve for a reference that is already absolute.
func (d *document) find(id, fragment string) (pointer string, inside bool) {
	resource, inside := d.named[id]
	if fragment == "" || fragment[0] == '/' {
		return resource + fragment, inside
	}
	if pointer, ok := d.named[id+"#"+fragment]; ok {
		return pointer, true
	}
	return "#" + fragment, inside // not a pointer, so it leads nowhere
}
