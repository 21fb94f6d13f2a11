package checkfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/suggest"
	"github.com/openverify/openverify/internal/yamldoc"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// uses compiles a check that names a capability. One that only derives values
// needs checks under it, which see its outputs.
func (g *graph) uses(k *check, s scope) member {
	name := g.text(k.Get("uses"))
	offered := g.describe(k.Get("uses"))
	outputs := keysOf(offered.OutputSchema.Get("properties"))
	kind := cmp.Or(offered.Kind, protocol.Evaluate)
	if offered.Kind == "" && outputs != nil && !slices.Contains(outputs, "result") {
		kind = protocol.Derive
	}
	switch {
	case kind != protocol.Evaluate && kind != protocol.Derive:
		g.fail(k.Get("uses"), "%s is for a node of the kind %s, which a checks file cannot have", name, kind)
	case kind == protocol.Derive && k.members == nil:
		g.fail(k.Get("uses"), `%s gives no verdict; put "checks" beside it, on its outputs: %s`, name, strings.Join(outputs, ", "))
	case kind == protocol.Evaluate:
		outputs = slices.DeleteFunc(outputs, func(port string) bool { return port == "result" })
	}
	if outputs == nil && k.members != nil {
		g.fail(k.At("/checks"), "%s is not known to give any value for these checks to see", name)
	}

	bindings, feeders := g.bindPorts(k, s, offered.InputSchema, kind)
	m := member{node: g.call(k.id, kind, name, k, s), conditions: s.conditions, feeders: feeders}
	for _, b := range bindings {
		m.bind(b)
	}
	m.outputs, m.config = outputs, or(g.value(k.Get("config")), jsonvalue.Object())
	if m.config.Kind() != jsonvalue.KindObject && g.err == nil {
		g.expected(k.Get("config"), "a map")
	}
	if g.err != nil || k.members == nil && k.Get("message") == nil {
		return m
	}
	m.id = g.fresh(k.id + ".call")
	return g.encloseCall(k, s, m)
}

func (g *graph) encloseCall(k *check, s scope, call member) member {
	for i, port := range call.outputs {
		v := variable{port, source{node: call.id, name: port}, anything}
		// The subject is the output called text, or else the first.
		if s = s.with(v); i == 0 || port == "text" {
			s.subject = whole(v)
		}
	}
	members := g.emitAll(k.members, s)
	if call.kind == protocol.Evaluate {
		call.unname()
		return g.enclose(k, append([]member{call}, members...))
	}
	members[0].feeders = slices.Concat(members[0].feeders, call.feeders, []source{s.subject.from})
	return g.enclose(k, members)
}

func (g *graph) describe(n *yamldoc.Node) provider.Capability {
	id, version, versioned := strings.Cut(n.Text, "@")
	if !protocol.IsName(id) || versioned && version == "" {
		g.expected(n, "a capability as id@version, such as com.example.check@1")
	}
	if g.Describe == nil || g.err != nil {
		return provider.Capability{}
	}
	offered, err := g.Describe(id, cmp.Or(version, "1"))
	if g.err = err; offered == nil {
		return provider.Capability{}
	}
	return *offered
}

// bindPorts gives each port what "with" says, and guesses the required ones that are left.
func (g *graph) bindPorts(k *check, s scope, schema jsonvalue.Value, kind string) (bindings []binding, feeders []source) {
	subjectUsed := false
	bind := func(port string, p *path) {
		from := p.from
		subjectUsed = subjectUsed || s.subject != nil && strings.HasPrefix(p.pointer()+"/", s.subject.pointer()+"/")
		if !p.isWhole() {
			n := g.call(g.fresh(k.id+"."+port), protocol.Derive, own("pick"), k, s)
			n.outputs, n.options = []string{"value"}, jsonvalue.Value{}
			n.lookAt(p)
			from = source{node: n.id, name: "value"}
			feeders = append(feeders, from)
		}
		bindings = append(bindings, binding{port: port, from: from})
	}
	implied := func(port string) bool { return kind == protocol.Evaluate && (port == "subject" || port == "criterion") }
	with := cmp.Or(k.Get("with"), &yamldoc.Node{Kind: yamldoc.Map})
	if with.Kind != yamldoc.Map {
		g.expected(with, "a map from each of the capability's inputs to a path or a value")
	}
	ports := slices.DeleteFunc(keysOf(schema.Get("properties")), implied)
	for _, e := range with.Entries {
		// A schema that lists its ports and is silent on others has no use for them.
		port, others := e.Key.Text, schema.Get("additionalProperties")
		closed := (others.IsZero() && len(ports) > 0 || others.Equal(jsonvalue.Bool(false))) && !schema.Has("patternProperties")
		if implied(port) || closed && !slices.Contains(ports, port) {
			g.fail(e.Key, "the capability takes no input %q%s", port, cmp.Or(suggest.Hint(port, ports), "; it takes "+strings.Join(ports, ", ")))
		}
		bind(port, g.argument(e.Value, s))
	}

	missing := slices.DeleteFunc(capability.Texts(schema.Get("required")), func(port string) bool { return implied(port) || with.Get(port) != nil })
	if !schema.Has("properties") && len(bindings)+len(missing) == 0 { // it does not say what it takes
		p := g.subjectOf(k, s)
		bind(p.name, p)
	}
	for _, port := range missing {
		switch v, named := s.find(port); {
		case len(missing) == 1 && (s.subject != nil || !named && len(s.variables) == 1):
			bind(port, g.subjectOf(k, s))
		case named && s.subject == nil:
			bind(port, whole(v))
		default:
			g.fail(k.At("/uses"), `the capability needs the input %q; give it under "with"`, port)
		}
	}
	if k.Get("in") != nil && !subjectUsed {
		g.fail(k.At("/in"), `none of the capability's inputs comes from what "in" names; see to them under "with"`)
	}
	return bindings, feeders
}

// argument reads a value under "with". A text is a path, so that a mistyped one
// is not taken for a literal; {value: X} stands for any X.
func (g *graph) argument(n *yamldoc.Node, s scope) *path {
	v := g.value(n)
	switch {
	case v.Kind() == jsonvalue.KindString:
		if _, ok := s.find(strings.TrimPrefix(n.Text[:strings.IndexAny(n.Text+".", ".[")], "/")); !ok && s.subject == nil && !strings.HasPrefix(n.Text, "/") {
			g.fail(n, "there is no input %q%s", n.Text, cmp.Or(suggest.Hint(n.Text, s.names()), "; for the text itself, write {value: "+n.Text+"}"))
		}
		return g.resolve(n, s)
	case v.Len() == 1 && v.Has("value"):
		v = v.Get("value")
	}
	return whole(variable{from: source{value: v}})
}
