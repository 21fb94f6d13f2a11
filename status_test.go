package openverify_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

var (
	pass    = provider.Pass()
	fail    = provider.Fail("wrong")
	unknown = provider.Unknown()
)

var statusCases = map[string]struct {
	build    func(g *graph)
	want     openverify.Status
	findings []string // the nodes that they come from
}{
	"a pass":                     {func(g *graph) { g.judge("a", pass) }, openverify.Pass, nil},
	"no nodes":                   {func(*graph) {}, openverify.Unknown, nil},
	"only a score":               {func(g *graph) { g.judge("a", provider.Score(1)) }, openverify.NoVerdict, nil},
	"not applicable":             {func(g *graph) { g.judge("a", pass); g.judge("b", provider.NotApplicable()) }, openverify.NotApplicable, nil},
	"only a control":             {func(g *graph) { g.decide("c", vcp.StopSuccess) }, openverify.Unknown, nil},
	"sampled out":                {func(g *graph) { g.Sample(0); g.judge("a", pass) }, openverify.Skip, nil},
	"a failure without evidence": {func(g *graph) { g.judge("a", provider.Fail()) }, openverify.Fail, []string{"a"}},

	"an edge does not hide a failure":  {func(g *graph) { g.judge("b", pass).After(g.judge("a", fail)) }, openverify.Fail, []string{"a"}},
	"an edge does not hide an unknown": {func(g *graph) { g.judge("b", pass).After(g.judge("a", unknown)) }, openverify.Unknown, nil},
	"passes, then STOP_FAILURE":        {func(g *graph) { g.decide("c", vcp.StopFailure).After(g.judge("a", pass)) }, openverify.Unknown, nil},
	"passes, then RETRY":               {func(g *graph) { g.decide("c", vcp.Retry).After(g.judge("a", pass)) }, openverify.Unknown, nil},
	"passes, then DEFER":               {func(g *graph) { g.decide("c", vcp.Defer).After(g.judge("a", pass)) }, openverify.Unknown, nil},
	"passes, then STOP_SUCCESS":        {func(g *graph) { g.decide("c", vcp.StopSuccess).After(g.judge("a", pass)) }, openverify.Pass, nil},
	"STOP_SUCCESS does not pass what it skips": {func(g *graph) {
		g.judge("a", pass)
		g.decide("c", vcp.StopSuccess)
		g.judge("b", pass)
	}, openverify.Skip, nil},
	"a failure, a gate, and a node that is skipped": {func(g *graph) {
		gate := g.Control("gate", "openverify.gate").Bind("checked", g.judge("a", fail).Result())
		g.judge("b", pass).After(gate)
	}, openverify.Fail, []string{"a"}},

	"a reducer absorbs a failure": {func(g *graph) { g.Reduce("any", "ANY", g.judge("a", fail), g.judge("b", pass)) }, openverify.Pass, nil},
	"findings skip what was outvoted": {func(g *graph) {
		g.Reduce("all", "ALL", g.Reduce("any", "ANY", g.judge("a", fail), g.judge("b", pass)), g.judge("c", fail))
	}, openverify.Fail, []string{"c"}},
	"nothing absorbs an error": {func(g *graph) {
		g.Reduce("any", "ANY", g.broken("a"), g.judge("b", pass)).Ignore("ERROR")
	}, openverify.Error, nil},
	"a guard absorbs": {func(g *graph) {
		g.judge("b", pass).When(g.judge("a", unknown).Result(), "/determination", "UNKNOWN")
	}, openverify.Pass, nil},
	"a reader that is skipped absorbs nothing": {func(g *graph) {
		g.judge("b", pass).When(g.judge("a", fail).Result(), "/verdict", "PASS")
	}, openverify.Fail, []string{"a"}},
	"absorbing goes through a derive node": {func(g *graph) {
		d := g.Derive("d", giving(g, map[string]int{"n": 1})).Bind("in", g.judge("a", fail).Result())
		g.judge("b", pass).Bind("n", d.Output("n", "integer"))
	}, openverify.Pass, nil},
	"a derive node alone absorbs nothing": {func(g *graph) {
		g.judge("b", pass).After(g.Derive("d", giving(g, struct{}{})).Bind("in", g.judge("a", fail).Result()))
	}, openverify.Fail, []string{"a"}},
}

func TestStatus(t *testing.T) {
	for name, c := range statusCases {
		t.Run(name, func(t *testing.T) {
			g := newGraph(t)
			c.build(g)
			run := g.run(t.Context())
			var findings []string
			for _, f := range run.Findings() {
				findings = append(findings, f.NodeID)
			}
			if run.Status() != c.want || !slices.Equal(findings, c.findings) {
				t.Errorf("got %s with findings from %v: %s", run.Status(), findings, story(run))
			}
			if stated := extensionOf(run).Get("status").Text(); stated != string(c.want) {
				t.Errorf("the record states %s", stated)
			}
		})
	}
}

func TestVerifyBeforeActsOnlyOnAPass(t *testing.T) {
	errAction := errors.New("the action ran")
	for name, c := range statusCases {
		g := newGraph(t)
		c.build(g)
		run, err := must(g.compile()).VerifyBefore(t.Context(), openverify.Request{}, func(context.Context) error { return errAction })
		want := vcp.CodeGateRejected
		if c.want == openverify.Pass {
			want = errAction.Error()
		}
		if run == nil || codeOf(err) != want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestVerifyBeforeDoesNotActAfterARefusalOrACancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	g := newGraph(t)
	g.judge("a", pass)
	g.options.Observer = func(e openverify.Event) {
		if e.Kind == openverify.RunFinished {
			cancel()
		}
	}
	plan, act := must(g.compile()), func(context.Context) error { return errors.New("the action ran") }
	if _, err := plan.VerifyBefore(ctx, withText("undeclared"), act); codeOf(err) != vcp.CodeRunInput {
		t.Errorf("got %v", err)
	}
	if run, err := plan.VerifyBefore(ctx, openverify.Request{}, act); !errors.Is(err, context.Canceled) || run.Status() != openverify.Pass {
		t.Errorf("got %v", err)
	}
}
