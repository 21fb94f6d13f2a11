package audit_test

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/audit"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

func TestUnreadable(t *testing.T) {
	for input, code := range map[string]string{
		``:                             vcp.CodeProtocolJSON,
		`{"run_id": 1, "run_id": 2}`:   vcp.CodeProtocolJSON,
		`[]`:                           vcp.CodeProtocolStructure,
		`{}`:                           vcp.CodeProtocolStructure,
		vector:                         vcp.CodeProtocolStructure,
		strings.Repeat("[", 1_000_000): vcp.CodeProtocolStructure,
	} {
		_, err := audit.Record([]byte(input))
		if refusal, ok := errors.AsType[*vcp.Error](err); !ok || refusal.Code != code {
			t.Errorf("%.40s: got %v, want %s", input, err, code)
		}
	}
}

func TestInvalidRecordsGiveFindings(t *testing.T) {
	good := story(t, check("a", pass))
	for _, c := range []struct{ pointer, to string }{
		{"/protocol", `"v2"`},
		{"/nodes/0/state", `"FINE"`},
		{"/definition/judgment_schema", `{"type": 7}`},
	} {
		report := run(t, set(good, c.pointer, parse(c.to)))
		if len(report.Findings) != 1 || report.Findings[0].Code != audit.CodeInvalid || !strings.HasPrefix(report.Findings[0].Pointer, c.pointer) ||
			report.Status != "" || !mentions(report.NotChecked, "everything else") {
			t.Errorf("%s as %s: %+v", c.pointer, c.to, report)
		}
	}

	// An invalid part that leaves the structure good does not end the audit.
	record := set(set(good, "/nodes/0/usage/x", parse(`{"unit": "s", "kind": "EXACT"}`)), "/subject/id", text("other"))
	if report := run(t, record); !hasCode(report, audit.CodeInvalid) || !hasCode(report, audit.CodeLineage) {
		t.Errorf("%+v", report)
	}
}

func TestReportAsJSON(t *testing.T) {
	data, err := json.Marshal(run(t, set(story(t), "/definition/version", text("2"))))
	if err != nil {
		t.Fatal(err)
	}
	report := parse(string(data))
	if report.Get("run_id").Text() != "r" || report.Get("status").Text() != "UNKNOWN" || report.Get("checked").Len() == 0 || report.Get("not_checked").Len() == 0 ||
		report.At("/findings/0/code").Text() != "FINGERPRINT" || report.At("/findings/0/pointer").Text() != "/definition_fingerprint" || !report.At("/findings/0").Has("message") {
		t.Errorf("%s", data)
	}
	if data, _ = json.Marshal(run(t, story(t))); parse(string(data)).Get("findings").Kind() != jsonvalue.KindArray {
		t.Errorf("%s", data)
	}
}

func FuzzRecord(f *testing.F) {
	for _, record := range stored(f) {
		f.Add(record.AppendJSON(nil))
	}
	f.Add(routes(f, 6).AppendJSON(nil))
	f.Add([]byte(`{"run_id": "r", "definition": null}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		report, err := audit.Record(data)
		if err == nil && len(report.Findings) == 0 {
			if err := vcp.ValidateJSON("run-record", data); err != nil {
				t.Errorf("an invalid record is called sound: %v", err)
			}
		}
	})
}

func TestOneDefinitionIsNotTakenForAnother(t *testing.T) {
	// The two are equal JSON, but have different fingerprints.
	record := refingerprint(t, set(story(t), "/definition/judgment_schema", parse(`{"const": 1}`)))
	wantFindings(t, record)
	wantFindings(t, set(record, "/definition/judgment_schema/const", parse("1.0")), "FINGERPRINT /definition_fingerprint")
	wantFindings(t, record)
}

func BenchmarkTypicalRecord(b *testing.B) {
	data := stored(b)["text"].AppendJSON(nil)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := audit.Record(data); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRecord(b *testing.B) {
	for _, nodes := range []int{100, 1_000, 10_000} {
		b.Run(strconv.Itoa(nodes), func(b *testing.B) {
			data := routes(b, nodes).AppendJSON(nil)
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := audit.Record(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
