// Temperature shows a measurement that is scored as well as judged.
//
// A cold store must stay between 2 and 8 °C. Each sensor's reading gets a
// verdict, and a score that says how far it is from trouble. The run passes if
// every sensor does, and also records the worst score.
//
//	go run ./examples/temperature 4.5 7.4
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"strconv"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

type reading struct {
	Celsius *float64 `json:"celsius"` // null when the sensor did not answer
}

type limits struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// inRange scores 1 in the middle of the range, and 0 at its ends and beyond.
func inRange(_ context.Context, r reading, l limits) (vcp.Result, error) {
	if r.Celsius == nil {
		return provider.Unknown("the sensor did not answer"), nil
	}
	margin := 1 - math.Abs(2**r.Celsius-l.Low-l.High)/(l.High-l.Low)
	result := provider.Pass()
	if margin < 0 {
		result = provider.Fail(fmt.Sprintf("%g °C is outside %g to %g °C", *r.Celsius, l.Low, l.High))
	}
	result.Score, result.Judgment = new(max(margin, 0)), jsonvalue.Float(*r.Celsius)
	return result, nil
}

func compile() (*openverify.Plan, error) {
	b := openverify.NewBuilder("cold-store")
	b.Describe("Every sensor reads between 2 and 8 °C")
	var sensors []*openverify.NodeBuilder
	for _, name := range []string{"door", "back"} {
		sensors = append(sensors, b.Evaluate(name, "com.example.in_range").
			Bind("celsius", b.Input(name, `{"type": ["number", "null"]}`)).Set("low", 2).Set("high", 8))
	}
	// A score is no verdict, so on its own it would keep the run from passing.
	// Here the verdicts are combined last, by a node that has read the score.
	worst := b.Reduce("worst", "MIN_SCORE", sensors...).Ignore("UNKNOWN")
	b.Aggregate("store", "com.example.all_sensors", append(sensors, worst)...)
	definition, err := b.Build()
	if err != nil {
		return nil, err
	}
	runtime, err := openverify.New(openverify.Options{Providers: []provider.Provider{
		provider.New("com.example.in_range", inRange),
		provider.New("com.example.all_sensors", allSensors),
	}})
	if err != nil {
		return nil, err
	}
	return runtime.Compile(definition)
}

type store struct {
	Door  vcp.Result `json:"door"`
	Back  vcp.Result `json:"back"`
	Worst vcp.Result `json:"worst"`
}

// allSensors fails if one sensor does, and passes only if both do.
func allSensors(_ context.Context, s store, _ provider.NoConfig) (result vcp.Result, _ error) {
	switch {
	case s.Door.Verdict == vcp.Fail || s.Back.Verdict == vcp.Fail:
		result = provider.Fail("the store is out of range")
	case s.Door.Verdict == vcp.Pass && s.Back.Verdict == vcp.Pass:
		result = provider.Pass()
	default:
		return provider.Unknown(), nil
	}
	result.Score = s.Worst.Score
	return result, nil
}

// check takes each reading as a number, or as anything else for no answer.
func check(door, back string) openverify.Status {
	plan, err := compile()
	if err != nil {
		log.Fatal(err)
	}
	inputs := map[string]any{"door": nil, "back": nil}
	for name, text := range map[string]string{"door": door, "back": back} {
		if celsius, err := strconv.ParseFloat(text, 64); err == nil {
			inputs[name] = celsius
		}
	}
	run, err := plan.Run(context.Background(), openverify.Request{Inputs: inputs})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("door %s, back %s: %s", door, back, run.Status())
	if store, _ := run.Node("store"); store.Result.Score != nil {
		fmt.Printf(", score %.2f", *store.Result.Score)
	}
	fmt.Println()
	for _, finding := range run.Findings() {
		fmt.Printf("  %s: %s\n", finding.NodeID, finding.Message)
	}
	return run.Status()
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: temperature DOOR BACK, each in °C")
	}
	if check(os.Args[1], os.Args[2]) != openverify.Pass {
		os.Exit(1)
	}
}
