package openverify_test

import (
	"context"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

func TestAFaultyProviderMakesOnlyItsOwnNodeAnError(t *testing.T) {
	const known = `"protocol":"draft","disposition":"EXECUTED","execution_outcome":"SUCCESS","applicability":"APPLICABLE","determination":"KNOWN"`
	good := jsonvalue.MustParse(`{"result":{` + known + `,"verdict":"PASS"}}`)
	type answer = func() (provider.Response, error)
	outputs := func(text string) answer {
		return func() (provider.Response, error) { return provider.Response{Outputs: jsonvalue.MustParse(text)}, nil }
	}
	response := func(r provider.Response) answer { return func() (provider.Response, error) { return r, nil } }

	for name, c := range map[string]struct {
		answer        answer
		reason, cause string
	}{
		"panic":       {func() (provider.Response, error) { panic("oh no") }, provider.CodeComputation, "panicked: oh no"},
		"Goexit":      {func() (provider.Response, error) { runtime.Goexit(); panic(nil) }, provider.CodeComputation, "without returning"},
		"nil error":   {func() (provider.Response, error) { return provider.Response{}, (*provider.Error)(nil) }, provider.CodeComputation, "nil"},
		"empty error": {func() (provider.Response, error) { return provider.Response{}, &provider.Error{} }, provider.CodeComputation, "without saying why"},
		"coded error": {func() (provider.Response, error) {
			return provider.Response{Outputs: good}, &provider.Error{Code: "com.example.quota", Message: "used up \xff"}
		}, "com.example.quota", "used up"},
		"no outputs":      {response(provider.Response{}), "INVALID_PROVIDER_OUTPUT", "must be an object"},
		"too deep":        {outputs(`{"result":` + strings.Repeat("[", 241) + strings.Repeat("]", 241) + `}`), "INVALID_PROVIDER_OUTPUT", "240 levels"},
		"empty evidence":  {response(provider.Response{Outputs: good, Evidence: []vcp.Evidence{{}}}), "INVALID_PROVIDER_OUTPUT", "EVIDENCE_EMPTY"},
		"NaN usage":       {response(provider.Response{Outputs: good, Usage: vcp.Usage{"x": vcp.Exactly(math.NaN(), "s")}}), "INVALID_PROVIDER_OUTPUT", "NaN"},
		"missing output":  {outputs(`{}`), "OUTPUT_MISSING", `no output "result"`},
		"extra output":    {response(provider.Response{Outputs: good.With("x", jsonvalue.Null())}), "OUTPUT_MISSING", `"x"`},
		"not an object":   {outputs(`{"result":true}`), "OUTPUT_INVALID", "expected object"},
		"mistyped field":  {outputs(`{"result":{` + known + `,"verdikt":"PASS"}}`), "PROTOCOL_STRUCTURE", `did you mean "verdict"`},
		"score too high":  {outputs(`{"result":{` + known + `,"score":1.5}}`), "PROTOCOL_STRUCTURE", "/result/score"},
		"impossible":      {outputs(`{"result":{"protocol":"draft","disposition":"EXECUTED","verdict":"PASS"}}`), "RESULT_STATE", "needs execution_outcome"},
		"claims skipping": {outputs(`{"result":{"protocol":"draft","disposition":"SKIPPED"}}`), "OUTPUT_INVALID", "SKIPPED"},
		"unreported cost": {outputs(`{"result":{` + known + `,"usage":{"x":{"unit":"s","kind":"UNKNOWN"}}}}`), "OUTPUT_INVALID", "usage"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGraph(t)
			g.Evaluate("a", capability(g, func(context.Context, jsonvalue.Value) (provider.Response, error) { return c.answer() }))
			g.judge("b", pass)
			run := g.run(t.Context())
			wantStory(t, run, "a=ERROR/"+c.reason+" b=PASS")
			if a, _ := run.Node("a"); !strings.Contains(a.Cause, c.cause) || run.Status() != openverify.Error {
				t.Errorf("%s, because %s", run.Status(), a.Cause)
			}
		})
	}
}

