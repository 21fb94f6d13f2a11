// Package dag answers questions about a directed graph whose nodes are the
// numbers from 0. Nothing in it recurses, so a long chain costs no stack.
package dag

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

// OnlyBeyond returns the nodes that can be reached from one of starts, those
// included, but not from chosen. rank gives each node's place in [Graph.Order].
//
// It advances both searches in that order and stops once the first has nowhere
// left to go, so branches that soon end or rejoin cost little in a long graph.
func (g Graph) OnlyBeyond(rank, starts []int, chosen int) (nodes []int) {
	type visit struct {
		node       int
		fromChosen bool
	}
	var (
		frontier Queue // of ranks
		pending  = map[int]visit{}
		open     int // pending nodes that chosen has not reached
	)
	reach := func(node int, fromChosen bool) {
		before, met := pending[rank[node]]
		switch {
		case !met:
			frontier = frontier.Push(rank[node])
			if !fromChosen {
				open++
			}
		case fromChosen && !before.fromChosen:
			open--
		}
		pending[rank[node]] = visit{node, fromChosen || before.fromChosen}
	}
	reach(chosen, true)
	for _, start := range starts {
		reach(start, false)
	}
	for open > 0 {
		v := pending[frontier[0]]
		frontier = frontier.Pop()
		if !v.fromChosen {
			nodes = append(nodes, v.node)
			open--
		}
		for _, next := range g[v.node] {
			reach(next, v.fromChosen)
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
