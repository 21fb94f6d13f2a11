package audit_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
	"pgregory.net/rapid"
)

// The tests here audit records that the product writes, using it as a black box.

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRuntime offers com.example.say, whose outputs are its config. The observer may be nil.
func newRuntime(t rapid.TB, observer func(openverify.Event)) *openverify.Runtime {
	say := provider.New("com.example.say", func(_ context.Context, _, outputs value) (provider.Response, error) {
		return provider.Response{Outputs: outputs}, nil
	})
	runtime, err := openverify.New(openverify.Options{Providers: []provider.Provider{say}, Observer: observer})
	must(t, err)
	return runtime
}

// soundRecord runs a definition, and demands that the audit agrees with the run.
func soundRecord(ctx context.Context, t rapid.TB, runtime *openverify.Runtime, definition vcp.Definition, request openverify.Request) value {
	t.Helper()
	plan, err := runtime.Compile(definition)
	must(t, err)
	done, err := plan.Run(ctx, request)
	must(t, err)
	data, err := done.AppendRecord(nil)
	must(t, err)
	record := parse(string(data))
	report := run(t, record)
	if len(report.Findings) > 0 || report.Status != string(done.Status()) {
		t.Errorf("the run is %s, and the audit gives %s with %+v", done.Status(), report.Status, report.Findings)
	}
	return record
}

func checksRecord(ctx context.Context, t rapid.TB, runtime *openverify.Runtime, file string) value {
	t.Helper()
	definition, err := runtime.ParseChecks("test.verify.yaml", []byte(file))
	must(t, err)
	return soundRecord(ctx, t, runtime, definition, openverify.Request{Inputs: parse(`{"data": {"line": "$x", "list": [1, 2]}}`)})
}

// groupRecord runs a group as [grouping] describes it.
func groupRecord(t rapid.TB, config value, members []value) value {
	t.Helper()
	b := openverify.NewBuilder("test")
	first := b.Evaluate("first", "com.example.say").Set("result", fail)
	var nodes []*openverify.NodeBuilder
	for i, member := range members {
		n := b.Evaluate(fmt.Sprint("m", i), "com.example.say")
		if nodes = append(nodes, n); member.IsZero() {
			n.When(first.Result(), "/verdict", "PASS")
		} else {
			n.Set("result", member)
		}
	}
	group := b.Aggregate("group", combineID, nodes...).
		Bind("yes", b.Constant(true)).Bind("no", b.Constant(false)).Bind("zero", b.Constant(0)).
		BindOptional("none", b.OptionalInput("none", "boolean", nil), nil)
	for key, v := range config.Members() {
		group.Set(key, v)
	}
	definition, err := b.Build()
	must(t, err)
	return soundRecord(context.Background(), t, newRuntime(t, nil), definition, openverify.Request{})
}

func TestProductAnswersTheStatedGroups(t *testing.T) {
	for _, c := range groupCases {
		t.Run(c.config+" over "+c.members, func(t *testing.T) {
			groupRecord(t, parse("{"+c.config+"}"), results(c.members))
		})
	}
}

