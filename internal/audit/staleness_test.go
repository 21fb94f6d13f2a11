package audit_test

import "testing"

// staleRecord has an admission by the capability sample, for the opportunity "o".
// The SHA-256 of that starts 65c74c15a686187b, so its bucket is 0.39757228401733646.
func staleRecord(t *testing.T, config string, history value, admission string) value {
	t.Helper()
	source := parse(`{"kind": "RUN_INPUT", "name": "openverify:history"}`)
	record := set(set(story(t), "/admission/outcome", text(admission)), "/policy_evaluations/2/outcome/outcome", text(admission))
	record = set(record, "/definition/execution_policy/admission", parsef(`{
		"operation": {"capability_id": "io.github.openverify.sample", "capability_version": "1"}, "config": %s,
		"inputs": [{"name": "history", "schema": true, "required": false, "on_unavailable": "OMIT"}], "bindings": {"history": %s}}`, config, source))
	status := "AVAILABLE"
	if history.IsZero() {
		status = "ABSENT"
	}
	resolution := parsef(`{"source": %s, "status": %q, "used_default": false}`, source, status).With("value", history)
	record = set(set(record, "/policy_evaluations/2/input_resolutions/history", resolution), "/policy_evaluations/2/input_values/history", history)
	return withRunInput(t, record, "openverify:history", history)
}

func TestStaleness(t *testing.T) {
	const wrong = "POLICY /admission/outcome"
	since := func(seconds string) value { return parsef(`{"opportunity_id": "o", "seconds_unchecked": %s}`, seconds) }
	for _, c := range []struct {
		probability string
		history     value
		want        string
	}{
		{"0", absent, "RUN"},
		{"0", parse(`{"opportunity_id": "o"}`), "RUN"},
		{"0", since("null"), "RUN"},
		{"0", since("60"), "RUN"},
		{"0", since("59.9"), "SKIP"},
		{"1", since("0"), "RUN"},
		{"0.39757228401733646", since("0"), "SKIP"},
		{"0.3975722840173365", since("0"), "RUN"},
	} {
		for _, admission := range []string{"RUN", "SKIP", "DEFER"} {
			var want []string
			if admission != c.want {
				want = []string{wrong}
			}
			report := wantFindings(t, staleRecord(t, `{"max_staleness": 60, "probability": `+c.probability+`}`, c.history, admission), want...)
			if !mentions(report.Checked, "sample") || mentions(report.NotChecked, "sample") || mentions(report.NotChecked, "host said") == c.history.IsZero() {
				t.Errorf("%+v: %+v", c, report)
			}
		}
	}

	const config, at = `{"max_staleness": 60, "probability": 0}`, "POLICY /policy_evaluations/2/input_values/history"
	wantFindings(t, staleRecord(t, config, since("0").With("opportunity_id", text("other")), "SKIP"), at+"/opportunity_id")
	wantFindings(t, staleRecord(t, config, parse(`{}`), "RUN"), at+"/opportunity_id")
	wantFindings(t, staleRecord(t, config, since(`"0"`), "SKIP"), at+"/seconds_unchecked")
	wantFindings(t, staleRecord(t, `{"probability": 0}`, absent, "RUN"), "POLICY /definition/execution_policy/admission/config")
}
