package audit_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/openverify/openverify/internal/testenv"
)

// publicRecords returns the run records of the public cases by id. Their
// fingerprints are made up, so it puts the real one in each that is valid.
func publicRecords(t *testing.T, valid bool) map[string]value {
	records := map[string]value{}
	for _, c := range testenv.Lines(t, testenv.Suite(t, "vcp", "cases.jsonl")) {
		if c.Get("object_type").Text() == "run-record" && c.Get("valid").Bool() == valid {
			records[c.Get("id").Text()] = refingerprint(t, c.Get("document"))
		}
	}
	if len(records) == 0 {
		t.Fatal("the public cases hold no such run record")
	}
	return records
}

func TestPublicValidRecords(t *testing.T) {
	for id, record := range publicRecords(t, true) {
		t.Run(id, func(t *testing.T) { wantFindings(t, record) })
	}
}

func TestPublicInvalidRecords(t *testing.T) {
	for id, record := range publicRecords(t, false) {
		t.Run(id, func(t *testing.T) {
			report := run(t, record)
			if len(report.Findings) == 0 {
				t.Error("no finding")
			}
			agreeWithValidator(t, "the record", record, report)
		})
	}
}

// The public records hold what ours do not, such as custom policies and
// interrupted nodes, so they are altered too.
func TestPublicRecordsAltered(t *testing.T) {
	count := 0
	for id, record := range publicRecords(t, true) {
		t.Run(id, func(t *testing.T) {
			for _, m := range mutations(record) {
				if !m.under("/definition") {
					count++
					agreeWithValidator(t, m.String(), m.apply(record), run(t, m.apply(record)))
				}
			}
		})
	}
	t.Logf("%d altered records", count)
}

func TestRecordsOfTheReference(t *testing.T) {
	reference := testenv.Reference(t, "openverify")
	for _, c := range []struct{ graph, inputs, status string }{
		{"text", `{"text": "Migration and Rollback"}`, "PASS"},
		{"guardrail", `{"action": "delete", "target": "src/a", "allowed_prefixes": ["tmp"]}`, "FAIL"},
		{"document", `{"file": "missing.txt"}`, "ERROR"},
		{filepath.Join("testdata", "branches.json"), `{"text": "TODO {"}`, "ERROR"},
		{filepath.Join("testdata", "sampled.json"), `{"text": "plain"}`, "SKIP"},
	} {
		t.Run(filepath.Base(c.graph), func(t *testing.T) {
			inputs := filepath.Join(t.TempDir(), "inputs.json")
			if err := os.WriteFile(inputs, []byte(c.inputs), 0o600); err != nil {
				t.Fatal(err)
			}
			out, err := exec.Command(reference, "run", c.graph, "--inputs", inputs, "--opportunity-id", "o", "--json").Output()
			if exit, ok := errors.AsType[*exec.ExitError](err); len(out) == 0 && ok {
				t.Fatalf("%v: %s", err, exit.Stderr)
			} else if len(out) == 0 {
				t.Fatal(err)
			}
			if got := wantFindings(t, parse(string(out))).Status; got != c.status {
				t.Errorf("status is %s, want %s", got, c.status)
			}
		})
	}
}
