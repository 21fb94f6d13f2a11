package audit_test

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/openverify/openverify/vcp"
)

// unprovable lists the only changes that may go without a finding. A record
// states each of these things once, and no outcome in it depends on them.
var unprovable = []struct {
	what    string
	pointer *regexp.Regexp
	only    func(t *testing.T, record value, m mutation) bool // narrows it, if set
}{
	{"ids", regexp.MustCompile(`^/(run_id|opportunity_id)$`), nil},
	{"a wider span for the run", regexp.MustCompile(`^/(started_at|finished_at)$`), nil},
	{"wall time and other usage", regexp.MustCompile(`^/nodes/\d+/usage(/|$)`), nil},
	{"what a provider reported beside its outputs", regexp.MustCompile(`^/nodes/\d+/observation/(usage|evidence)$`), nil},
	{"free-text reasons", regexp.MustCompile(`^/policy_evaluations/[01]/outcome/reason$`), nil},
	{"the host's notes and the plan digest", regexp.MustCompile(`^/(initial_context|extensions/0/data/plan_digest)$`), nil},
	{
		"an empty default left out of a raw Result", regexp.MustCompile(`/observation/outputs/result/(evidence|usage)$`),
		func(_ *testing.T, record value, m mutation) bool {
			return m.to.IsZero() && record.At(m.pointer).Len() == 0
		},
	},
	{
		"what was observed of a call that failed", regexp.MustCompile(`/observation(/outputs)?$`),
		func(_ *testing.T, record value, m mutation) bool {
			return record.At(strings.TrimSuffix(m.pointer, "/outputs")).Has("error")
		},
	},
	{
		"our extension taken away or made unknown, which the report admits", regexp.MustCompile(`^/extensions(/|$)`),
		func(t *testing.T, record value, m mutation) bool {
			return !slices.Equal(run(t, record).NotChecked, run(t, m.apply(record)).NotChecked)
		},
	},
}

func TestStoredRecordsAreSound(t *testing.T) {
	want := map[string]string{"text": "FAIL", "guardrail": "PASS", "branches": "PASS", "errors": "ERROR", "sampled": "SKIP"}
	for name, record := range stored(t) {
		if report := wantFindings(t, record); report.Status != want[name] || report.RunID != record.Get("run_id").Text() {
			t.Errorf("%s: %+v", name, report)
		}
	}
}

func TestEverySingleChangeIsFound(t *testing.T) {
	var found, respelt, findings int
	excused := map[string]int{}
	for name, record := range stored(t) {
		normal := normalForm(record)
	sweep:
		for _, m := range mutations(record) {
			altered := m.apply(record)
			report := run(t, altered)
			agreeWithValidator(t, name+": "+m.String(), altered, report)
			if len(report.Findings) > 0 {
				found, findings = found+1, findings+len(report.Findings)
				continue
			}
			if bytes.Equal(normalForm(altered), normal) {
				respelt++ // an empty default was left out
				continue
			}
			for _, u := range unprovable {
				if u.pointer.MatchString(m.pointer) && (u.only == nil || u.only(t, record, m)) {
					excused[u.what]++
					continue sweep
				}
			}
			t.Errorf("%s: no finding for %v", name, m)
		}
	}
	t.Logf("%d changes found, with %d findings; %d left the normal form as it was", found, findings, respelt)
	for _, u := range unprovable {
		t.Logf("%d not found: %s", excused[u.what], u.what)
		if excused[u.what] == 0 {
			t.Errorf("nothing needs the excuse %q", u.what)
		}
	}
}

// normalForm is nil for an invalid record.
func normalForm(record value) []byte {
	parsed, _ := vcp.Parse[vcp.RunRecord](record.AppendJSON(nil))
	normal, _ := vcp.Serialize(parsed)
	return normal
}

func TestConsistentForgery(t *testing.T) {
	record := stored(t)["text"]
	for _, pointer := range []string{
		"/nodes/2/observation/outputs/result/verdict", "/nodes/2/result/verdict", "/final_results/all/verdict", "/extensions/0/data/status",
	} {
		if record.At(pointer).Text() != "FAIL" {
			t.Fatalf("%s is %v", pointer, record.At(pointer))
		}
		record = set(record, pointer, text("PASS"))
	}
	if err := validate(record); err != nil {
		t.Fatalf("the forgery is not consistent: %v", err)
	}
	wantFindings(t, record, "COMPUTATION /nodes/2/observation/outputs/result/verdict")
}