func oneOf(t *rapid.T, label string, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// rarely is true about one time in five. Rapid favours the ends of a range.
func rarely(t *rapid.T, label string) bool { return rapid.IntRange(0, 3).Draw(t, label) == 2 }

func TestOddConfigsAuditClean(t *testing.T) {
	options := []struct {
		key, rule string // the rule that it is for, if only one
		values    []string
	}{
		{"advisory", "", []string{`[]`, `["m0"]`, `["m1"]`, `["m0", "m0"]`, `["m0", "m1"]`, `["no"]`, `[0]`, `"m0"`}},
		{"when", "", []string{`{}`, `{"m0": ["no"]}`, `{"m1": ["no", "no"]}`, `{"m0": ["none", "zero"]}`, `{"m0": ["missing"]}`, `{"m0": ["subject"]}`,
			`{"m0": ["m1"]}`, `{"m0": null}`, `{"no": []}`, `[]`}},
		{"at_least", "vote", []string{`1`, `2`, `3.0`, `9`, `1e30`, `100000000000000000000`, `0`, `-1`, `0.5`, `null`}},
		{"threshold", "score", []string{`0`, `-0.0`, `5e-324`, `0.3`, `0.4`, `0.5`, `0.3333333333333333`, `1`, `1.0000000000000002`, `true`}},
		{"weights", "score", []string{`{}`, `{"m0": 0.1}`, `{"m0": 0.7, "m1": 0.3}`, `{"m0": 1e308, "m1": 1e-308}`,
			`{"m0": 9007199254740992, "m1": 9007199254740993}`, `{"m0": -1}`, `{"m0": "1"}`}},
		{"message", "", []string{`"m"`, `" "`, `""`, `7`}},
	}
	testenv.Property(t, 600, func(t *rapid.T) {
		rule := oneOf(t, "rule", "score", "all", "vote", "any", "not")
		config := parsef(`{"rule": %q}`, rule)
		for _, o := range options {
			if rarely(t, o.key) && (o.rule == "" || rarely(t, "misplaced")) != (o.rule == rule) || o.rule == rule && !rarely(t, "left out") {
				config = config.With(o.key, parse(oneOf(t, o.key, o.values...)))
			}
		}
		var members []value
		for range rapid.IntRange(1, 4).Draw(t, "members") {
			members = append(members, results(oneOf(t, "member", "P", "F", "N", "U", "S", "V", "E", "0.1", "P0.7", "F1"))...)
		}
		t.Logf("%v", config)
		groupRecord(t, config, members)
	})
}

// checksWriter draws a checks file, in JSON.
type checksWriter struct {
	t    *rapid.T
	done []string // the ids of the checks so far, which a later one may need
}

func (w *checksWriter) list(depth int, scored bool) value {
	var checks []value
	for range rapid.IntRange(1, 3).Draw(w.t, "checks") {
		c := w.check(depth)
		if scored && !c.Has("severity") && rapid.Bool().Draw(w.t, "weighted") {
			c = c.With("weight", parse(oneOf(w.t, "weight", "0.1", "0.3", "2", "1e-9")))
		}
		checks = append(checks, c)
	}
	return jsonvalue.Array(checks...)
}

func (w *checksWriter) check(depth int) value {
	t, earlier := w.t, slices.Clone(w.done)
	var c value
	if depth > 0 && rapid.Bool().Draw(t, "group") {
		c = w.group(depth - 1)
	} else {
		c = w.leaf()
	}
	if rarely(t, "conditional") {
		c = c.With("when", text(oneOf(t, "when", "false", "true", "false", "data.missing == 1", "true")))
	}
	if len(earlier) > 0 && rarely(t, "dependent") {
		c = c.With("needs", jsonvalue.Strings(oneOf(t, "needs", earlier...)))
	}
	if rarely(t, "warning") {
		c = c.With("severity", text("warning"))
	}
	id := fmt.Sprint("c", len(w.done))
	w.done = append(w.done, id)
	return c.With("id", text(id))
}

func (w *checksWriter) group(depth int) value {
	rule := oneOf(w.t, "rule", "all", "score", "vote", "any", "not")
	if rule == "not" {
		return parsef(`{"not": %s}`, w.check(depth).With("severity", absent))
	}
	members := w.list(depth, rule == "score")
	if rule != "all" {
		members = set(members, "/0/severity", absent) // only an all may hold nothing but warnings
	}
	c := parsef(`{%q: %s}`, rule, members)
	switch {
	case rule == "score":
		c = c.With("threshold", parse(oneOf(w.t, "threshold", "0.5", "0.4", "0.7", "0", "1")))
	case rule == "vote" && rapid.Bool().Draw(w.t, "counted"):
		c = c.With("at_least", jsonvalue.Int(int64(rapid.IntRange(1, members.Len()).Draw(w.t, "at_least"))))
	}
	if rarely(w.t, "worded") {
		c = c.With("message", text("m"))
	}
	return c
}

func (w *checksWriter) leaf() value {
	switch kind := oneOf(w.t, "leaf", "true", "false", "said", "unknown", "said", "true", "error", "false"); kind {
	case "unknown":
		return parse(`{"shell": {"allow": ["ls"]}, "in": "data.line"}`)
	case "error":
		return parse(`{"contains": "a", "in": "data.missing"}`)
	case "said":
		return parsef(`{"uses": "com.example.say@1", "config": {"result": %s}}`, results(oneOf(w.t, "said", "0.1", "0.7", "V", "N", "P0.2", "F0.9"))[0])
	default:
		return parsef(`{"expr": %q}`, kind)
	}
}

func TestChecksFiles(t *testing.T) {
	seen := map[string]int{}
	testenv.Property(t, 200, func(t *rapid.T) {
		w := checksWriter{t: t}
		file := fmt.Sprintf(`{"inputs": {"data": "object"}, "checks": %s}`, w.list(3, false))
		t.Logf("%s", file)

		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		patience := -1 // the events until the run is cancelled
		if rarely(t, "cancelled") {
			patience = rapid.IntRange(1, 12).Draw(t, "patience")
		}
		record := checksRecord(ctx, t, newRuntime(t, func(openverify.Event) {
			if patience--; patience == 0 {
				cancel()
			}
		}), file)
		seen[record.At("/extensions/0/data/status").Text()]++
	})
	t.Log(seen)
	for _, status := range []string{"PASS", "FAIL", "ERROR", "UNKNOWN", "NOT_APPLICABLE", "CANCELLED"} {
		if seen[status] == 0 {
			t.Errorf("no run was %s", status)
		}
	}
}

// forge gives a node another Result, in every copy.
func forge(record value, id string, to value) value {
	record = set(record, jsonvalue.Pointer("final_results", id), to)
	for i, n := range record.Get("nodes").Items() {
		var copies []string
		if n.Get("node_id").Text() == id {
			copies = append(copies, "/result", "/observation/outputs/result")
		}
		if n.Get("upstream_results").Has(id) {
			copies = append(copies, jsonvalue.Pointer("upstream_results", id))
		}
		for port, resolution := range n.Get("input_resolutions").Members() {
			if resolution.At("/source/node_id").Text() == id {
				copies = append(copies, jsonvalue.Pointer("input_resolutions", port, "value"), jsonvalue.Pointer("input_values", port))
			}
		}
		for _, pointer := range copies {
			record = set(record, fmt.Sprint("/nodes/", i, pointer), to)
		}
	}
	return record
}

func TestForgedPassIsFoundAtAnyGroup(t *testing.T) {
	honest := checksRecord(t.Context(), t, newRuntime(t, nil), `
inputs: {data: object}
checks:
  - id: outer
    any:
      - id: inner
        vote:
          - {id: leaf, expr: 'false'}
`)
	// The forger starts at the root and works inward, so only the last lie shows.
	record := set(honest, "/extensions/0/data/status", text("PASS"))
	for i, id := range slices.Backward([]string{"leaf", "inner", "outer", "checks"}) {
		record = forge(record, id, pass)
		if err := validate(record); err != nil {
			t.Fatalf("the forgery of %s is not consistent: %v", id, err)
		}
		if id != "leaf" {
			wantFindings(t, record, fmt.Sprintf("COMPUTATION /nodes/%d/observation/outputs/result/verdict", i))
		} else if report := wantFindings(t, record); !mentions(report.NotChecked, ".expr") {
			t.Errorf("a check's own answer is taken on trust, but not checked is %q", report.NotChecked)
		}
	}
}

func TestLoopIsTakenOnTrust(t *testing.T) {
	record := checksRecord(t.Context(), t, newRuntime(t, nil), `{inputs: {data: object}, checks: [{for_each: data.list, checks: [{expr: item < 2}]}]}`)
	if report := run(t, record); report.Status != "FAIL" || !mentions(report.NotChecked, "inside each for_each") {
		t.Errorf("%+v", report)
	}
}

func TestProductSamplesAsStated(t *testing.T) {
	runtime, seen := newRuntime(t, nil), map[string]int{}
	for i := range 60 {
		id := fmt.Sprint("opportunity ", i)
		history := parsef(`{"opportunity_id": %q, "seconds_unchecked": %s}`, id, []string{"null", "0", "59.5", "60"}[i%4])
		b := openverify.NewBuilder("test")
		b.Policy("ADMISSION", "io.github.openverify.sample").Set("probability", 0.4).Set("max_staleness", 60).Bind("history", b.Constant(history))
		definition, err := b.Build()
		must(t, err)
		seen[soundRecord(t.Context(), t, runtime, definition, openverify.Request{OpportunityID: id}).At("/admission/outcome").Text()]++
	}
	if seen["RUN"] <= 30 || seen["SKIP"] == 0 {
		t.Errorf("the bucket never decided both ways: %v", seen)
	}
}
