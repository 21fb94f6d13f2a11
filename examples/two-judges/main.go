// Two-judges shows UNKNOWN being routed to a reviewer, and never taken for a pass.
//
// Two judges read a refund request. When they agree, that settles it. When they
// differ, or one cannot tell, the panel is UNKNOWN and a reviewer is asked. The
// judges and the reviewer are stand-ins made of simple rules; in real use they
// would be models and a person.
//
//	go run ./examples/two-judges "It arrived broken, and I lost the receipt."
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

type request struct {
	Text string `json:"text"`
}

type cues struct {
	For     string `json:"for"`
	Against string `json:"against"`
}

func judge(_ context.Context, r request, c cues) (vcp.Result, error) {
	switch text := strings.ToLower(r.Text); {
	case strings.Contains(text, c.Against):
		return provider.Fail(fmt.Sprintf("it says %q", c.Against)), nil
	case strings.Contains(text, c.For):
		return provider.Pass(), nil
	}
	return provider.Unknown("it says nothing either way"), nil
}

type pair struct {
	Fault vcp.Result `json:"fault"`
	Proof vcp.Result `json:"proof"`
}

func agree(_ context.Context, p pair, _ provider.NoConfig) (vcp.Result, error) {
	switch {
	case p.Fault.Verdict == vcp.Pass && p.Proof.Verdict == vcp.Pass:
		return provider.Pass(), nil
	case p.Fault.Verdict == vcp.Fail && p.Proof.Verdict == vcp.Fail:
		return provider.Fail("both judges are against it"), nil
	}
	return provider.Unknown("the judges do not agree"), nil
}

type checked struct {
	Panel vcp.Result `json:"panel"`
}

func route(_ context.Context, c checked, _ provider.NoConfig) (vcp.Decision, error) {
	if c.Panel.Determination == vcp.Unknown {
		return vcp.Decision{Kind: vcp.Route, Destination: "reviewer"}, nil
	}
	return vcp.Decision{Kind: vcp.Route, Destination: "outcome"}, nil
}

type answers struct {
	Panel    vcp.Result `json:"panel"`
	Reviewer vcp.Result `json:"reviewer"`
}

// lastWord gives the reviewer's answer if there was one, UNKNOWN included.
func lastWord(_ context.Context, a answers, _ provider.NoConfig) (vcp.Result, error) {
	if a.Reviewer.Disposition == vcp.Executed {
		return a.Reviewer, nil
	}
	return a.Panel, nil
}

func compile() (*openverify.Plan, error) {
	b := openverify.NewBuilder("refund")
	b.Describe("The request deserves a refund")
	text := b.Input("text", "string")
	standIn := func(id, cueFor, cueAgainst string) *openverify.NodeBuilder {
		return b.Evaluate(id, "com.example.judge").Bind("text", text).Set("for", cueFor).Set("against", cueAgainst)
	}
	panel := b.Aggregate("panel", "com.example.agree",
		standIn("fault", "broken", "changed my mind"),
		standIn("proof", "photo", "lost the receipt"))
	router := b.Control("router", "com.example.route").Bind("panel", panel.Result())
	reviewer := standIn("reviewer", "arrived", "dropped it").After(router)
	b.Aggregate("outcome", "com.example.last_word", panel, reviewer).After(router)

	definition, err := b.Build()
	if err != nil {
		return nil, err
	}
	runtime, err := openverify.New(openverify.Options{Providers: []provider.Provider{
		provider.New("com.example.judge", judge),
		provider.New("com.example.agree", agree),
		provider.New("com.example.route", route),
		provider.New("com.example.last_word", lastWord),
	}})
	if err != nil {
		return nil, err
	}
	return runtime.Compile(definition)
}

func check(text string) openverify.Status {
	plan, err := compile()
	if err != nil {
		log.Fatal(err)
	}
	run, err := plan.Run(context.Background(), openverify.Request{Inputs: request{text}})
	if err != nil {
		log.Fatal(err)
	}
	for _, id := range []string{"fault", "proof", "panel", "reviewer"} {
		node, _ := run.Node(id)
		fmt.Printf("%s %s, ", id, node.Status)
	}
	fmt.Println("so", run.Status())
	return run.Status()
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: two-judges TEXT")
	}
	if check(os.Args[1]) != openverify.Pass {
		os.Exit(1)
	}
}
