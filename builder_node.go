package openverify

import (
	"maps"
	"slices"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// NodeBuilder is one node of a [Builder]. Methods that change it return it, so
// that they can be chained.
type NodeBuilder struct {
	builder *Builder
	node    vcp.Node
	after   []string // ids of the nodes that it waits for, with repeats
	guards  []vcp.Guard
}

// Bind gives the node a required input. Without a value for it, the node is skipped.
func (n *NodeBuilder) Bind(port string, source Source) *NodeBuilder {
	bind(&n.node, port, source)
	n.await(source)
	return n
}

func bind(node *vcp.Node, port string, source Source) {
	node.Inputs = append(node.Inputs, requiredPort(port, source.schema))
	node.Bindings[port] = source.wire
}

func (n *NodeBuilder) await(source Source) {
	if source.wire.Kind == protocol.FromUpstream {
		n.after = append(n.after, source.wire.NodeID)
	}
}

// BindOptional gives the node an input that it can do without. When the source
// has no value, fallback stands in; if fallback is nil, the input is left out.
func (n *NodeBuilder) BindOptional(port string, source Source, fallback any) *NodeBuilder {
	n.builder.makeOptional(n.Bind(port, source).node.Inputs, fallback)
	return n
}

// Set sets one key of the node's config.
func (n *NodeBuilder) Set(key string, value any) *NodeBuilder {
	n.node.Config = n.node.Config.With(key, n.builder.value(value))
	return n
}

// Member adds a member to an aggregate, under a name of its own.
func (n *NodeBuilder) Member(name string, member *NodeBuilder) *NodeBuilder {
	n.node.AggregateInputs = append(n.node.AggregateInputs, name)
	return n.Bind(name, member.Result())
}

// Ignore lets a standard reducer drop the members in these categories: UNKNOWN,
// ERROR, SKIP, DEFERRED, CANCELLED, NOT_APPLICABLE, or MISSING for a known
// Result that lacks what the reducer reads.
func (n *NodeBuilder) Ignore(categories ...string) *NodeBuilder {
	for _, category := range categories {
		n.Set("handling", n.node.Config.Get("handling").With(category, jsonvalue.String("IGNORE")))
	}
	return n
}

// After makes the node wait for others that it does not read.
func (n *NodeBuilder) After(others ...*NodeBuilder) *NodeBuilder {
	for _, other := range others {
		n.after = append(n.after, other.node.ID)
	}
	return n
}

// When lets the node run only if the source has this value at a JSON Pointer.
// Guards sit on edges, one to an edge, so the node must wait for at least as
// many nodes as it has guards.
//
// A guard reads its source. An evaluator that runs under a guard on another's
// Result speaks for it, so that Result's FAIL no longer fails the run. To keep
// it, make both members of a reducer.
func (n *NodeBuilder) When(source Source, pointer string, value any) *NodeBuilder {
	n.guards = append(n.guards, vcp.Guard{Source: source.wire, Pointer: pointer, Value: n.builder.value(value)})
	n.await(source)
	return n
}

// Output declares one of the node's information outputs and returns it. Call
// it once for each output that the capability gives, even one that is unused.
func (n *NodeBuilder) Output(name, schema string) Source {
	port := vcp.OutputPort{Name: name, Schema: n.builder.schema(schema), Role: protocol.RoleInformation}
	n.node.Outputs = append(n.node.Outputs, port)
	return n.source(port)
}

// Result returns the Result of an evaluator or an aggregate.
func (n *NodeBuilder) Result() Source { return n.source(n.objectPort("result", protocol.RoleResult)) }

// Decision returns the Decision of a control node.
func (n *NodeBuilder) Decision() Source {
	return n.source(n.objectPort("decision", protocol.RoleDecision))
}

func (n *NodeBuilder) objectPort(name, role string) vcp.OutputPort {
	return vcp.OutputPort{Name: name, Schema: n.builder.schema("object"), Role: role}
}

func (n *NodeBuilder) source(port vcp.OutputPort) Source {
	return Source{vcp.ValueSource{Kind: protocol.FromUpstream, NodeID: n.node.ID, Output: port.Name}, port.Schema}
}

// complete returns a copy of the node with the ports that its kind implies.
func (n *NodeBuilder) complete(subject jsonvalue.Value) vcp.Node {
	b, node := n.builder, n.node
	node.Inputs, node.Outputs, node.Bindings = slices.Clone(node.Inputs), slices.Clone(node.Outputs), maps.Clone(node.Bindings)
	constant := func(port string, value any, schema string) {
		bind(&node, port, Source{b.Constant(value).wire, b.schema(schema)})
	}
	switch node.Kind {
	case vcp.Control:
		node.Outputs = append(node.Outputs, n.objectPort("decision", protocol.RoleDecision))
	case vcp.Aggregate:
		constant("members", jsonvalue.Strings(node.AggregateInputs...), `{"type":"array","items":{"type":"string"}}`)
		fallthrough
	case vcp.Evaluate:
		constant("subject", subject, "object")
		constant("criterion", map[string]string{"id": b.definition.Criterion.ID, "description": b.definition.Criterion.Description}, "object")
		node.Outputs = append(node.Outputs, n.objectPort("result", protocol.RoleResult))
	}
	return node
}

// edges returns the edges into the node. A guard goes on the edge from the node
// that it reads if that is free, and on any other free one if not.
func (n *NodeBuilder) edges() (edges []vcp.Edge) {
	seen := map[string]bool{}
	for _, id := range n.after {
		if !seen[id] {
			seen[id] = true
			edges = append(edges, vcp.Edge{FromNode: id, ToNode: n.node.ID})
		}
	}
	for _, guard := range n.guards {
		i := slices.IndexFunc(edges, func(e vcp.Edge) bool { return e.Guard == nil && e.FromNode == guard.Source.NodeID })
		if i < 0 {
			i = slices.IndexFunc(edges, func(e vcp.Edge) bool { return e.Guard == nil })
		}
		if i < 0 {
			n.builder.fail("node %q has more guards than nodes that it waits for; add one with After", n.node.ID)
			break
		}
		edges[i].Guard = &guard
	}
	return edges
}