func TestTheRecordKeepsTheExactCauseOfARefusedOutput(t *testing.T) {
	g := newGraph(t)
	g.Derive("d", giving(g, map[string]any{"order": map[string]any{"n": "x"}})).Output("order", `{"properties":{"n":{"type":"integer"}}}`)
	if cause := extensionOf(g.run(t.Context())).At("/causes/d").Text(); !strings.Contains(cause, "/n: type: expected integer") {
		t.Errorf("got %q", cause)
	}
}

func TestAMistypedConfigOrPortIsNeverAPass(t *testing.T) {
	g := newGraph(t)
	text := g.Constant("TODO")
	g.Evaluate("config", "openverify.text").Bind("text", text).Set("prohibitted", []string{"TODO"})
	g.Evaluate("port", "openverify.text").Bind("text", text).Bind("prohibited", g.Constant([]string{"TODO"}))
	g.Evaluate("pattern", "openverify.text").Bind("text", text).Set("patterns", []string{"("})
	run := g.run(t.Context())
	wantStory(t, run, "config=ERROR/INVALID_CONFIG port=ERROR/INVALID_INPUT pattern=ERROR/"+provider.CodeComputation)
	if n, _ := run.Node("config"); !strings.Contains(n.Cause, `did you mean "prohibited"?`) {
		t.Error(n.Cause)
	}
}

func TestInputResolutions(t *testing.T) {
	g := newGraph(t)
	derived := func(id string, outputs any) (*openverify.NodeBuilder, openverify.Source) {
		n := g.Derive(id, giving(g, outputs))
		return n, n.Output("n", "integer")
	}
	good, fromGood := derived("good", map[string]any{"n": 1})
	skipped, fromSkipped := derived("skipped", map[string]any{"n": 1})
	skipped.When(fromGood, "", 2)
	_, fromWrong := derived("wrong", map[string]any{"n": "one"})
	_, fromSilent := derived("silent", map[string]any{})
	_, fromBroken := derived("broken", make(chan int))
	reference := vcp.ArtifactRef{ID: "r", Type: "file", Locator: jsonvalue.Null()}

	var given jsonvalue.Value
	g.Derive("reader", capability(g, func(_ context.Context, input jsonvalue.Value) (struct{}, error) {
		given = input
		return struct{}{}, nil
	})).After(good).
		Bind("upstream", fromGood).Bind("constant", g.Constant(nil)).Bind("reference", g.Reference(reference)).
		Bind("run_default", g.OptionalInput("filled", "string", "x")).
		BindOptional("absent", g.OptionalInput("left_out", "string", nil), nil).
		BindOptional("not_executed", fromSkipped, 7).BindOptional("invalid", fromWrong, nil).
		BindOptional("missing", fromSilent, nil).BindOptional("error", fromBroken, 8)
	g.judge("blocked", pass).Bind("n", fromBroken)

	run := g.run(t.Context())
	if want := `{"constant":null,"error":8,"not_executed":7,"reference":{"id":"r","locator":null,"type":"file"},"run_default":"x","upstream":1}`; given.String() != want {
		t.Errorf("the reader was given %s", given)
	}
	resolutions := must(run.Record()).Nodes[5].InputResolutions
	for port, want := range map[string]string{
		"upstream": "AVAILABLE", "run_default": "AVAILABLE", "absent": "ABSENT", "not_executed": "PRODUCER_NOT_EXECUTED",
		"invalid": "INVALID", "missing": "OUTPUT_MISSING", "error": "PRODUCER_ERROR",
	} {
		if got := resolutions[port]; got.Status != want || got.UsedDefault != (port == "error" || port == "not_executed") {
			t.Errorf("%s: got %+v", port, got)
		}
	}
	if blocked, _ := run.Node("blocked"); blocked.Reason != "INPUT_UNAVAILABLE" {
		t.Errorf("got %+v", blocked)
	}
}

func TestUsageIsKeptBesideTheEnginesTiming(t *testing.T) {
	timed := pass
	timed.Usage = vcp.Usage{"wall_time": vcp.Exactly(5, "ms"), "input_tokens": vcp.Exactly(120, "token")}
	g := newGraph(t)
	g.judge("a", timed)
	usage := must(g.run(t.Context()).Record()).Nodes[0].Usage
	if len(usage) != 3 || usage["wall_time"].Unit != "ms" || usage["relay_wall_time"].Unit != "s" || *usage["input_tokens"].Value != 120 {
		t.Errorf("got %+v", usage)
	}
}
