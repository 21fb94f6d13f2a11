package dag

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOrderTakesTheLowestReadyNodeAndLeavesOutCycles(t *testing.T) {
	if got := (Graph{{}, {}, {0}, {1}, {}}).Order(); !slices.Equal(got, []int{2, 0, 3, 1, 4}) {
		t.Errorf("got %v", got)
	}
	if got := (Graph{{1}, {2}, {1, 3}, {}}).Order(); !slices.Equal(got, []int{0}) {
		t.Errorf("got %v", got)
	}
}

func TestQueueSorts(t *testing.T) {
	var q Queue
	for _, n := range rand.New(rand.NewPCG(1, 1)).Perm(200) {
		q = q.Push(n)
	}
	for want := range 200 {
		if q[0] != want {
			t.Fatalf("got %d, want %d", q[0], want)
		}
		q = q.Pop()
	}
}

func randomGraph() Graph {
	random := rand.New(rand.NewPCG(1, 2))
	rank := random.Perm(150)
	g := make(Graph, len(rank))
	for from := range g {
		for to := range g {
			if rank[from] < rank[to] && random.IntN(40) == 0 {
				g[from] = append(g[from], to)
			}
		}
	}
	return g
}

func search(g Graph, from ...int) []bool {
	reached := make([]bool, len(g))
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !reached[node] {
			reached[node] = true
			queue = append(queue, g[node]...)
		}
	}
	return reached
}

func TestConnectedAgreesWithASearch(t *testing.T) {
	g := randomGraph()
	var pairs []Pair
	for from := range g {
		for to := range g {
			pairs = append(pairs, Pair{from, to})
		}
	}
	connected := g.Connected(g.Order(), pairs)
	for _, p := range pairs {
		if want := search(g, g[p.From]...)[p.To]; connected[p] != want {
			t.Fatalf("%v: want %v", p, want)
		}
	}
}

func TestOnlyBeyondAgreesWithASearch(t *testing.T) {
	g := randomGraph()
	ranked := g.Rank(g.Order())
	for fork, starts := range g {
		for _, chosen := range starts {
			got := ranked.OnlyBeyond(fork, chosen)
			all, spared := search(g, starts...), search(g, chosen)
			for node := range g {
				if want := all[node] && !spared[node]; slices.Contains(got, node) != want {
					t.Fatalf("from %v but not %d: node %d, want %v", starts, chosen, node, want)
				}
			}
		}
	}
}
