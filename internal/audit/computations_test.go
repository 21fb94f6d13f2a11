package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func score(s string) value { return known(`, "score": ` + s) }

func severity(domain, label string) value {
	return known(fmt.Sprintf(`, "severity": {"domain": %q, "label": %q}`, domain, label))
}

func withEvidence(r value, messages ...string) value {
	for i, message := range messages {
		r = set(r, fmt.Sprint("/evidence/", i), parsef(`{"message": %q}`, message))
	}
	return r
}

// reducerConfig rejects every category but those listed.
func reducerConfig(reducer, extra string, ignored ...string) string {
	var handling []string
	for _, category := range []string{"UNKNOWN", "ERROR", "SKIP", "DEFERRED", "CANCELLED", "NOT_APPLICABLE", "MISSING"} {
		handler := "REJECT"
		if slices.Contains(ignored, category) {
			handler = "IGNORE"
		}
		handling = append(handling, fmt.Sprintf("%q: %q", category, handler))
	}
	return fmt.Sprintf(`{"reducer": %q, "handling": {%s}%s}`, reducer, strings.Join(handling, ", "), extra)
}

// reduction is a record of members m0, m1 and so on, and a reducer over them.
// An absent member is one that was skipped.
func reduction(t *testing.T, config string, members []value, reducer step) value {
	t.Helper()
	reducer.id, reducer.kind, reducer.capability, reducer.config = "reduce", "AGGREGATE", "openverify.aggregate", config
	steps := []step{check("first", fail)}
	for i, member := range members {
		s := check(fmt.Sprint("m", i), member)
		if member.IsZero() {
			s.guard, s.skips = `first /verdict "PASS"`, "GUARD_FALSE"
		}
		steps, reducer.reads = append(steps, s), append(reducer.reads, s.id)
	}
	return story(t, append(steps, reducer)...)
}

