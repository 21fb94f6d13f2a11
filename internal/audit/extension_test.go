package audit_test

import (
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

const emptyInputs = `"inputs-sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"` // of "{}"

func TestExtension(t *testing.T) {
	const (
		data  = "/extensions/0/data"
		usage = `{"money": {"kind": "EXACT", "unit": "EUR", "value": 2}}`
	)
	record := ours(cancelled(t), "CANCELLED")
	for _, c := range []struct{ field, to, wantAt string }{
		{"/subject_key", emptyInputs, ""},
		{"/subject_key", `"inputs-sha256:00"`, "/subject_key"},
		{"/subject_key", `7`, "/subject_key"},
		{"/plan_digest", `"sha256:00"`, "/plan_digest"},
		{"/supersedes", `"run 0"`, ""},
		{"/supersedes", `7`, "/supersedes"},
		{"/causes", `{"a": "why"}`, ""},
		{"/causes", `{"a": 7}`, "/causes/a"},
		{"/causes", `{"z": "why"}`, "/causes/z"},
		{"/discarded", `{"b": ` + usage + `}`, ""},
		{"/discarded", `{"a": ` + usage + `}`, "/discarded/a"},
		{"/discarded", `{"b": {"money": 2}}`, "/discarded/b/money"},
	} {
		var want []string
		if c.wantAt != "" {
			want = append(want, "EXTENSION "+data+c.wantAt)
		}
		wantFindings(t, set(record, data+c.field, parse(c.to)), want...)
	}
	wantFindings(t, set(record, data, parse("null")), "EXTENSION "+data)
	wantFindings(t, set(record, "/extensions/1", record.At("/extensions/0")), "EXTENSION /extensions/1")
}

func TestSubjectKeyLeavesOutWhatTheHostSet(t *testing.T) {
	keyed := func(input string) value {
		record := withRunInput(t, story(t), input, parse("1"))
		return set(ours(record, "UNKNOWN"), "/extensions/0/data/subject_key", parse(emptyInputs))
	}
	wantFindings(t, keyed("openverify:history"))
	wantFindings(t, keyed("openverify:other"))
	wantFindings(t, keyed("openverify"), "EXTENSION /extensions/0/data/subject_key")
	wantFindings(t, keyed("my openverify:history"), "EXTENSION /extensions/0/data/subject_key")
}

func TestWhatIsUnknownIsNotChecked(t *testing.T) {
	lying := ours(story(t, check("a", fail)), "PASS")
	for name, record := range map[string]value{
		"unknown version": set(lying, "/extensions/0/version", text("2")),
		"no extension":    lying.With("extensions", absent),
	} {
		report := wantFindings(t, record)
		if report.Status != "FAIL" || mentions(report.Checked, "status") || !mentions(report.NotChecked, "status") {
			t.Errorf("%s: %+v", name, report)
		}
	}
	report := wantFindings(t, set(ours(story(t), "UNKNOWN"), "/extensions/0/data/novelty", parse("1")))
	if !mentions(report.NotChecked, "novelty") {
		t.Errorf("not checked: %q", report.NotChecked)
	}
}

func TestSequentialOrder(t *testing.T) {
	// Node b comes before c, although c was ready first.
	record := story(t, check("a", pass), check("b", pass, "a"), check("c", pass))
	wantFindings(t, ours(record, "PASS"))

	nodes := record.Get("nodes")
	inWaves := record.With("nodes", jsonvalue.Array(nodes.Index(0), nodes.Index(2), nodes.Index(1)))
	wantFindings(t, inWaves)
	wantFindings(t, ours(inWaves, "PASS"), "ORDER /nodes/1")
}
