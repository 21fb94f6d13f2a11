package openverify_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

func TestRefusedInputs(t *testing.T) {
	g := newGraph(t)
	g.Input("order", `{"properties":{"items":{"items":{"type":"integer"}}}}`)
	g.OptionalInput("note", "string", nil)
	for inputs, want := range map[string]string{
		`{}`:                            `RUN_INPUT: the input "order" is required`,
		`[]`:                            `RUN_INPUT: the inputs must be an object`,
		`{"ordr":{}}`:                   `RUN_INPUT at /ordr: the definition has no input "ordr"; did you mean "order"?`,
		`{"order":{"items":[1,"two"]}}`: `RUN_INPUT at /order/items/1: `,
		`{"order":{},"note":null}`:      `RUN_INPUT at /note: `,
		`{"order":` + strings.Repeat("[", 241) + strings.Repeat("]", 241) + `}`: `RUN_INPUT at /order: the input "order" is nested deeper`,
	} {
		if _, err := g.try(t.Context(), openverify.Request{Inputs: jsonvalue.MustParse(inputs)}); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%.40s: got %v", inputs, err)
		}
	}
	if _, err := g.try(t.Context(), openverify.Request{Inputs: map[string]any{"order": math.Inf(1)}}); codeOf(err) != vcp.CodeRunInput {
		t.Errorf("got %v", err)
	}
}

func TestSamplingIsDeterministicAndFair(t *testing.T) {
	// The reference puts opportunity "o" of this definition at 0.875, and so skips it.
	definition := must(vcp.Parse[vcp.Definition]([]byte(`{"protocol":"draft","id":"é","version":"1",
		"subject":{"id":"s","type":"t","locator":[1,1.0,-0.0,1e21,1e-7]},"criterion":{"id":"c","description":"d"},
		"judgment_schema":true,"run_inputs":[],"graph":{"nodes":[]},"execution_policy":{"activation":{"executor_ref":"MANUAL"},
		"selection":{"executor_ref":"EXPLICIT"},"admission":{"strategy":"PROBABILITY","probability":0.5}}}`)))
	plan := must(must(openverify.New(openverify.Options{})).Compile(definition))
	admitted := func(opportunity string) bool {
		run := must(plan.Run(t.Context(), openverify.Request{OpportunityID: opportunity}))
		checkRecord(t, run)
		return must(run.Record()).Admission.Outcome == "RUN"
	}
	count := 0
	for i := range 400 {
		if admitted(fmt.Sprint(i)) {
			count++
		}
	}
	if admitted("o") || count < 170 || count > 230 {
		t.Errorf("admitted %d of 400", count)
	}
}

