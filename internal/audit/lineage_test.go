package audit_test

import (
	"fmt"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

// One fault makes one finding, and does not hide the next.
func TestEveryFindingIsListedOnce(t *testing.T) {
	good := ours(story(t, check("a", fail), check("b", pass, "a"), check("c", pass, "b")), "PASS")
	faults := []struct{ pointer, to string }{
		{"/subject/id", `"other"`},
		{"/nodes/0/result/verdict", `"PASS"`},
		{"/final_results/b/verdict", `"FAIL"`},
		{"/nodes/2/kind", `"AGGREGATE"`},
		{"/nodes/2/finished_at", `"2026-01-01T00:00:01Z"`},
		{"/nodes/2/input_values/b/verdict", `"FAIL"`},
		{"/nodes/1/upstream_results/a/verdict", `"PASS"`},
	}
	record, all := good, []string{}
	for _, f := range faults {
		wantFindings(t, set(good, f.pointer, parse(f.to)), "LINEAGE "+f.pointer)
		record, all = set(record, f.pointer, parse(f.to)), append(all, "LINEAGE "+f.pointer)
	}
	wantFindings(t, record, all...)

	wantFindings(t, set(good, "/nodes/0/observation/outputs/result", pass), "LINEAGE /nodes/0/result/verdict")
	wantFindings(t, set(good, "/nodes/0", absent), "LINEAGE /nodes")
	wantFindings(t, set(good, "/nodes/3", good.At("/nodes/0")), "LINEAGE /nodes/3/node_id")
	nodes := good.Get("nodes")
	wantFindings(t, good.With("nodes", jsonvalue.Array(nodes.Index(1), nodes.Index(0), nodes.Index(2))), "LINEAGE /nodes/0", "ORDER /nodes/0")
}

func TestNormalFormsAreEqual(t *testing.T) {
	record := story(t, check("a", withEvidence(fail, "m")))
	record = set(record, "/final_results/a", record.At("/final_results/a").With("usage", absent).With("score", jsonvalue.Null()))
	record = set(record, "/nodes/0/result/evidence/0/id", jsonvalue.Null())
	record = set(record, "/nodes/0/reason", jsonvalue.Null())
	wantFindings(t, set(record, "/subject/schema_id", jsonvalue.Null()))
}

func routeTo(id, destination string, after ...string) step {
	return step{id: id, kind: "CONTROL", after: after, gives: decision("ROUTE").With("destination", text(destination))}
}

func excluded(id string, after ...string) step {
	return step{id: id, kind: "EVALUATE", after: after, skips: "ROUTE_EXCLUDED"}
}

func following(id string, after ...string) step {
	return step{id: id, kind: "EVALUATE", after: after, gives: pass}
}

func TestRoute(t *testing.T) {
	record := story(t,
		routeTo("route", "left"), excluded("right", "route"), following("left", "route"), excluded("beyond", "right"),
		following("join", "left", "right"), following("sibling", "route", "left"), check("apart", pass))
	wantFindings(t, record)

	for _, pointer := range []string{"/nodes/0/decision", "/nodes/0/observation/outputs/decision"} {
		record = set(record, pointer+"/destination", text("right"))
	}
	wantFindings(t, record, "LINEAGE /nodes/1/state", "LINEAGE /nodes/2/state", "LINEAGE /nodes/3/state", "LINEAGE /nodes/5/state")
}

func TestRefusedOutputs(t *testing.T) {
	const schema = "at /: Value violates declared schema"
	good := story(t, check("a", pass))
	good = set(good, "/definition/judgment_schema", parse(`{"type": "string"}`))
	good = refingerprint(t, set(good, "/definition/graph/nodes/0/outputs/0/schema", parse(`{"not": {"required": ["score"]}}`)))
	for _, c := range []struct{ field, to, code, message string }{
		{"/evidence/0", `{}`, "EVIDENCE_EMPTY", "at /: Evidence needs a meaningful component"},
		{"/outputs/extra", `1`, "OUTPUT_MISSING", "at /: Produced outputs must exactly match declarations"},
		{"/outputs/result/score", `1`, "OUTPUT_INVALID", schema},
		{"/outputs/result/protocol", `"v2"`, "PROTOCOL_VERSION", "at /protocol: Unsupported protocol marker"},
		{"/outputs/result/disposition", `7`, "PROTOCOL_STRUCTURE", "at /disposition: Wire object violates schema"},
		{"/outputs/result/extensions", `[{"namespace": "a:b", "version": "1", "required": true, "data": 1}]`, "EXTENSION_UNSUPPORTED", "at /: Required extension is unsupported"},
		{"/outputs/result/usage/x", `{"unit": "s", "kind": "EXACT"}`, "RESOURCE_MEASUREMENT", "at /: Invalid kind-dependent measurement fields"},
		{"/outputs/result/determination", `"UNKNOWN"`, "RESULT_STATE", "at /: Impossible Result axis combination"},
		{"/outputs/result", unknown.With("judgment", jsonvalue.Null()).String(), "RESULT_STATE", "at /: Only KNOWN applicable Results can emit a judgment, including null"},
		{"/outputs/result/usage/x", `{"unit": "s", "kind": "UNKNOWN"}`, "OUTPUT_INVALID", "at /: Result usage contradicts execution observation"},
		{"/outputs/result", `{"protocol": "draft", "disposition": "SKIPPED"}`, "OUTPUT_INVALID", "at /: Invoked evaluator must emit an executed Result"},
		{"/outputs/result/judgment", `null`, "JUDGMENT_INVALID", schema},
	} {
		accepted := set(good, "/nodes/0/observation"+c.field, parse(c.to))
		if !hasCode(run(t, accepted), "LINEAGE") {
			t.Errorf("%s as %s was accepted", c.field, c.to)
		}
		refusal := broken.With("output", parsef(`{"code": %q, "message": %q}`, c.code, c.code+" "+c.message))
		node := accepted.At("/nodes/0").With("state", text("ERROR")).With("reason", text(c.code)).With("result", refusal)
		wantFindings(t, set(set(accepted, "/nodes/0", node), "/final_results/a", refusal))
	}
}

func TestStatusOfAnInputWhoseProducerFailed(t *testing.T) {
	const (
		mismatch = "Produced outputs must exactly match declarations"
		empty    = "Evidence needs a meaningful component"
	)
	observed := func(fields string) value { return parsef(`{"usage": {}, %s}`, fields) }
	for _, c := range []struct {
		name                  string
		observation           value
		reason, message, want string
	}{
		{"a crash", absent, "EXECUTOR_ERROR", "m", "PRODUCER_ERROR"},
		{"an error with outputs", observed(`"outputs": {"value": 1}, "evidence": [], "error": {"code": "X", "message": "m"}`), "X", "m", "PRODUCER_ERROR"},
		{"an error named OUTPUT_MISSING", observed(`"outputs": {}, "evidence": [], "error": {"code": "OUTPUT_MISSING", "message": "m"}`), "OUTPUT_MISSING", "m", "OUTPUT_MISSING"},
		{"left out", observed(`"outputs": {}, "evidence": []`), "OUTPUT_MISSING", mismatch, "OUTPUT_MISSING"},
		{"left out, and refused for another reason", observed(`"outputs": {}, "evidence": [{}]`), "EVIDENCE_EMPTY", empty, "PRODUCER_ERROR"},
		{"good, but refused with the rest", observed(`"outputs": {"value": 1, "extra": 2}, "evidence": []`), "OUTPUT_MISSING", mismatch, "INVALID"},
	} {
		record := story(t, step{id: "d", kind: "DERIVE", gives: parse("1")}, check("e", pass, "d"))
		failure := broken.With("output", parsef(`{"code": %[1]q, "message": "%[1]s at /: %[2]s"}`, c.reason, c.message))
		record = set(record, "/nodes/0", record.At("/nodes/0").With("state", text("ERROR")).With("reason", text(c.reason)).
			With("observation", c.observation).With("information", parse("{}")).With("result", failure))
		record = set(set(record, "/final_results/d", failure), "/nodes/1/upstream_results/d", failure)
		record = set(set(record, "/nodes/1/input_values/d", absent), "/nodes/1/input_resolutions/d/value", absent)
		for _, status := range []string{"ABSENT", "PRODUCER_NOT_EXECUTED", "PRODUCER_ERROR", "OUTPUT_MISSING", "INVALID"} {
			const pointer = "/nodes/1/input_resolutions/d/status"
			var want []string
			if status != c.want {
				want = append(want, "LINEAGE "+pointer)
			}
			claim := set(record, pointer, text(status))
			agreeWithValidator(t, c.name+" as "+status, claim, wantFindings(t, claim, want...))
		}
	}
}

// routes is a chain of forks that join again, of about that many nodes.
func routes(t testing.TB, nodes int) value {
	var steps []step
	var ends []string
	for i := range nodes / 3 {
		fork, left, right := fmt.Sprint("fork", i), fmt.Sprint("left", i), fmt.Sprint("right", i)
		steps = append(steps, routeTo(fork, left, ends...), following(left, fork), excluded(right, fork))
		ends = []string{left, right}
	}
	return ours(story(t, steps...), "SKIP")
}

func TestLargeRecord(t *testing.T) {
	wantFindings(t, routes(t, 10_000))
}
