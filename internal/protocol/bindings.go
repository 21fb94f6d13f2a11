package protocol

import (
	"maps"
	"slices"

	"github.com/openverify/openverify/internal/dag"
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/suggest"
	"github.com/openverify/openverify/jsonvalue"
)

var (
	anyValue  = jsonschema.MustCompile(`true`)
	anyObject = jsonschema.MustCompile(`{"type":"object"}`)
)

// runInputs maps the declared run inputs to their schemas. It is nil while a
// graph is checked alone, and then every name counts as declared.
type runInputs map[string]*jsonschema.Schema

func (l *loader) readCall(v value) Call {
	return Call{
		Value:        v,
		CapabilityID: v.Get("operation").Get("capability_id").Text(),
		Version:      v.Get("operation").Get("capability_version").Text(),
		Inputs:       l.readInputs(v.Get("inputs"), v.Get("bindings")),
		Config:       v.Get("config"),
	}
}

func (l *loader) readInputs(ports, bindings value) []Input {
	inputs := make([]Input, ports.Len())
	for i, port := range ports.Items() {
		in := &inputs[i]
		in.Name, in.Required = port.Get("name").Text(), port.Get("required").Bool()
		in.Schema, _ = l.compile(port, "schema") // the port's own rule has passed
		in.Default = port.Get("default").Get("value")
		if port.Get("on_unavailable").Text() == "DEFAULT" {
			in.Fallback = in.Default
		}
		in.Source = readSource(bindings.Get(in.Name))
	}
	return inputs
}

// readSource leaves Node and Output to [Graph.link].
func readSource(v value) Source {
	s := Source{Value: v, Kind: v.Get("kind").Text()}
	switch s.Kind {
	case FromConstant:
		s.Fixed = v.Get("value")
	case FromReference:
		s.Fixed = v.Get("reference")
	case FromRunInput:
		s.RunInput = v.Get("name").Text()
	}
	return s
}

func inputNames(inputs []Input) []string {
	names := make([]string, len(inputs))
	for i := range inputs {
		names[i] = inputs[i].Name
	}
	return names
}

// checkPorts checks that the inputs and the bindings name each other.
func (c *Call) checkPorts() *Fault {
	if fault := checkUnique(codeBinding, c.Value, "inputs", "name"); fault != nil {
		return fault
	}
	bound := 0
	for i := range c.Inputs {
		if c.Inputs[i].Source.Kind != "" {
			bound++
		}
	}
	if bindings := c.Value.Get("bindings"); bound < bindings.Len() {
		names := inputNames(c.Inputs)
		for name := range bindings.Members() {
			if !slices.Contains(names, name) {
				return faultf(codeBinding, "%q is bound but is not an input%s", name, suggest.Hint(name, names)).in("bindings", name)
			}
		}
	}
	for i := range c.Inputs {
		if in := &c.Inputs[i]; in.Required && in.Source.Kind == "" {
			return faultf(codeBinding, "the required input %q has no binding", in.Name).in("inputs", i)
		}
	}
	return nil
}

// checkBindings checks that each source exists and can fit its port.
func (g *Graph) checkBindings(c *Call, reader int, declared runInputs) *Fault {
	for i := range c.Inputs {
		in := &c.Inputs[i]
		if in.Source.Kind == "" {
			continue
		}
		offered, fault := g.link(&in.Source, reader, declared)
		switch {
		case fault != nil:
		case offered == nil && !in.Schema.Accepts(in.Source.Fixed):
			fault = checkValue(codeDataflowSchema, "the value", in.Schema, in.Source.Fixed).in(fixedField(&in.Source))
		case offered != nil && incompatible(offered, in.Schema):
			fault = faultf(codeDataflowSchema, "no value of the source's schema can fit the schema of the input %q", in.Name)
		}
		if fault != nil {
			return fault.in("bindings", in.Name)
		}
	}
	return nil
}

func fixedField(s *Source) string {
	if s.Kind == FromReference {
		return "reference"
	}
	return "value"
}

// link finds what a source names and returns its schema, which is nil when the
// value itself is known.
func (g *Graph) link(s *Source, reader int, declared runInputs) (*jsonschema.Schema, *Fault) {
	switch {
	case !s.Fixed.IsZero():
		return nil, nil
	case s.Kind == FromRunInput && declared == nil:
		return anyValue, nil
	case s.Kind == FromRunInput && declared[s.RunInput] == nil:
		hint := suggest.Hint(s.RunInput, slices.Sorted(maps.Keys(declared)))
		return nil, faultf(codeBinding, "there is no run input %q%s", s.RunInput, hint).in("name")
	case s.Kind == FromRunInput:
		return declared[s.RunInput], nil
	}
	id, name := s.Value.Get("node_id").Text(), s.Value.Get("output").Text()
	producer, fault := g.lookUp(codeBinding, id)
	if fault != nil {
		return nil, fault.in("node_id")
	}
	s.Node, s.Output = producer, g.outputs[outputName{producer, name}]
	if s.Output == nil {
		return nil, faultf(codeBinding, "node %q has no output %q", id, name).in("output")
	}
	if pair := (dag.Pair{From: producer, To: reader}); !g.edges[pair] && !g.distant[pair] {
		return nil, faultf(codeBinding, "node %q reads from %q, but no edges lead from there to it", g.Nodes[reader].ID, id).in("node_id")
	}
	return s.Output.Schema, nil
}

// incompatible reports whether it is plain, from their top-level keywords, that
// no value of the source schema fits the target.
func incompatible(source, target *jsonschema.Schema) bool {
	from, to := source.Document(), target.Document()
	if no := jsonvalue.Bool(false); from.Equal(no) || to.Equal(no) {
		return true
	}
	if from.Bool() || to.Bool() {
		return false
	}
	if jsonschema.TypesOf(from)&jsonschema.TypesOf(to) == 0 {
		return true
	}
	if only := from.Get("const"); !only.IsZero() {
		return !target.Accepts(only)
	}
	for _, option := range from.Get("enum").Items() {
		if target.Accepts(option) {
			return false
		}
	}
	return from.Has("enum")
}

func (l *loader) checkConfig(c *Call) *Fault {
	if !c.Value.Has("config_schema") {
		return nil
	}
	compiled, fault := l.compile(c.Value, "config_schema")
	if fault != nil {
		return fault
	}
	return checkValue(codeDataflowConfig, "the config", compiled, c.Config).in("config")
}
