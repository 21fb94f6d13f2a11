package audit_test

import "testing"

// The definition is the protocol's test vector for fingerprints. For the
// opportunity "o" its bucket is 0.87547 by our bytes, and 0.32613 by those of the
// reference's serial Engine.
const (
	vector = `{"protocol":"draft","id":"é","version":"1","subject":{"id":"s","type":"t","locator":[1,1.0,-0.0,1e21,1e-7]},
		"criterion":{"id":"c","description":"d"},"judgment_schema":true,"run_inputs":[],"graph":{"nodes":[]},
		"execution_policy":{"activation":{"executor_ref":"MANUAL"},"selection":{"executor_ref":"EXPLICIT"},
		"admission":{"strategy":"PROBABILITY","probability":0.5}}}`
	vectorFingerprint = "local-sha256:12de9c616114412e9abc71872d49d3af757f8c704cdff99a4b90df9dae35df90"
)

func sampled(t *testing.T, opportunity, admission string) value {
	definition := parse(vector)
	record := admittedStory(t, definition.At("/execution_policy/admission").String(), admission).
		With("definition", definition).With("definition_fingerprint", text(vectorFingerprint)).
		With("subject", definition.Get("subject")).With("opportunity_id", text(opportunity))
	return set(record, "/policy_evaluations/1/outcome/subjects/0", definition.Get("subject"))
}

func TestSampling(t *testing.T) {
	const wrong = "POLICY /admission/outcome"
	relay := parse(`[{"namespace": "urn:openverify:relay", "version": "0.1", "required": false, "data": {}}]`)
	wantFindings(t, ours(sampled(t, "o", "SKIP"), "UNKNOWN"))
	wantFindings(t, ours(sampled(t, "o", "RUN"), "UNKNOWN"), wrong)
	wantFindings(t, sampled(t, "o", "SKIP").With("extensions", relay))
	wantFindings(t, sampled(t, "o", "RUN").With("extensions", relay), wrong)

	// With no sign of its writer, a record may follow either engine.
	for _, admission := range []string{"RUN", "SKIP"} {
		if report := wantFindings(t, sampled(t, "o", admission)); !mentions(report.NotChecked, "sampling") {
			t.Errorf("not checked: %q", report.NotChecked)
		}
	}
	// But it must follow one. The buckets of "c" are 0.17 and 0.29;
	// those of "a" are 0.64 and 0.61.
	wantFindings(t, sampled(t, "c", "RUN"))
	wantFindings(t, sampled(t, "c", "SKIP"), wrong)
	wantFindings(t, sampled(t, "a", "SKIP"))
	wantFindings(t, sampled(t, "a", "RUN"), wrong)
}

func TestUnknownBuiltInPolicies(t *testing.T) {
	for _, field := range []string{"activation/executor_ref", "selection/executor_ref", "admission/strategy"} {
		pointer := "/definition/execution_policy/" + field
		record := refingerprint(t, set(story(t), pointer, text("SOMETIMES")))
		wantFindings(t, record, "POLICY "+pointer)
	}
}
