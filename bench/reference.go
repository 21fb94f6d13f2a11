//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/internal/graphs"
	"github.com/openverify/openverify/internal/stdio"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

const (
	failingInputs = "examples/first-run/fail.json"
	passingInputs = "examples/first-run/pass.json"
)

func (b bench) reference(program string) string { return b.tool("reference", program) }

func (b bench) againstReference() []comparison {
	definition := must(graphs.Document("text")).AppendJSON(nil)
	record := must(exec.Command(b.reference("openverify"), "run", "text", "--inputs", passingInputs, "--json").Output())
	python := func(args ...string) func() time.Duration {
		return func() time.Duration {
			return reported(append([]string{b.reference("python"), "bench/reference.py"}, args...)...)
		}
	}
	oneShot := func(samples int, program string) func() time.Duration {
		return func() time.Duration {
			return perProcess(samples, 1, program, "run", "text", "--inputs", failingInputs, "--json")
		}
	}
	parseRecord := python("validate", b.write("record.json", record))
	aRecord := fmt.Sprintf("a record of %.0f KB", float64(len(record))/1000)

	runText := python("run", b.write("text.json", definition), failingInputs)
	text := must(must(openverify.New(openverify.Options{})).Compile(must(vcp.Parse[vcp.Definition](definition))))
	libraryRun := func(buffer []byte) func() time.Duration {
		request := readRequest(failingInputs)
		return func() time.Duration {
			return perCall(20_000, func() { runAndRender(text, request, buffer, openverify.Fail) })
		}
	}

	return []comparison{{
		"A run through the library, record rendered", 15_000, libraryRun(recordBuffer), runText,
	}, {
		"The same, into a new buffer each time", 15_000, libraryRun(nil), runText,
	}, {
		"One-shot run --json", 80, oneShot(51, b.ours("openverify")), oneShot(3, b.reference("openverify")),
	}, {
		"Validating " + aRecord, 50,
		func() time.Duration { return perCall(500, func() { check(vcp.ValidateJSON("run-record", record)) }) },
		parseRecord,
	}, {
		"The same, and building its typed form", 50,
		func() time.Duration { return perCall(500, func() { must(vcp.Parse[vcp.RunRecord](record)) }) },
		parseRecord,
	}, {
		"A node that calls a Go provider over stdio", 1000, b.ourStdioNode, b.referenceStdioNode,
	}}
}

func readRequest(file string) (request openverify.Request) {
	check(json.Unmarshal(must(os.ReadFile(file)), &request.Inputs))
	return request
}

// recordBuffer is reused from run to run, as a server or a batch would.
var recordBuffer = make([]byte, 0, 64<<10)

func runAndRender(plan *openverify.Plan, request openverify.Request, buffer []byte, want openverify.Status) {
	run := must(plan.Run(context.Background(), request))
	if record := must(run.AppendRecord(buffer)); run.Status() != want {
		log.Fatalf("expected %s: %s", want, record)
	}
}

// stdioGraph has nodes that each call examples/stdio-provider, one after another.
func stdioGraph(nodes int) vcp.Definition {
	b := openverify.NewBuilder("stdio")
	text := b.Input("text", "string")
	var last []*openverify.NodeBuilder
	for i := range nodes {
		last = []*openverify.NodeBuilder{b.Evaluate(fmt.Sprint(i), "com.example.max_words").Bind("text", text).Set("limit", 100).After(last...)}
	}
	return must(b.Build())
}

const stdioNodes = 5

// ourStdioNode counts both processes, and spreads the provider's one start over all its calls.
func (b bench) ourStdioNode() time.Duration {
	const runs = 1000
	request := readRequest(passingInputs)
	return perCall(1, func() {
		pool := stdio.NewPool(1)
		defer pool.Close()
		program := must(pool.Register(context.Background(), stdio.Spec{Argv: []string{b.ours("stdio-provider")}}))
		plan := must(must(openverify.New(openverify.Options{Providers: []provider.Provider{program}})).Compile(stdioGraph(stdioNodes)))
		for range runs {
			runAndRender(plan, request, recordBuffer, openverify.Pass)
		}
	}) / (runs * stdioNodes)
}

// referenceStdioNode is what one more node adds to a command, so that the
// interpreter's start is not counted.
func (b bench) referenceStdioNode() time.Duration {
	pool := stdio.NewPool(1)
	defer pool.Close()
	argv := []string{b.ours("stdio-provider")}
	manifest := must(pool.Register(context.Background(), stdio.Spec{Argv: argv})).Manifest()
	providers := b.write("providers.json", must(json.Marshal(map[string]any{
		"stdio": []any{map[string]any{"argv": argv, "cwd": b.dir, "manifest": manifest}},
	})))
	command := func(nodes int) time.Duration {
		graph := b.write("stdio.json", must(vcp.Serialize(stdioGraph(nodes))))
		return perProcess(1, 0, b.reference("openverify"), "run", graph, "--inputs", passingInputs, "--providers", providers, "--json")
	}
	return (command(1+stdioNodes) - command(1)) / stdioNodes
}
