// Package dag answers questions about a directed graph whose nodes are the
// numbers from 0. Nothing in it recurses, so a long chain costs no stack.
package dag

import "slices"

// Graph lists the successors of each node.
type Graph [][]int

// Order returns the nodes in the order of running them one at a time, always
// taking the lowest node whose predecessors are done. Nodes on a cycle, or
// after one, are left out.
func (g Graph) Order() []int {
	waiting := make([]int, len(g))
	for _, successors := range g {
		for _, next := range successors {
			waiting[next]++
		}
	}
	var ready Queue
	for node, count := range waiting {
		if count == 0 {
			ready = ready.Push(node)
		}
	}
	order := make([]int, 0, len(g))
	for len(ready) > 0 {
		node := ready[0]
		ready = ready.Pop()
		order = append(order, node)
		for _, next := range g[node] {
			if waiting[next]--; waiting[next] == 0 {
				ready = ready.Push(next)
			}
		}
	}
	return order
}

// Ranked is a graph without cycles, with what its routes are worked out from.
type Ranked struct {
	successors, predecessors Graph
	order, rank              []int
}

// Rank prepares a graph for [Ranked.OnlyBeyond]. order is the result of [Graph.Order].
func (g Graph) Rank(order []int) *Ranked {
	r := &Ranked{successors: g, predecessors: make(Graph, len(g)), order: order, rank: make([]int, len(g))}
	for place, node := range order {
		r.rank[node] = place
		for _, next := range g[node] {
			r.predecessors[next] = append(r.predecessors[next], node)
		}
	}
	return r
}

// OnlyBeyond returns the nodes that fork leads to and that chosen, one of its
// successors, neither is nor leads to.
//
// Its cost follows the branches that are cut, not the rest of the graph: it
// searches from chosen only for a node that has a way in from there at all, and
// only until it finds that node.
func (r *Ranked) OnlyBeyond(fork, chosen int) (nodes []int) {
	spared, frontier := map[int]bool{chosen: true}, []int{chosen}
	leadsTo := func(node int) bool {
		for ; !spared[node] && len(frontier) > 0; frontier = frontier[1:] {
			for _, next := range r.successors[frontier[0]] {
				if !spared[next] {
					spared[next], frontier = true, append(frontier, next)
				}
			}
		}
		return spared[node]
	}
	cut, queued := map[int]bool{}, map[int]bool{chosen: true}
	var candidates Queue // of ranks, so that a node comes after those of its predecessors that are cut
	queue := func(from int) {
		for _, next := range r.successors[from] {
			if !queued[next] {
				queued[next], candidates = true, candidates.Push(r.rank[next])
			}
		}
	}
	for queue(fork); len(candidates) > 0; {
		node := r.order[candidates[0]]
		candidates = candidates.Pop()
		open := slices.ContainsFunc(r.predecessors[node], func(p int) bool { return r.rank[p] >= r.rank[chosen] && !cut[p] })
		if !open || !leadsTo(node) {
			cut[node], nodes = true, append(nodes, node)
			queue(node)
		}
	}
	return nodes
}

// Pair is two nodes.
type Pair struct{ From, To int }

// Connected returns those pairs for which a path of at least one edge leads
// from one node to the other. order is the result of [Graph.Order].
//
// It follows 64 starting nodes in each sweep over the graph, one to a bit, so
// it needs neither a search for each pair nor the whole closure in memory.
func (g Graph) Connected(order []int, pairs []Pair) map[Pair]bool {
	targets := map[int][]int{}
	var starts []int
	for _, p := range pairs {
		if targets[p.From] == nil {
			starts = append(starts, p.From)
		}
		targets[p.From] = append(targets[p.From], p.To)
	}
	connected := make(map[Pair]bool, len(pairs))
	for len(starts) > 0 {
		batch := starts[:min(64, len(starts))]
		starts = starts[len(batch):]
		reachedFrom := make([]uint64, len(g))
		for bit, start := range batch {
			for _, next := range g[start] {
				reachedFrom[next] |= 1 << bit
			}
		}
		for _, node := range order {
			for _, next := range g[node] {
				reachedFrom[next] |= reachedFrom[node]
			}
		}
		for bit, start := range batch {
			for _, to := range targets[start] {
				if reachedFrom[to]&(1<<bit) != 0 {
					connected[Pair{start, to}] = true
				}
			}
		}
	}
	return connected
}
