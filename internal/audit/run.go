package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/openverify/openverify/jsonvalue"
)

func (a *auditor) checkFingerprint(want string) {
	a.checked("the fingerprint of the definition")
	if a.record.Get("definition_fingerprint").Text() != want {
		a.find(CodeFingerprint, "/definition_fingerprint", "the definition in the record has the fingerprint %s", want)
	}
}

// digest returns the SHA-256 of a value's canonical bytes, in hex.
func digest(v jsonvalue.Value) string {
	sum := sha256.Sum256(v.AppendJSON(nil))
	return hex.EncodeToString(sum[:])
}

// checkRun covers what belongs to the run and not to one node.
func (a *auditor) checkRun() {
	a.expect(CodeLineage, "/subject", normalArtifact(a.record.Get("subject")), a.definition.Get("subject"), "the definition")
	if startOf(a.record).After(finishOf(a.record)) {
		a.find(CodeLineage, "/finished_at", "the run finished before it started")
	}
	a.checkRunInputs()

	if cancellation := a.record.Get("cancellation"); !cancellation.IsZero() {
		if a.admission() != "RUN" {
			a.find(CodeLineage, "/cancellation", "a run that was not admitted cannot be cancelled")
		}
		a.expectNode(CodeLineage, "/cancellation/node_id", cancellation.Get("node_id").Text())
	}
	for _, field := range []string{"provider_bindings", "final_results"} {
		for id := range a.record.Get(field).Members() {
			a.expectNode(CodeLineage, jsonvalue.Pointer(field, id), id)
		}
	}
}

// checkRunInputs also works out the effective inputs.
func (a *auditor) checkRunInputs() {
	supplied := a.record.Get("run_inputs")
	a.runInputs = map[string]jsonvalue.Value{}
	for _, port := range a.definition.Get("run_inputs").Items() {
		name := port.Get("name").Text()
		value, pointer := supplied.Get(name), jsonvalue.Pointer("run_inputs", name)
		switch {
		case value.IsZero() && port.Get("required").Bool():
			a.find(CodeLineage, pointer, "a required run input is missing")
		case value.IsZero():
			value = port.At("/default/value")
		case !a.schemas.accepts(port.Get("schema"), value):
			a.find(CodeLineage, pointer, "the run input does not satisfy its schema")
		}
		a.runInputs[name] = value
	}
	for name := range supplied.Members() {
		if _, declared := a.runInputs[name]; !declared {
			a.find(CodeLineage, jsonvalue.Pointer("run_inputs", name), "the definition declares no such run input")
		}
	}
}

// expectNode returns the node with an id. If there is none, it makes a finding
// and returns nil.
func (a *auditor) expectNode(code, pointer, id string) *node {
	n := a.graph.byID[id]
	if n == nil {
		a.find(code, pointer, "the graph has no node %q", id)
	}
	return n
}

func startOf(record jsonvalue.Value) time.Time  { return instant(record.Get("started_at")) }
func finishOf(record jsonvalue.Value) time.Time { return instant(record.Get("finished_at")) }

// instant reads a time to the microsecond, which is how the protocol's
// validators compare them. Its form was checked with the structure.
func instant(v jsonvalue.Value) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, strings.ToUpper(v.Text()))
	return t.Truncate(time.Microsecond)
}
