package jsonschema

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

// Bundle makes a schema self-contained, by embedding what its relative $refs name
// in other files. It returns doc itself if they name none. A URL is never
// fetched: it is left for the compiler to refuse.
//
// load is called once for each file, with a clean slash path from the folder of
// doc. That may start with "..", so load decides what may be read.
//
// Only the part of a file that is referred to is embedded, so the file may be an
// OpenAPI description. Each part goes under $defs (in draft 7, definitions), with
// its path and fragment for a key, and keeps the draft of its file. The Pointer of
// an error is to the $ref in doc from which the faulty one is reached.
func Bundle(doc jsonvalue.Value, load func(path string) (jsonvalue.Value, error)) (jsonvalue.Value, *Error) {
	b := bundler{load: load, files: map[string]*document{}, queued: map[string]bool{}}
	top := newDocument(doc)
	bundled, err := b.rewrite(part{document: top})
	if err != nil || len(b.queue) == 0 {
		return doc, err
	}
	holder := "$defs"
	if top.at[""].draft == draft7 {
		holder = "definitions"
	}
	if doc.Has(holder) && doc.Get(holder).Kind() != jsonvalue.KindObject {
		return doc, &Error{Pointer: "/" + holder, Message: holder + " must be an object"}
	}
	shared := bundled.Get(holder)
	for i := 0; i < len(b.queue); i++ {
		p := b.queue[i]
		schema, err := b.rewrite(p)
		if err != nil {
			return doc, err
		}
		key := p.name()
		for shared.Has(key) {
			key += "'"
		}
		shared = shared.With(key, p.resource(schema))
	}
	return bundled.With(holder, shared), nil
}

type bundler struct {
	load   func(path string) (jsonvalue.Value, error)
	files  map[string]*document
	queue  []part
	queued map[string]bool // by name
}

// A part is a schema in a file, or with no file the first document.
type part struct {
	*document
	file, pointer string
	origin        string // the $ref in the first document that led here
}

func (p part) name() string {
	if p.pointer == "" {
		return p.file
	}
	return p.file + "#" + p.pointer
}

// id is absolute, so it means the same under any other $id.
func (p part) id() string { return "bundled:///" + url.PathEscape(p.name()) }

func (p part) contains(pointer string) bool {
	return pointer == p.pointer || strings.HasPrefix(pointer, p.pointer+"/")
}

// resource gives a rewritten part its own identity and draft.
func (p part) resource(schema jsonvalue.Value) jsonvalue.Value {
	uri := p.root.Get("$schema")
	if uri.IsZero() {
		uri = jsonvalue.String(draftOf(p.root.At(p.pointer)).uri())
	}
	switch ref := schema.Get("$ref"); {
	case schema.Kind() == jsonvalue.KindBool:
		schema = jsonvalue.Object(jsonvalue.Pair("allOf", jsonvalue.Array(schema)))
	case !ref.IsZero() && !schema.Has("allOf"): // beside a $ref, draft 7 would ignore the $id
		schema = schema.With("$ref", jsonvalue.Value{}).With("allOf", jsonvalue.Array(jsonvalue.Object(jsonvalue.Pair("$ref", ref))))
	}
	return schema.With("$schema", uri).With("$id", jsonvalue.String(p.id()))
}

// rewrite returns a part with its references leading to the embedded parts. In a
// file all of them are resolved here, and its own names are dropped, since two
// parts may overlap.
func (b *bundler) rewrite(p part) (jsonvalue.Value, *Error) {
	schema := p.include(p.pointer).Value
	for i := 0; i < len(p.subschemas); i++ { // following a reference may add to them
		s := p.subschemas[i]
		if !p.contains(s.pointer) {
			continue
		}
		if p.file != "" && (s.Has("$dynamicRef") || s.Has("$dynamicAnchor")) { // their meaning rests on the names that are dropped
			return schema, &Error{Pointer: p.origin, Message: p.file + " uses $dynamicRef or $dynamicAnchor, which work only in the main schema; copy it there, under $defs"}
		}
		change := func(keyword string, arg jsonvalue.Value) {
			keys, _ := jsonvalue.SplitPointer(s.pointer[len(p.pointer):] + "/" + keyword)
			schema = replace(schema, keys, arg)
		}
		if ref := s.Get("$ref"); ref.Kind() == jsonvalue.KindString {
			if p.file == "" {
				p.origin = s.pointer + "/$ref"
			}
			target, err := b.follow(p, s)
			if err != nil {
				message := fmt.Sprintf("the reference %q %v", ref.Text(), err)
				if p.file != "" {
					message = fmt.Sprintf("in %s, %s", p.file, message)
				}
				return schema, &Error{Pointer: p.origin, Message: message}
			}
			if target != ref.Text() {
				change("$ref", jsonvalue.String(target))
			}
		}
		for _, keyword := range [...]string{"$id", "$anchor"} {
			if p.file != "" && s.Has(keyword) {
				change(keyword, jsonvalue.Value{})
			}
		}
	}
	return schema, nil
}

// follow returns what the $ref of a subschema becomes, and queues what it needs.
func (b *bundler) follow(from part, s subschema) (string, error) {
	ref, to := s.Get("$ref").Text(), from
	pointer, inside := from.resolve(s, "$ref")
	address, err := url.Parse(ref)
	switch {
	case inside && from.file == "":
		return ref, nil
	case inside:
	case err != nil || address.Scheme != "" || address.Path == "" || strings.HasPrefix(ref, "/"):
		return ref, nil //nolint:nilerr // it names no file, and the compiler says so
	default:
		to.file = path.Join(path.Dir(from.file), address.Path)
		if to.document, err = b.open(to.file); err != nil {
			return "", fmt.Errorf("cannot be loaded: %w", err)
		}
		pointer, _ = to.find(to.at[""].base.String(), address.Fragment)
	}
	if problem := to.targetProblem(pointer); problem != "" {
		return "", errors.New(problem)
	}
	to.include(pointer)
	if to.file == from.file && from.contains(pointer) {
		return "#" + (&url.URL{Fragment: pointer[len(from.pointer):]}).EscapedFragment(), nil
	}
	if to.pointer = pointer; !b.queued[to.name()] {
		b.queued[to.name()], b.queue = true, append(b.queue, to)
	}
	return to.id(), nil
}

// maxFiles ends a chain of references that a symlink makes endless.
const maxFiles = 1000

func (b *bundler) open(file string) (*document, error) {
	if b.files[file] == nil {
		if len(b.files) == maxFiles {
			return nil, fmt.Errorf("a schema may refer to at most %d files", maxFiles)
		}
		root, err := b.load(file)
		if err != nil {
			return nil, err
		}
		b.files[file] = newDocument(root)
	}
	return b.files[file], nil
}

// replace returns v with the member that the keys lead to set, or removed.
func replace(v jsonvalue.Value, keys []string, member jsonvalue.Value) jsonvalue.Value {
	if len(keys) == 0 {
		return member
	}
	if v.Kind() == jsonvalue.KindObject {
		return v.With(keys[0], replace(v.Get(keys[0]), keys[1:], member))
	}
	items := make([]jsonvalue.Value, v.Len())
	for i, item := range v.Items() {
		if items[i] = item; strconv.Itoa(i) == keys[0] {
			items[i] = replace(item, keys[1:], member)
		}
	}
	return jsonvalue.Array(items...)
}
