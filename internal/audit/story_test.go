package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// step is a node, and what the test says became of it.
type step struct {
	id, kind   string
	capability string   // com.example.check if empty
	config     string   // JSON
	reads      []string // nodes whose output is bound to an optional port, or is a member
	after      []string // nodes with a bare edge to this one
	guard      string   // "NODE POINTER JSON", on an edge from that node

	// Exactly one of these is set.
	gives value  // the Result, the Decision or the information that it returned
	fails string // the code of the error that it reported
	skips string // the reason that it did not start
}

const (
	subject   = `{"id": "s", "type": "t", "locator": null}`
	criterion = `{"id": "c", "description": "d"}`
	moment    = `"started_at": "2026-01-01T00:00:00Z", "finished_at": "2026-01-01T00:00:00Z"`
	always    = `{"strategy": "ALWAYS"}`
)

var mainPort = map[string][2]string{
	"DERIVE": {"value", "INFORMATION"}, "CONTROL": {"decision", "DECISION"},
	"EVALUATE": {"result", "RESULT"}, "AGGREGATE": {"result", "RESULT"},
}

func parsef(format string, args ...any) value { return parse(fmt.Sprintf(format, args...)) }

func result(fields string) value {
	return parsef(`{"protocol": "draft", "evidence": [], "usage": {}, %s}`, fields)
}

func known(fields string) value {
	return result(`"disposition": "EXECUTED", "execution_outcome": "SUCCESS", "applicability": "APPLICABLE", "determination": "KNOWN"` + fields)
}

func decision(kind string) value { return parsef(`{"protocol": "draft", "kind": %q}`, kind) }

var (
	pass          = known(`, "verdict": "PASS"`)
	fail          = known(`, "verdict": "FAIL"`)
	noVerdict     = known(``)
	unknown       = noVerdict.With("determination", text("UNKNOWN"))
	notApplicable = result(`"disposition": "EXECUTED", "execution_outcome": "SUCCESS", "applicability": "NOT_APPLICABLE"`)
	broken        = result(`"disposition": "EXECUTED", "execution_outcome": "ERROR"`)
)

// story writes the record of some steps, with every copy filled in. It decides
// nothing: each outcome is the test's own statement. The validator must accept
// the record, so any finding in it is one that only an audit can make.
func story(t testing.TB, steps ...step) value {
	t.Helper()
	return admittedStory(t, always, "RUN", steps...)
}

func admittedStory(t testing.TB, policy, admission string, steps ...step) value {
	t.Helper()
	w := storyWriter{done: map[string]value{}}
	for _, s := range steps {
		w.add(s)
	}
	definition := parsef(`{"protocol": "draft", "id": "g", "version": "1", "subject": %s, "criterion": %s,
		"judgment_schema": true, "run_inputs": [], "graph": {"nodes": %s, "edges": %s}, "execution_policy": {
		"activation": {"executor_ref": "MANUAL"}, "selection": {"executor_ref": "EXPLICIT"}, "admission": %s}}`,
		subject, criterion, jsonvalue.Array(w.specs...), jsonvalue.Array(w.edges...), policy)
	record := refingerprint(t, parsef(`{"protocol": "draft", "run_id": "r", "opportunity_id": "o", "definition": %[1]s,
		"subject": %[2]s, "initial_context": {}, "run_inputs": {}, "admission": %[3]s, %[4]s, "nodes": %[5]s, "final_results": %[6]s,
		"policy_evaluations": [
			{"role": "ACTIVATION", %[7]s, "outcome": {"outcome": "ACTIVATE", "reason": "r"}},
			{"role": "SELECTION", %[7]s, "outcome": {"subjects": [%[2]s], "reason": "r"}},
			{"role": "ADMISSION", %[7]s, "outcome": %[3]s}]}`,
		definition, subject, parsef(`{"outcome": %q, "reason": "r"}`, admission), moment,
		jsonvalue.Array(w.records...), jsonvalue.Object(w.results...), `"input_values": {}, "input_resolutions": {}`))
	if err := validate(record); err != nil {
		t.Fatalf("the story is not a valid record: %v", err)
	}
	return record
}

func refingerprint(t testing.TB, record value) value {
	t.Helper()
	definition, err := vcp.Parse[vcp.Definition](record.Get("definition").AppendJSON(nil))
	if err != nil {
		t.Fatal(err)
	}
	fingerprint, err := vcp.Fingerprint(definition)
	if err != nil {
		t.Fatal(err)
	}
	return record.With("definition_fingerprint", text(fingerprint))
}

// withRunInput declares an optional run input, and gives it a value unless that is absent.
func withRunInput(t testing.TB, record value, name string, v value) value {
	t.Helper()
	record = set(record, "/definition/run_inputs/0", parsef(`{"name": %q, "schema": true, "required": false, "on_unavailable": "OMIT"}`, name))
	return refingerprint(t, set(record, jsonvalue.Pointer("run_inputs", name), v))
}

// ours adds our extension to a record.
func ours(record value, status string) value {
	return record.With("extensions", parsef(`[{"namespace": "urn:openverify:openverify:run", "version": "1", "required": false,
		"data": {"status": %q, "subject_key": "row 1", "plan_digest": "sha256:%s"}}]`, status, strings.Repeat("0", 64)))
}

