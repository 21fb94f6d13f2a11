package audit_test

import "testing"

func TestStatus(t *testing.T) {
	control := func(kind string, reads ...string) step {
		return step{id: "control", kind: "CONTROL", gives: decision(kind), reads: reads}
	}
	derive := step{id: "derive", kind: "DERIVE", reads: []string{"a"}, gives: parse("1")}
	skipped := func(s step, guard, reason string) step {
		s.gives, s.guard, s.skips = absent, guard, reason
		return s
	}
	for _, c := range []struct {
		name, want string
		steps      []step
	}{
		{"no nodes", "UNKNOWN", nil},
		{"all pass", "PASS", []step{check("a", pass), check("b", pass)}},
		{"one fails", "FAIL", []step{check("a", unknown), check("b", fail)}},
		{"an absorbed error", "ERROR", []step{check("a", broken), check("b", pass, "a"), check("c", fail)}},
		{"a failed derive", "ERROR", []step{{id: "a", kind: "DERIVE", fails: "TIMEOUT"}, check("b", pass)}},
		{"absorbed by a binding", "PASS", []step{check("a", fail), check("b", pass, "a")}},
		{"absorbed by a guard", "PASS", []step{check("a", fail), {id: "b", kind: "EVALUATE", guard: `a /verdict "FAIL"`, gives: pass}}},
		{"absorbed by way of a derive", "PASS", []step{check("a", fail), derive, check("b", pass, "derive")}},
		{"an edge reads nothing", "FAIL", []step{check("a", fail), {id: "b", kind: "EVALUATE", after: []string{"a"}, gives: pass}}},
		{"a derive alone absorbs nothing", "FAIL", []step{check("a", fail), derive, check("b", pass)}},
		{"a control absorbs nothing", "FAIL", []step{check("a", fail), control("CONTINUE", "a")}},
		{"a skipped reader absorbs nothing", "FAIL", []step{check("a", fail), skipped(check("b", pass), `a /verdict "PASS"`, "GUARD_FALSE")}},
		{"no way through a skipped node", "FAIL", []step{
			check("a", fail), skipped(step{id: "derive", kind: "DERIVE"}, `a /verdict "PASS"`, "GUARD_FALSE"), check("b", pass, "derive"),
		}},
		{"a binding without a value still reads", "PASS", []step{
			check("a", pass), skipped(step{id: "derive", kind: "DERIVE"}, `a /verdict "FAIL"`, "GUARD_FALSE"), check("b", pass, "derive"),
		}},
		{"a skip counts", "SKIP", []step{check("a", pass), control("STOP_SUCCESS"), skipped(check("b", pass), "", "CONTROL_STOP")}},
		{"stop with success", "PASS", []step{check("a", pass), control("STOP_SUCCESS")}},
		{"stop with failure", "UNKNOWN", []step{check("a", pass), control("STOP_FAILURE")}},
		{"retry", "UNKNOWN", []step{check("a", pass), control("RETRY")}},
		{"defer with nothing left", "UNKNOWN", []step{check("a", pass), control("DEFER")}},
		{"deferred before unknown", "DEFERRED", []step{check("a", unknown), control("DEFER"), skipped(check("b", pass), "", "CONTROL_DEFER")}},
		{"unknown before skip", "UNKNOWN", []step{check("a", unknown), control("RETRY"), skipped(check("b", pass), "", "RETRY_REQUESTED")}},
		{"skip before not applicable", "SKIP", []step{check("a", notApplicable), control("RETRY"), skipped(check("b", pass), "", "RETRY_REQUESTED")}},
		{"not applicable before no verdict", "NOT_APPLICABLE", []step{check("a", noVerdict), check("b", notApplicable)}},
		{"a score is no verdict", "NO_VERDICT", []step{check("a", pass), check("b", score("1"))}},
	} {
		t.Run(c.name, func(t *testing.T) {
			record := story(t, c.steps...)
			if got := wantFindings(t, ours(record, c.want)).Status; got != c.want {
				t.Errorf("status is %s, want %s", got, c.want)
			}
			wantFindings(t, ours(record, "CANCELLED"), "STATUS /extensions/0/data/status")
		})
	}
}

// cancelled is a run whose node b was cancelled before it started.
func cancelled(t *testing.T) value {
	record := story(t, check("a", unknown), check("b", pass))
	lifecycle := result(`"disposition": "CANCELLED", "output": {"reason": "CANCELLATION"}`)
	b := record.At("/nodes/1").With("state", text("NONEXECUTED")).With("reason", text("CANCELLATION")).With("observation", absent).With("result", lifecycle)
	return set(set(record, "/nodes/1", b), "/final_results/b", lifecycle).
		With("cancellation", parse(`{"node_id": "b", "phase": "BEFORE_START", "reason": "interrupt"}`))
}

func TestStatusOfCancelledRun(t *testing.T) {
	wantFindings(t, ours(cancelled(t), "CANCELLED"))
}
