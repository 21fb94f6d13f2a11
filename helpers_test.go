package openverify_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/internal/audit"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// A graph is a Builder whose nodes can be given their behaviour on the spot.
type graph struct {
	*openverify.Builder
	t        *testing.T
	options  openverify.Options
	bindings map[string]vcp.ProviderBinding
}

func newGraph(t *testing.T) *graph { return &graph{Builder: openverify.NewBuilder("test"), t: t} }

// capability registers a function and returns the name to call it by.
func capability[Output any](g *graph, fn func(context.Context, jsonvalue.Value) (Output, error)) string {
	name := fmt.Sprintf("com.example.c%d", len(g.options.Providers))
	g.options.Providers = append(g.options.Providers, provider.New(name,
		func(ctx context.Context, input jsonvalue.Value, _ provider.NoConfig) (Output, error) {
			return fn(ctx, input)
		}))
	return name
}

func giving[Output any](g *graph, output Output) string {
	return capability(g, func(context.Context, jsonvalue.Value) (Output, error) { return output, nil })
}

func (g *graph) judge(id string, result vcp.Result) *openverify.NodeBuilder {
	return g.Evaluate(id, giving(g, result))
}

func (g *graph) decide(id string, kind vcp.DecisionKind) *openverify.NodeBuilder {
	return g.Control(id, giving(g, vcp.Decision{Kind: kind}))
}

func (g *graph) broken(id string) *openverify.NodeBuilder {
	return g.Evaluate(id, capability(g, func(context.Context, jsonvalue.Value) (vcp.Result, error) {
		return provider.Pass(), errors.New("out of order")
	}))
}

func (g *graph) compile() (*openverify.Plan, error) {
	g.t.Helper()
	definition, err := g.Build()
	if err != nil {
		g.t.Fatal(err)
	}
	runtime, err := openverify.New(g.options)
	if err != nil {
		return nil, err
	}
	return runtime.WithBindings(g.bindings).Compile(definition)
}

func (g *graph) try(ctx context.Context, request openverify.Request) (*openverify.Run, error) {
	g.t.Helper()
	plan, err := g.compile()
	if err != nil {
		return nil, err
	}
	run, err := plan.Run(ctx, request)
	if err == nil {
		checkRecord(g.t, run)
	}
	return run, err
}

func (g *graph) run(ctx context.Context) *openverify.Run {
	g.t.Helper()
	run, err := g.try(ctx, openverify.Request{})
	if err != nil {
		g.t.Fatal(err)
	}
	return run
}

// checkRecord demands a valid, canonical record that the auditor finds sound.
func checkRecord(t *testing.T, run *openverify.Run) {
	t.Helper()
	rendered := must(run.AppendRecord(nil))
	record, err := run.Record()
	if err != nil {
		t.Fatalf("%v\n%s", err, rendered)
	}
	if typed := must(vcp.Serialize(record)); string(typed) != string(rendered) {
		t.Fatalf("rendered\n%s\nbut the serializer gives\n%s", rendered, typed)
	}
	if report := must(audit.Record(rendered)); len(report.Findings) > 0 || report.Status != string(run.Status()) {
		t.Fatalf("the audit says %+v", report)
	}
}

// story sums up each node of a run as id=status/reason.
func story(run *openverify.Run) string {
	var parts []string
	for _, n := range run.Nodes() {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s=%s/%s", n.ID, n.Status, n.Reason), "/"))
	}
	return strings.Join(parts, " ")
}

func wantStory(t *testing.T, run *openverify.Run, want string) {
	t.Helper()
	if got := story(run); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*vcp.Error](err); ok {
		return refusal.Code
	}
	return fmt.Sprint(err)
}

func extensionOf(run *openverify.Run) jsonvalue.Value { return must(run.Record()).Extensions[0].Data }
