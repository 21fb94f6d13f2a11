package protocol

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/suggest"
)

// ObjectTypes returns the names that [Validate] takes, sorted.
func ObjectTypes() []string { return slices.Sorted(maps.Keys(objectTypes)) }

// CheckObjectType refuses a name that is not one of [ObjectTypes].
func CheckObjectType(name string) *Fault {
	if objectTypes[name] != nil {
		return nil
	}
	hint := suggest.Hint(name, ObjectTypes())
	if hint == "" {
		hint = "; the types are " + strings.Join(ObjectTypes(), ", ")
	}
	return structuref("there is no object type %q%s", name, hint)
}

// Validate checks a document in full and returns its normal form.
func Validate(objectType string, document value) (value, *Fault) {
	if fault := CheckObjectType(objectType); fault != nil {
		return value{}, fault
	}
	if fault := checkSize(objectTypes[objectType], document); fault != nil {
		return value{}, fault
	}
	return new(loader).validate(objectTypes[objectType], document)
}

// Normalize checks only the structure of a document and returns its normal form.
func Normalize(objectType string, document value) (value, *Fault) {
	if fault := CheckObjectType(objectType); fault != nil {
		return value{}, fault
	}
	return objectTypes[objectType].normalForm(document)
}

// LoadDefinition checks a definition in full and returns what was learned on the way.
func LoadDefinition(document value) (*Definition, *Fault) {
	if fault := checkSize(definition, document); fault != nil {
		return nil, fault
	}
	var l loader
	if _, fault := l.validate(definition, document); fault != nil {
		return nil, fault
	}
	return l.definition, nil
}

// A loader carries what the rules of a document's parts leave for the rules of the whole.
type loader struct {
	schemas    map[string]*jsonschema.Schema // by canonical text
	key        []byte
	graph      *Graph
	definition *Definition
}

func (s *shape) normalForm(document value) (value, *Fault) {
	if stated := document.Get("protocol"); !stated.IsZero() && stated.Text() != Marker {
		return value{}, &Fault{
			Code: codeVersion, Path: "/protocol", Message: "the protocol is " + jsonschema.Brief(stated) + `, and only "draft" is supported`,
			wirePath: "/protocol", wireText: "Unsupported protocol marker",
		}
	}
	changed, fault := s.normalize(document)
	if fault == nil && changed.IsZero() {
		return document, nil
	}
	return changed, fault
}

func (l *loader) validate(s *shape, document value) (value, *Fault) {
	normal, fault := s.normalForm(document)
	if fault == nil {
		fault = l.visit(s, normal)
	}
	if fault != nil {
		return value{}, fault
	}
	return normal, nil
}

// visit applies the semantic rules to a value in normal form, depth first: an
// object's extensions, then its other fields, then its own rule.
func (l *loader) visit(s *shape, v value) *Fault {
	switch s.form {
	case formUnion:
		return l.visit(s.choose(v), v)
	case formList:
		for i, item := range v.Items() {
			if fault := l.visit(s.item, item); fault != nil {
				return fault.in(i)
			}
		}
	case formMap:
		for key, item := range v.Members() {
			if fault := l.visit(s.item, item); fault != nil {
				return fault.in(key)
			}
		}
	case formObject:
		fields := s.fields
		if last := len(fields) - 1; fields[last].name == "extensions" {
			if fault := l.visitFields(fields[last:], v); fault != nil {
				return fault
			}
			fields = fields[:last]
		}
		if fault := l.visitFields(fields, v); fault != nil || s.rule == nil {
			return fault
		}
		return s.rule(l, v)
	}
	return nil
}

func (l *loader) visitFields(fields []field, v value) *Fault {
	for i := range fields {
		f := &fields[i]
		if f.shape.form > formMap || f.use == observed {
			continue
		}
		if member := v.Get(f.name); !member.IsZero() {
			if fault := l.visit(f.shape, member); fault != nil {
				return fault.in(f.name)
			}
		}
	}
	return nil
}

// compile compiles the schema in a field of owner, once for each distinct text.
func (l *loader) compile(owner value, name string) (*jsonschema.Schema, *Fault) {
	doc := owner.Get(name)
	l.key = doc.AppendJSON(l.key[:0])
	if compiled := l.schemas[string(l.key)]; compiled != nil {
		return compiled, nil
	}
	compiled, err := jsonschema.CompileEmbedded(doc)
	if err != nil {
		return nil, (&Fault{Code: codeSchemaUnsupported, Path: err.Pointer, Message: err.Message}).in(name)
	}
	if l.schemas == nil {
		l.schemas = map[string]*jsonschema.Schema{}
	}
	l.schemas[string(l.key)] = compiled
	return compiled, nil
}

// checkSize refuses a graph of too many nodes before any work is spent on them.
func checkSize(s *shape, document value) *Fault {
	var pointer string
	switch s {
	case graph:
		pointer = "/nodes"
	case definition:
		pointer = "/graph/nodes"
	case runRecord:
		pointer = "/definition/graph/nodes"
	default:
		return nil
	}
	if count := document.At(pointer).Len(); count > MaxNodes {
		return &Fault{Code: codeLimit, Path: pointer, Message: fmt.Sprintf("the graph has %d nodes, and the limit is %d", count, MaxNodes)}
	}
	return nil
}
