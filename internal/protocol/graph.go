package protocol

import (
	"slices"

	"github.com/openverify/openverify/internal/dag"
	"github.com/openverify/openverify/internal/suggest"
)

// loadGraph applies the rules of a graph and leaves it in l.graph.
func (l *loader) loadGraph(v value) *Fault {
	nodes := v.Get("nodes")
	g := &Graph{
		Nodes:      make([]Node, nodes.Len()),
		Successors: make(dag.Graph, nodes.Len()),
		byID:       make(map[string]int, nodes.Len()),
		edges:      make(map[dag.Pair]bool, v.Get("edges").Len()),
		outputs:    make(map[outputName]*Output, nodes.Len()),
	}
	l.graph = g
	for i, node := range nodes.Items() {
		g.Nodes[i] = l.readNode(node)
		n := &g.Nodes[i]
		if _, taken := g.byID[n.ID]; taken {
			return faultf(codeGraphDuplicate, "two nodes have the id %q", n.ID).in("nodes", i, "id")
		}
		g.byID[n.ID] = i
		for j := range n.Outputs {
			g.outputs[outputName{i, n.Outputs[j].Name}] = &n.Outputs[j]
		}
	}
	for i, edge := range v.Get("edges").Items() {
		if fault := g.addEdge(i, edge); fault != nil {
			return fault.in("edges", i)
		}
	}
	if features := v.Get("features"); features.Len() > 0 {
		return faultf(codeGraphUnsupported, "the feature %s is not supported", features.Index(0).Text()).in("features", 0)
	}
	if g.Order = g.Successors.Order(); len(g.Order) < len(g.Nodes) {
		i := g.nodeOnCycle()
		return faultf(codeGraphUnsupported, "the edges form a cycle through node %q", g.Nodes[i].ID).in("nodes", i)
	}
	g.ranked = g.Successors.Rank(g.Order)
	g.findDistantAncestors()

	for i := range g.Nodes {
		if fault := l.checkNode(i); fault != nil {
			return fault.in("nodes", i)
		}
	}
	return g.checkGuards(nil)
}

func (l *loader) readNode(v value) Node {
	n := Node{Call: l.readCall(v), ID: v.Get("id").Text(), Kind: v.Get("kind").Text()}
	n.Outputs = make([]Output, v.Get("outputs").Len())
	for i, port := range v.Get("outputs").Items() {
		compiled, _ := l.compile(port, "schema") // the port's own rule has passed
		n.Outputs[i] = Output{Name: port.Get("name").Text(), Role: port.Get("role").Text(), Schema: compiled}
	}
	return n
}

func (g *Graph) addEdge(index int, edge value) *Fault {
	var ends [2]int
	for i, name := range []string{"from_node", "to_node"} {
		var fault *Fault
		if ends[i], fault = g.lookUp(codeGraphReference, edge.Get(name).Text()); fault != nil {
			return fault.in(name)
		}
	}
	from, to := ends[0], ends[1]
	if g.edges[dag.Pair{From: from, To: to}] {
		return faultf(codeGraphDuplicate, "there are two edges from %q to %q", g.Nodes[from].ID, g.Nodes[to].ID)
	}
	g.edges[dag.Pair{From: from, To: to}] = true
	g.Successors[from] = append(g.Successors[from], to)
	g.Nodes[to].Predecessors = append(g.Nodes[to].Predecessors, from)
	if v := edge.Get("guard"); !v.IsZero() {
		guard := &Guard{Source: readSource(v.Get("source")), Pointer: v.Get("pointer").Text(), Equals: v.Get("value"), edge: index, to: to}
		g.Nodes[to].Guards = append(g.Nodes[to].Guards, guard)
		g.guards = append(g.guards, guard)
	}
	return nil
}

func (g *Graph) lookUp(code, id string) (int, *Fault) {
	if i, ok := g.byID[id]; ok {
		return i, nil
	}
	ids := make([]string, len(g.Nodes))
	for i := range g.Nodes {
		ids[i] = g.Nodes[i].ID
	}
	return 0, faultf(code, "there is no node %q%s", id, suggest.Hint(id, ids))
}

// nodeOnCycle walks backwards through the nodes that could not be ordered
// until it meets one again.
func (g *Graph) nodeOnCycle() int {
	ordered := make([]bool, len(g.Nodes))
	for _, i := range g.Order {
		ordered[i] = true
	}
	met := map[int]bool{}
	i := slices.Index(ordered, false)
	for !met[i] {
		met[i] = true
		before := g.Nodes[i].Predecessors
		i = before[slices.IndexFunc(before, func(p int) bool { return !ordered[p] })]
	}
	return i
}

// findDistantAncestors settles, in one go, every question of the form "does
// that node come before this one?" that is not answered by a single edge.
func (g *Graph) findDistantAncestors() {
	var questions []dag.Pair
	ask := func(s *Source, reader int) {
		from, known := g.byID[s.Value.Get("node_id").Text()]
		if pair := (dag.Pair{From: from, To: reader}); known && !g.edges[pair] {
			questions = append(questions, pair)
		}
	}
	for i := range g.Nodes {
		for j := range g.Nodes[i].Inputs {
			ask(&g.Nodes[i].Inputs[j].Source, i)
		}
	}
	for _, guard := range g.guards {
		ask(&guard.Source, guard.to)
	}
	g.distant = g.Successors.Connected(g.Order, questions)
}

func (l *loader) checkNode(index int) *Fault {
	n := &l.graph.Nodes[index]
	if fault := n.checkPorts(); fault != nil {
		return fault
	}
	if fault := l.graph.checkBindings(&n.Call, index, nil); fault != nil {
		return fault
	}
	if fault := n.checkOutputs(); fault != nil {
		return fault
	}
	if fault := l.checkConfig(&n.Call); fault != nil {
		return fault
	}
	return n.checkAggregation()
}

func (n *Node) checkOutputs() *Fault {
	if fault := checkUnique(codeBinding, n.Value, "outputs", "name"); fault != nil {
		return fault
	}
	var name, role string
	switch {
	case n.Judges():
		name, role = "result", RoleResult
	case n.Kind == Control:
		name, role = "decision", RoleDecision
	}
	special := -1
	for i, port := range n.Outputs {
		if port.Role == RoleInformation {
			continue
		}
		if port.Name != name || port.Role != role {
			return faultf(codeBinding, "a node of kind %s cannot have a %s output named %q", n.Kind, port.Role, port.Name).in("outputs", i)
		}
		special = i
	}
	if role == "" {
		return nil
	}
	if special < 0 {
		return faultf(codeBinding, "a node of kind %s needs an output named %q with the role %s", n.Kind, name, role).in("outputs")
	}
	if incompatible(n.Outputs[special].Schema, anyObject) {
		return faultf(codeDataflowSchema, "a %s is an object, which this schema does not allow", name).in("outputs", special, "schema")
	}
	return nil
}
