package audit

import (
	"container/heap"
	"slices"

	"github.com/openverify/openverify/jsonvalue"
)

// graph is the graph of a valid definition.
type graph struct {
	byID     map[string]*node
	sequence []*node // the sequential order, which is also a topological one
}

// node is a node of the definition, and what the audit has learnt about it.
type node struct {
	id, kind     string
	spec         jsonvalue.Value            // as the definition gives it
	outputs      map[string]jsonvalue.Value // its output ports, by name
	guards       []jsonvalue.Value          // of its incoming edges
	predecessors []*node
	successors   []*node
	declared     int // its place in the definition
	position     int // its place in the sequential order

	excluded bool // by a ROUTE seen so far

	// The rest is set when the node's record is reached, and stays zero if it
	// has none.
	record  jsonvalue.Value
	listed  int             // its place in the record
	pointer string          // to its record
	inputs  jsonvalue.Value // the input object
	outcome outcome
}

func (n *node) recorded() bool { return !n.record.IsZero() }

func (n *node) evaluates() bool { return n.kind == "EVALUATE" || n.kind == "AGGREGATE" }

func newGraph(spec jsonvalue.Value) graph {
	g := graph{byID: map[string]*node{}}
	var nodes []*node
	for i, s := range spec.Get("nodes").Items() {
		n := &node{id: s.Get("id").Text(), kind: s.Get("kind").Text(), spec: s, declared: i, outputs: map[string]jsonvalue.Value{}}
		for _, port := range s.Get("outputs").Items() {
			n.outputs[port.Get("name").Text()] = port
		}
		g.byID[n.id] = n
		nodes = append(nodes, n)
	}
	for _, edge := range spec.Get("edges").Items() {
		from, to := g.byID[edge.Get("from_node").Text()], g.byID[edge.Get("to_node").Text()]
		from.successors = append(from.successors, to)
		to.predecessors = append(to.predecessors, from)
		if edge.Has("guard") {
			to.guards = append(to.guards, edge.Get("guard"))
		}
	}
	g.sequence = sequential(nodes)
	return g
}

// sequential orders the nodes by always taking the first one in the definition
// whose predecessors are done.
func sequential(nodes []*node) []*node {
	var ready readyNodes
	waiting := make([]int, len(nodes))
	for i, n := range nodes {
		if waiting[i] = len(n.predecessors); waiting[i] == 0 {
			heap.Push(&ready, n)
		}
	}
	sequence := make([]*node, 0, len(nodes))
	for len(ready) > 0 {
		n := heap.Pop(&ready).(*node)
		n.position = len(sequence)
		sequence = append(sequence, n)
		for _, next := range n.successors {
			if waiting[next.declared]--; waiting[next.declared] == 0 {
				heap.Push(&ready, next)
			}
		}
	}
	return sequence
}

type readyNodes []*node

func (r readyNodes) Len() int           { return len(r) }
func (r readyNodes) Less(i, j int) bool { return r[i].declared < r[j].declared }
func (r readyNodes) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }
func (r *readyNodes) Push(n any)        { *r = append(*r, n.(*node)) }
func (r *readyNodes) Pop() any {
	n := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return n
}

// route excludes all that the control's other successors reach, except what the
// destination reaches too. It looks outward from the destination only as far as
// it must, so that a long chain of routes does not cost a walk of the graph each.
func route(control *node, destination string) {
	chosen := control // a destination that is no successor is a finding of its own, and spares all
	if i := slices.IndexFunc(control.successors, func(n *node) bool { return n.id == destination }); i >= 0 {
		chosen = control.successors[i]
	}
	kept, horizon := map[*node]bool{chosen: true}, []*node{chosen}
	seen := map[*node]bool{}
	for pending := slices.Clone(control.successors); len(pending) > 0; pending = pending[1:] {
		n := pending[0]
		if seen[n] {
			continue
		}
		seen[n] = true
		// The destination can reach n only through a predecessor that does not come before it.
		if slices.ContainsFunc(n.predecessors, func(p *node) bool { return p.position >= chosen.position && (kept[p] || !seen[p]) }) {
			for ; !kept[n] && len(horizon) > 0; horizon = horizon[1:] {
				for _, next := range horizon[0].successors {
					if !kept[next] {
						kept[next], horizon = true, append(horizon, next)
					}
				}
			}
		}
		if !kept[n] {
			n.excluded = true
			pending = append(pending, n.successors...)
		}
	}
}