func TestCustomPolicies(t *testing.T) {
	stranger := vcp.ArtifactRef{ID: "other", Type: "t", Locator: jsonvalue.Null()}
	for name, c := range map[string]struct {
		role   string
		answer any
		want   string
	}{
		"activates":        {"ACTIVATION", vcp.Activation{Outcome: "ACTIVATE", Reason: "r"}, "PASS"},
		"does not":         {"ACTIVATION", vcp.Activation{Outcome: "DO_NOT_ACTIVATE", Reason: "r"}, vcp.CodeNoOccurrence},
		"selects nothing":  {"SELECTION", vcp.Selection{Reason: "r"}, vcp.CodeNoOccurrence},
		"selects another":  {"SELECTION", vcp.Selection{Subjects: []vcp.ArtifactRef{stranger}, Reason: "r"}, vcp.CodePolicyOutput},
		"skips":            {"ADMISSION", vcp.Admission{Outcome: "SKIP", Reason: "r"}, "SKIP"},
		"defers":           {"ADMISSION", vcp.Admission{Outcome: "DEFER", Reason: "r"}, "DEFERRED"},
		"answers for some": {"ADMISSION", vcp.Activation{Outcome: "ACTIVATE", Reason: "r"}, vcp.CodePolicyOutput},
		"breaks":           {"ADMISSION", make(chan int), vcp.CodePolicyOutput},
	} {
		g := newGraph(t)
		g.Policy(c.role, giving(g, c.answer)).Bind("n", g.Constant(1)).BindOptional("x", g.OptionalInput("x", "string", nil), "none")
		g.judge("a", pass)
		run, err := g.try(t.Context(), openverify.Request{})
		if err == nil && string(run.Status()) != c.want || err != nil && codeOf(err) != c.want {
			t.Errorf("%s: got %v", name, err)
		}
	}

	g := newGraph(t)
	g.Policy("ADMISSION", giving(g, vcp.Admission{Outcome: "RUN", Reason: "r"})).Bind("x", g.OptionalInput("x", "string", nil))
	if _, err := g.try(t.Context(), openverify.Request{}); codeOf(err) != vcp.CodePolicyInput {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := g.try(ctx, openverify.Request{Inputs: map[string]any{"x": ""}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBinding(t *testing.T) {
	offering := func(id string, result vcp.Result) provider.Provider {
		p := provider.New("com.example.judge", func(context.Context, struct{}, provider.NoConfig) (vcp.Result, error) { return result, nil })
		p.ID = id
		return p
	}
	strict, lenient := offering("com.example.strict", fail), offering("com.example.lenient", pass)
	choose := func(node, id string) map[string]vcp.ProviderBinding {
		return map[string]vcp.ProviderBinding{node: {ProviderID: id, ProviderVersion: "1", CapabilityID: "com.example.judge", CapabilityVersion: "1"}}
	}
	both := []provider.Provider{strict, lenient}
	digests := map[string]bool{}
	for _, c := range []struct {
		providers []provider.Provider
		bindings  map[string]vcp.ProviderBinding
		want      string
	}{
		{nil, nil, vcp.CodeCapabilityUnavailable},
		{both, nil, vcp.CodeProviderAmbiguous},
		{both, choose("a", strict.ID), "FAIL"},
		{both, choose("a", lenient.ID), "PASS"},
		{both, choose("a", "com.example.other"), vcp.CodeProviderBindingMismatch},
		{both[:1], choose("b", strict.ID), vcp.CodeProviderBindingMismatch},
		{[]provider.Provider{strict, strict}, nil, vcp.CodeProviderConflict},
		{[]provider.Provider{offering("judge", pass)}, nil, vcp.CodeProviderManifestInvalid},
	} {
		g := newGraph(t)
		g.options.Providers, g.bindings = c.providers, c.bindings
		g.Evaluate("a", "com.example.judge")
		run, err := g.try(t.Context(), openverify.Request{})
		if err == nil && string(run.Status()) != c.want || err != nil && codeOf(err) != c.want {
			t.Errorf("want %s, got %v", c.want, err)
		}
		if err == nil {
			digests[extensionOf(run).Get("plan_digest").Text()] = true
		}
	}
	if len(digests) != 2 {
		t.Errorf("two providers gave the plan digests %v", digests)
	}
}

func TestTheRecordSaysWhatTheRunWasAbout(t *testing.T) {
	plan := must(must(openverify.New(openverify.Options{})).Compile(noTODO()))
	named := withText("a")
	named.SubjectKey, named.Supersedes = `row "7"`, "earlier"
	if got := extensionOf(must(plan.Run(t.Context(), named))); got.Get("subject_key").Text() != `row "7"` || got.Get("supersedes").Text() != "earlier" {
		t.Errorf("got %s", got)
	}
	// printf '{"text":"a"}' | sha256sum
	const want = "inputs-sha256:6193c97585a0f731ce7b500bb69d2476816afb14c8d95ac8e6e865f680e9e438"
	if got := extensionOf(must(plan.Run(t.Context(), withText("a")))).Get("subject_key").Text(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestFilesAreOutOfReachWithoutRoots(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "note.txt")
	if err := os.WriteFile(file, []byte("hello"), 0o600); err != nil {
		t.Fatal(err)
	}
	g := newGraph(t)
	read := g.Derive("read", "openverify.read_text").Bind("file", g.Constant(file))
	read.Output("text", "string")
	read.Output("identity", "object")
	wantStory(t, g.run(t.Context()), "read=ERROR/"+provider.CodeComputation)

	g.options.Roots = []string{dir}
	if n, _ := g.run(t.Context()).Node("read"); n.Outputs.Get("text").Text() != "hello" {
		t.Errorf("got %+v", n)
	}
}

func TestBuilderReportsItsFirstMistake(t *testing.T) {
	for want, build := range map[string]func(*openverify.Builder){
		"neither the name of a JSON type": func(b *openverify.Builder) { b.Input("a", "text") },
		"not JSON":                        func(b *openverify.Builder) { b.Constant(math.NaN()) },
		"absent":                          func(b *openverify.Builder) { b.Derive("a", "a.b.c").Set("key", jsonvalue.Value{}) },
		"no policy with the role":         func(b *openverify.Builder) { b.Policy("GATE", "a.b.c") },
		"more guards":                     func(b *openverify.Builder) { b.Derive("a", "a.b.c").When(b.Constant(1), "", 1) },
		"GRAPH_DUPLICATE":                 func(b *openverify.Builder) { b.Derive("a", "a.b.c"); b.Derive("a", "a.b.c") },
		`"weights" is missing`:            func(b *openverify.Builder) { b.Reduce("r", "WEIGHTED_AVERAGE", b.Evaluate("a", "a.b.c")) },
	} {
		b := openverify.NewBuilder("test")
		build(b)
		if _, err := b.Build(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