func TestReducers(t *testing.T) {
	const levels = `, "severity_domain": {"id": "d", "levels": [
		{"label": "high", "rank": 9007199254740993}, {"label": "low", "rank": -1}, {"label": "mid", "rank": 9007199254740992}]}`
	weights := func(w string) string { return `, "weights": ` + w }
	config, skipped, fails := reducerConfig, absent, absent
	for _, c := range []struct {
		name    string
		config  string
		members []value
		want    value
	}{
		{"all pass", config("ALL", ""), []value{pass, pass}, pass},
		{"all with a fail", config("ALL", ""), []value{pass, fail}, fail},
		{"all rejects unknown even after a fail", config("ALL", ""), []value{fail, unknown}, fails},
		{"all ignores unknown", config("ALL", "", "UNKNOWN"), []value{pass, unknown}, pass},
		{"all ignores an error", config("ALL", "", "ERROR"), []value{pass, broken}, pass},
		{"all ignores a skip", config("ALL", "", "SKIP"), []value{skipped, fail}, fail},
		{"all ignores what does not apply", config("ALL", "", "NOT_APPLICABLE"), []value{notApplicable, pass}, pass},
		{"all ignores a missing verdict", config("ALL", "", "MISSING"), []value{score("0"), pass}, pass},
		{"ignoring one category ignores no other", config("ALL", "", "UNKNOWN"), []value{pass, skipped}, fails},
		{"nothing kept", config("ALL", "", "UNKNOWN"), []value{unknown}, fails},
		{"any with a pass", config("ANY", ""), []value{fail, pass}, pass},
		{"any without", config("ANY", ""), []value{fail, fail}, fail},
		{"any has no short cut", config("ANY", ""), []value{pass, broken}, fails},
		{"majority passes", config("MAJORITY", ""), []value{pass, fail, pass}, pass},
		{"majority fails", config("MAJORITY", ""), []value{fail, fail, pass}, fail},
		{"majority tied", config("MAJORITY", "", "UNKNOWN"), []value{pass, unknown, fail}, fails},
		{"least", config("MIN_SCORE", ""), []value{score("0.5"), score("0.25"), score("1")}, score("0.25")},
		{"greatest", config("MAX_SCORE", ""), []value{score("0.5"), score("1"), score("0")}, score("1.0")},
		{"a verdict is no score", config("MAX_SCORE", ""), []value{score("0.5"), pass}, fails},
		{"average rounds once", config("AVERAGE", ""), []value{score("0.1"), score("0.2"), score("0.3")}, score("0.2")},
		{"average of equals", config("AVERAGE", ""), []value{score("0.7"), score("0.7"), score("0.7")}, score("0.7")},
		{"weighted", config("WEIGHTED_AVERAGE", weights(`{"m0": 3, "m1": 1}`)), []value{score("1"), score("0.5")}, score("0.875")},
		{"huge weights", config("WEIGHTED_AVERAGE", weights(`{"m0": 1.5e308, "m1": 1.5e308}`)), []value{score("1"), score("0")}, score("0.5")},
		{"an ignored member takes its weight", config("WEIGHTED_AVERAGE", weights(`{"m0": 9, "m1": 1}`), "UNKNOWN"), []value{unknown, score("0.5")}, score("0.5")},
		{"no weight left", config("WEIGHTED_AVERAGE", weights(`{"m0": 9, "m1": 0}`), "UNKNOWN"), []value{unknown, score("0.5")}, fails},
		{"worst by exact rank", config("WORST_SEVERITY", levels), []value{severity("d", "mid"), severity("d", "high"), severity("d", "low")}, severity("d", "high")},
		{"another domain", config("WORST_SEVERITY", levels, "MISSING"), []value{severity("d", "low"), severity("e", "low")}, fails},
		{"an unknown label", config("WORST_SEVERITY", levels, "MISSING"), []value{severity("d", "other")}, fails},
		{
			"evidence of kept members joins in order", config("ALL", "", "UNKNOWN"),
			[]value{withEvidence(fail, "b", "a"), withEvidence(unknown, "dropped"), withEvidence(pass, "a")}, withEvidence(fail, "b", "a", "a"),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			claims := []value{fails, pass, fail, score("0.20000000000000004"), severity("d", "mid"), withEvidence(fail, "a", "b", "a"), c.want}
			for _, claim := range claims {
				reducer := step{gives: claim}
				if claim.IsZero() {
					reducer.fails = "openverify.computation_error"
				}
				findings := run(t, reduction(t, c.config, c.members, reducer)).Findings
				caught := len(findings) == 1 && findings[0].Code == "COMPUTATION"
				if right := claim.Equal(c.want); right && len(findings) > 0 || !right && !caught {
					t.Errorf("claiming %v gives the findings %+v", claim, findings)
				}
			}
		})
	}
}

func TestReducerThatTimedOutIsTakenOnTrust(t *testing.T) {
	report := wantFindings(t, reduction(t, reducerConfig("ALL", ""), []value{fail}, step{fails: "TIMEOUT"}))
	if !mentions(report.NotChecked, "TIMEOUT") {
		t.Errorf("not checked: %q", report.NotChecked)
	}
}

func TestGate(t *testing.T) {
	gated := func(checked value, gate step) value {
		gate.id, gate.kind, gate.capability, gate.reads = "gate", "CONTROL", "openverify.gate", []string{"checked"}
		return story(t, check("checked", checked), gate)
	}
	const wrong = "COMPUTATION /nodes/1/observation/outputs/decision/kind"
	wantFindings(t, gated(pass, step{gives: decision("CONTINUE")}))
	wantFindings(t, gated(pass, step{gives: decision("STOP_FAILURE")}), wrong)
	wantFindings(t, gated(pass, step{fails: "INVALID_INPUT"}), "COMPUTATION /nodes/1/state")
	wantFindings(t, gated(pass, step{fails: "INVALID_CONFIG", config: `{"strict": true}`}))
	for _, checked := range []value{fail, unknown, notApplicable, noVerdict, broken} {
		wantFindings(t, gated(checked, step{gives: decision("STOP_FAILURE")}))
		wantFindings(t, gated(checked, step{gives: decision("CONTINUE")}), wrong)
		wantFindings(t, gated(checked, step{gives: decision("STOP_SUCCESS")}), wrong)
	}
}
