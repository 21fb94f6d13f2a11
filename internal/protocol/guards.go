package protocol

import (
	"slices"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/suggest"
	"github.com/openverify/openverify/jsonvalue"
)

// checkGuards refuses a guard that plainly can never hold.
func (g *Graph) checkGuards(declared runInputs) *Fault {
	for _, guard := range g.guards {
		offered, fault := g.link(&guard.Source, guard.to, declared)
		if fault = fault.in("source"); fault == nil {
			fault = guard.check(offered)
		}
		if fault != nil {
			return fault.in("edges", guard.edge, "guard")
		}
	}
	return nil
}

func (guard *Guard) check(offered *jsonschema.Schema) *Fault {
	tokens, ok := jsonvalue.SplitPointer(guard.Pointer)
	if !ok {
		return faultf(codeGraphReference, `%q is not a JSON Pointer, such as "/verdict"`, guard.Pointer).in("pointer")
	}
	if fault := guard.checkField(tokens); fault != nil {
		return fault
	}
	known := guard.Source.Fixed
	if offered != nil {
		known = offered.Document().Get("const")
	}
	if known.IsZero() {
		return guard.checkAgainstSchema(offered, tokens)
	}
	switch found := known.At(guard.Pointer); {
	case found.IsZero():
		return faultf(codeGraphReference, "the source has nothing at %q", guard.Pointer).in("pointer")
	case found.Kind() != guard.Equals.Kind():
		return faultf(codeGraphReference, "the guard compares the types %s and %s", found.Kind(), guard.Equals.Kind()).in("value")
	}
	return nil
}

// checkField checks a pointer into a Result or a Decision.
func (guard *Guard) checkField(tokens []string) *Fault {
	output := guard.Source.Output
	if output == nil || output.Role == RoleInformation || len(tokens) == 0 {
		return nil
	}
	s := result
	if output.Role == RoleDecision {
		s = decision
	}
	names := s.fieldNames()
	i := slices.Index(names, tokens[0])
	if i < 0 {
		return faultf(codeGraphReference, "a %s has no field %q%s", s.name, tokens[0], suggest.Hint(tokens[0], names)).in("pointer")
	}
	f := s.fields[i]
	if len(tokens) == 1 && f.shape.form == formEnum && f != marker && !slices.Contains(f.shape.words, guard.Equals.Text()) {
		return faultf(codeGraphReference, "%s is %s, never %s", f.name, orList(f.shape.words), jsonschema.Brief(guard.Equals)).in("value")
	}
	return nil
}

// checkAgainstSchema follows the pointer through "properties" for as long as it can.
func (guard *Guard) checkAgainstSchema(offered *jsonschema.Schema, tokens []string) *Fault {
	doc := offered.Document()
	for _, token := range tokens {
		properties := doc.Get("properties")
		if properties.Has(token) {
			doc = properties.Get(token)
			continue
		}
		closed := doc.Get("additionalProperties").Equal(jsonvalue.Bool(false)) && doc.Get("patternProperties").Len() == 0
		if closed && !properties.IsZero() {
			return faultf(codeGraphReference, "the source's schema allows no property %q", token).in("pointer")
		}
		return nil
	}
	if doc.Has("$ref") {
		return nil
	}
	if len(tokens) > 0 {
		var err *jsonschema.Error
		if offered, err = jsonschema.CompileEmbedded(doc); err != nil {
			return nil //nolint:nilerr // The part refers outside itself, so alone it says nothing.
		}
	}
	return checkValue(codeGraphReference, "the guard can never hold: its value", offered, guard.Equals).in("value")
}
