package openverify_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// These tests run on synctest's clock, so they are exact and take no time.

// after registers a capability that answers after a while, or when told to stop.
func after[Output any](g *graph, delay time.Duration, output Output) string {
	return capability(g, func(ctx context.Context, _ jsonvalue.Value) (Output, error) {
		select {
		case <-time.After(delay):
			return output, nil
		case <-ctx.Done():
			return output, ctx.Err()
		}
	})
}

func TestIndependentNodesRunSideBySideUpToTheLimit(t *testing.T) {
	for _, limit := range []int{1, 3, 8} {
		synctest.Test(t, func(t *testing.T) {
			var running, most atomic.Int32
			g := newGraph(t)
			g.options.Concurrency = limit
			for i := range 10 {
				g.Evaluate(fmt.Sprint(i), capability(g, func(context.Context, jsonvalue.Value) (vcp.Result, error) {
					running.Add(1)
					defer running.Add(-1)
					time.Sleep(time.Duration(10-i) * 1009 * time.Millisecond)
					most.Store(max(most.Load(), running.Load()))
					return pass, nil
				}))
			}
			wantStory(t, g.run(t.Context()), "0=PASS 1=PASS 2=PASS 3=PASS 4=PASS 5=PASS 6=PASS 7=PASS 8=PASS 9=PASS")
			if int(most.Load()) != limit {
				t.Errorf("%d ran at once under a limit of %d", most.Load(), limit)
			}
		})
	}
}

func TestADecisionReachesExactlyTheNodesAfterIt(t *testing.T) {
	for kind, stopped := range map[vcp.DecisionKind]string{
		vcp.Continue: "PASS", vcp.StopSuccess: "SKIP/CONTROL_STOP", vcp.StopFailure: "SKIP/CONTROL_STOP",
		vcp.Retry: "SKIP/RETRY_REQUESTED", vcp.Defer: "DEFERRED/CONTROL_DEFER",
	} {
		// However the control and its neighbours race, the meaning is that of concurrency 1.
		for _, controlTakes := range []time.Duration{time.Millisecond, 9 * time.Second} {
			synctest.Test(t, func(t *testing.T) {
				g := newGraph(t)
				slow := g.Evaluate("slow", after(g, time.Second, pass))
				g.judge("before", pass).After(slow)
				g.Control("control", after(g, controlTakes, vcp.Decision{Kind: kind}))
				g.judge("unrelated", pass)
				wantStory(t, g.run(t.Context()), "slow=PASS before=PASS control= unrelated="+stopped)
			})
		}
	}
}

func TestRouteExcludesWhatOnlyTheOtherBranchesReach(t *testing.T) {
	g := newGraph(t)
	route := g.Control("route", giving(g, vcp.Decision{Kind: vcp.Route, Destination: "left"}))
	left, right := g.judge("left", pass).After(route), g.judge("right", pass).After(route)
	g.judge("beyond", pass).After(right)
	g.judge("join", pass).After(left, right)
	g.judge("apart", pass)
	wantStory(t, g.run(t.Context()), "route= left=PASS right=SKIP/ROUTE_EXCLUDED beyond=SKIP/ROUTE_EXCLUDED join=PASS apart=PASS")
}

func TestTimeoutEndsEvenACallThatIgnoresIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		g := newGraph(t)
		g.options.Timeout = time.Second
		g.Evaluate("deaf", capability(g, func(context.Context, jsonvalue.Value) (vcp.Result, error) {
			<-release
			return pass, nil
		}))
		g.Evaluate("late", capability(g, func(context.Context, jsonvalue.Value) (vcp.Result, error) {
			time.Sleep(time.Second + time.Millisecond)
			return pass, nil
		}))
		g.Evaluate("polite", after(g, time.Hour, provider.Response{Usage: vcp.Usage{"money": vcp.Exactly(2, "EUR")}}))
		g.Evaluate("quick", after(g, time.Second-time.Millisecond, pass))

		run := g.run(t.Context())
		wantStory(t, run, "deaf=ERROR/TIMEOUT late=ERROR/TIMEOUT polite=ERROR/TIMEOUT quick=PASS")
		if polite, _ := run.Node("polite"); *polite.Usage["money"].Value != 2 {
			t.Errorf("what was spent before the timeout is lost: %v", polite.Usage)
		}
	})
}

func TestAnInlineCallHasTheTimeoutToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		poll := func(ctx context.Context, _ jsonvalue.Value) (provider.Response, error) {
			for ctx.Err() == nil {
				time.Sleep(time.Second)
			}
			<-ctx.Done()
			return provider.Response{}, ctx.Err()
		}
		g := newGraph(t)
		g.options.Providers = []provider.Provider{{ID: "com.example.p", Version: "1", Capabilities: []provider.Capability{{
			ID: "com.example.poll", Version: "1",
			Prepare: func(jsonvalue.Value) (provider.Operation, error) {
				return provider.Operation{Call: poll, Inline: true}, nil
			},
		}}}}
		g.Evaluate("a", "com.example.poll")
		wantStory(t, g.run(t.Context()), "a=ERROR/TIMEOUT")
	})
}

func TestCancellationReadsAsSequentialAndKeepsTheCostOfWorkSetAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		paid := pass
		paid.Usage = vcp.Usage{"money": vcp.Exactly(0.25, "EUR")}
		var finished []string
		g := newGraph(t)
		g.options.Observer = func(e openverify.Event) {
			if e.Kind == openverify.NodeFinished {
				finished = append(finished, e.Node.ID+"="+string(e.Node.Status))
			}
		}
		g.judge("first", pass)
		slow := g.Evaluate("slow", after(g, 20*time.Second, pass))
		ahead := g.judge("ahead", paid)
		g.Reduce("all", "ALL", slow, ahead)

		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errors.New("the user left"))
		defer cancel()
		run := g.run(ctx)
		wantStory(t, run, "first=PASS slow=CANCELLED/CANCELLATION ahead=CANCELLED/CANCELLATION all=CANCELLED/CANCELLATION")
		if got := *must(run.Record()).Cancellation; got != (vcp.CancellationEvent{NodeID: "slow", Phase: "RUNNING", Reason: "the user left"}) {
			t.Errorf("got %+v", got)
		}
		if spent := extensionOf(run).At("/discarded/ahead/money/value"); spent.String() != "0.25" || run.Status() != openverify.Cancelled {
			t.Errorf("got %s, having spent %s", run.Status(), spent)
		}
		if got := fmt.Sprint(finished); got != "[first=PASS slow=CANCELLED ahead=CANCELLED all=CANCELLED]" {
			t.Errorf("the observer saw %s", got)
		}
	})
}

func TestCancellationBeforeTheStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g := newGraph(t)
	g.judge("a", pass)
	run := g.run(ctx)
	wantStory(t, run, "a=CANCELLED/CANCELLATION")
	if phase := must(run.Record()).Cancellation.Phase; phase != "BEFORE_START" {
		t.Errorf("got %s", phase)
	}
}
