package openverify_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// shapes builds graphs of about n nodes that all pass.
var shapes = map[string]func(b *openverify.Builder, n int){
	"chain": func(b *openverify.Builder, n int) {
		last := term(b, "0", b.Input("text", "string"))
		for i := 1; i < n; i++ {
			last = b.Reduce(fmt.Sprint(i), "ALL", last)
		}
	},
	"fan": func(b *openverify.Builder, n int) {
		text, all := b.Input("text", "string"), b.Reduce("all", "ALL")
		for i := 1; i < n; i++ {
			all.Member(fmt.Sprint(i), term(b, fmt.Sprint(i), text))
		}
	},
	"ladder of routes": ladder,
	// Each node reads one that lies halfway back along the chain.
	"chain with distant reads": func(b *openverify.Builder, n int) {
		text := b.Input("text", "string")
		nodes := []*openverify.NodeBuilder{term(b, "0", text)}
		for i := 1; i < n; i++ {
			nodes = append(nodes, b.Reduce(fmt.Sprint(i), "ALL", nodes[i/2]).After(nodes[i-1]))
		}
	},
}

// ladder is a chain of routes, each with a branch that is not taken.
func ladder(b *openverify.Builder, n int) {
	text := b.Input("text", "string")
	routers := []*openverify.NodeBuilder{term(b, "start", text)}
	for i := range n / 2 {
		routers = append(routers, b.Control(fmt.Sprint(i), "com.example.route").Set("to", fmt.Sprint(i+1)).After(routers[i]))
	}
	all := b.Reduce("all", "ALL", routers[0], term(b, fmt.Sprint(n/2), text).After(routers[n/2])).Ignore("SKIP")
	for i, router := range routers[1:] {
		all.Member(fmt.Sprint("branch", i), term(b, fmt.Sprint("branch", i), text).After(router, routers[0]))
	}
}

var route = provider.New("com.example.route", func(_ context.Context, _ struct{}, config map[string]string) (vcp.Decision, error) {
	return vcp.Decision{Kind: vcp.Route, Destination: config["to"]}, nil
})

func term(b *openverify.Builder, id string, text openverify.Source) *openverify.NodeBuilder {
	return b.Evaluate(id, "openverify.text").Bind("text", text).Set("prohibited", []string{"TODO"})
}

// wholeLife compiles a definition, runs it, and validates its record.
func wholeLife(t testing.TB, definition vcp.Definition) {
	plan := must(must(openverify.New(openverify.Options{Providers: []provider.Provider{route}})).Compile(definition))
	run := must(plan.Run(t.Context(), withText("fine")))
	if err := vcp.ValidateJSON("run-record", must(run.AppendRecord(nil))); err != nil || run.Status() != openverify.Pass {
		t.Fatal(run.Status(), err)
	}
}

func sized(build func(*openverify.Builder, int), n int) vcp.Definition {
	b := openverify.NewBuilder("large")
	build(b, n)
	return must(b.Build())
}

func TestMemoryGrowsLinearlyToTenThousandNodes(t *testing.T) {
	for _, name := range []string{"chain", "fan"} {
		bytesPerNode := func(n int) uint64 {
			definition := sized(shapes[name], n)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			wholeLife(t, definition)
			runtime.ReadMemStats(&after)
			return (after.TotalAlloc - before.TotalAlloc) / uint64(n)
		}
		if small, large := bytesPerNode(500), bytesPerNode(10_000); large > small*3/2 {
			t.Errorf("%s: %d bytes a node at 500 nodes, and %d at 10,000", name, small, large)
		}
	}
}

func BenchmarkScale(b *testing.B) {
	for name, build := range shapes {
		for _, n := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				definition := sized(build, n)
				for b.Loop() {
					wholeLife(b, definition)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/node")
			})
		}
	}
}