type storyWriter struct {
	specs, edges, records []value
	results               []jsonvalue.Member
	done                  map[string]value // node records by id
}

func (w *storyWriter) add(s step) {
	port := mainPort[s.kind]
	if s.capability == "" {
		s.capability = "com.example.check"
	}
	shared := fmt.Sprintf(`"kind": %q, "operation": {"capability_id": %q, "capability_version": "1"}`, s.kind, s.capability)
	spec := parsef(`{"id": %q, %s, "inputs": [], "bindings": {}, "outputs": [{"name": %q, "role": %q, "schema": true}]}`, s.id, shared, port[0], port[1])
	record := parsef(`{"node_id": %q, %s, %s, "usage": {}, "information": {}, "upstream_node_ids": [], "upstream_results": {},
		"input_values": {}, "input_resolutions": {}}`, s.id, shared, moment)
	if s.config != "" {
		spec = spec.With("config", parse(s.config))
	}
	spec, record = w.bind(s, spec, record)
	record = conclude(s, w.connect(s, record))

	w.specs, w.records, w.done[s.id] = append(w.specs, spec), append(w.records, record), record
	w.results = append(w.results, jsonvalue.Pair(s.id, record.Get("result")))
}

func (w *storyWriter) output(id string) (source, v value) {
	record := w.done[id]
	name := mainPort[record.Get("kind").Text()][0]
	if v = record.Get(name); name == "value" {
		v = record.At("/information/value")
	}
	return parsef(`{"kind": "UPSTREAM_OUTPUT", "node_id": %q, "output": %q}`, id, name), v
}

func (w *storyWriter) bind(s step, spec, record value) (value, value) {
	input := func(name string, required bool, source, v value) {
		handler, status := "BLOCK", "AVAILABLE"
		if !required {
			handler = "OMIT"
		}
		if v.IsZero() {
			status = "PRODUCER_NOT_EXECUTED"
		}
		port := parsef(`{"name": %q, "schema": true, "required": %t, "on_unavailable": %q}`, name, required, handler)
		spec = set(set(spec, fmt.Sprint("/inputs/", spec.Get("inputs").Len()), port), "/bindings/"+name, source)
		record = set(record, "/input_resolutions/"+name, parsef(`{"source": %s, "status": %q, "used_default": false}`, source, status).With("value", v))
		record = set(record, "/input_values/"+name, v)
	}
	constant := func(name string, v value) { input(name, true, parsef(`{"kind": "CONSTANT", "value": %s}`, v), v) }
	if s.kind == "EVALUATE" || s.kind == "AGGREGATE" {
		constant("subject", parse(subject))
		constant("criterion", parse(criterion))
	}
	var members []string
	if s.kind == "AGGREGATE" {
		members = slices.DeleteFunc(slices.Clone(s.reads), func(id string) bool { return w.done[id].Get("kind").Text() == "DERIVE" })
		constant("members", jsonvalue.Strings(members...))
		spec = spec.With("aggregate_inputs", jsonvalue.Strings(members...))
	}
	for _, id := range s.reads {
		source, v := w.output(id)
		input(id, slices.Contains(members, id), source, v)
	}
	return spec, record
}

func (w *storyWriter) connect(s step, record value) value {
	var ids []string
	edge := func(from string, guard value) {
		ids = append(ids, from)
		w.edges = append(w.edges, parsef(`{"from_node": %q, "to_node": %q}`, from, s.id).With("guard", guard))
		record = set(record, "/upstream_results/"+from, w.done[from].Get("result"))
	}
	for _, from := range append(s.after, s.reads...) {
		edge(from, absent)
	}
	if words := strings.Fields(s.guard); len(words) > 0 {
		source, _ := w.output(words[0])
		edge(words[0], parsef(`{"source": %s, "pointer": %q, "value": %s}`, source, words[1], words[2]))
	}
	return record.With("upstream_node_ids", jsonvalue.Strings(ids...))
}

func conclude(s step, record value) value {
	observation := parse(`{"outputs": {}, "usage": {}, "evidence": []}`)
	switch {
	case s.skips != "":
		disposition := "SKIPPED"
		if strings.HasSuffix(s.skips, "DEFER") {
			disposition = "DEFERRED"
		}
		return record.With("state", text("NONEXECUTED")).With("reason", text(s.skips)).
			With("result", result(fmt.Sprintf(`"disposition": %q, "output": {"reason": %q}`, disposition, s.skips)))
	case s.fails != "":
		return record.With("state", text("ERROR")).With("reason", text(s.fails)).
			With("observation", observation.With("error", parsef(`{"code": %q, "message": "m"}`, s.fails))).
			With("result", broken.With("output", parsef(`{"code": %[1]q, "message": "%[1]s at /: m"}`, s.fails)))
	}
	port, state := mainPort[s.kind][0], "SUCCESS"
	if s.gives.Equal(broken) {
		state = "ERROR"
	}
	record = record.With("state", text(state)).With("observation", set(observation, "/outputs/"+port, s.gives))
	if s.kind == "DERIVE" {
		return set(record, "/information/value", s.gives)
	}
	return record.With(port, s.gives)
}

func check(id string, gives value, reads ...string) step {
	return step{id: id, kind: "EVALUATE", gives: gives, reads: reads}
}
