package checkfile

import (
	"cmp"

	"github.com/openverify/openverify/internal/yamldoc"
	"github.com/openverify/openverify/jsonvalue"
)

// The checks that bring a new value into scope for those under them.

func (g *graph) json(k *check, s scope) member {
	if body := k.Get("json"); !body.IsNull() && !g.value(body).Bool() {
		g.expected(body, `"json: true", with any checks on the decoded value under "checks"`)
	}
	p := g.demand(k, g.subjectOf(k, s), "a text to decode", aText)
	parse := g.judge(k, s, "json", p, object("code_fence", g.flag(k.Get("code_fence"))))
	parse.outputs = []string{"value"}
	if k.members == nil {
		return parse
	}
	parse.id, parse.config = g.fresh(k.id+".parse"), parse.config.With("message", jsonvalue.Value{})
	parse.unname()

	decoded := variable{g.newName(k, s, "value"), source{node: parse.id, name: "value"}, anything}
	s = s.with(decoded).guarded(passed(parse.id))
	// A check in here that named the input would otherwise see the escapes again.
	if k.Get("as") == nil && p.keys == nil {
		decoded.name = p.name
		s = s.with(decoded)
	}
	s.subject = whole(decoded)
	return g.enclose(k, append([]member{parse}, g.emitAll(k.members, s)...))
}

func (g *graph) forEach(k *check, s scope) member {
	list := g.demand(k, g.resolve(k.Get("for_each"), s), "a list", aList)
	if k.Get("checks") == nil {
		g.fail(k.At("/for_each"), `for_each needs "checks" beside it`)
	}
	name := g.newName(k, s, "item")
	inner := scope{timeout: s.timeout, retries: s.retries, inLoop: true}
	for _, v := range s.variables {
		inner = inner.with(variable{v.name, runInput(v.name), v.schema})
	}
	item := variable{name, runInput(name), itemsOf(list.part)}
	inner = inner.with(item)
	inner.subject = whole(item)
	checks := cmp.Or(k.Get("checks"), new(yamldoc.Node))
	body := g.compileGraph(checks, g.readChecks(checks, nil), inner)

	s.retries = jsonvalue.Value{} // only the call that broke is made again
	m := g.judge(k, s, "for_each", list, object("as", name))
	ports := []jsonvalue.Value{requiredPort(name, anything)}
	for _, v := range s.variables {
		if v.name != name && body.reads(v.name) {
			ports = append(ports, requiredPort(v.name, anything))
			m.read(v)
		}
	}
	m.config, m.advisory = m.config.With("definition", body.definition(ports, always)), body.advisory
	return m
}

// reads reports whether any node is bound to a run input.
func (g *graph) reads(input string) bool {
	for _, n := range g.nodes {
		for _, b := range n.bindings {
			if b.from.node == "" && b.from.name == input {
				return true
			}
		}
	}
	return false
}
