package protocol

import (
	"slices"

	"github.com/openverify/openverify/jsonvalue"
)

// This file works out what a record should say about one node, given what it
// says about the nodes before.

// read returns the value that a source had, or why it had none.
func (r *lineage) read(s *Source) (value, string) {
	if s.Output == nil {
		v := s.Fixed
		if s.Kind == FromRunInput {
			v = r.inputs.Get(s.RunInput)
		}
		if v.IsZero() {
			return v, Absent
		}
		return v, Available
	}

	producer := r.entries[s.Node]
	v := producer.Get("information").Get(s.Output.Name)
	switch s.Output.Role {
	case RoleResult:
		if v = producer.Get("result"); !s.Output.Schema.Accepts(v) {
			return value{}, Invalid
		}
	case RoleDecision:
		v = producer.Get("decision")
	}
	if !v.IsZero() {
		return v, Available
	}
	switch producer.Get("state").Text() {
	case StateNonexecuted:
		return v, ProducerNotExecuted
	case StateError:
		seen, reason := producer.Get("observation"), producer.Get("reason").Text()
		given := seen.Get("outputs").Has(s.Output.Name)
		if given && reason != "" && !seen.Has("error") {
			return v, Invalid
		}
		if given || reason != OutputMissing {
			return v, ProducerError
		}
	}
	return v, OutputMissing
}

// checkInputs compares the inputs recorded for a node or a policy with those
// that its bindings give, and reports whether a required one was missing.
func (r *lineage) checkInputs(inputs []Input, entry value) (blocked bool, _ *Fault) {
	values, resolutions := entry.Get("input_values"), entry.Get("input_resolutions")
	present := 0
	for i := range inputs {
		in := &inputs[i]
		v, status := r.read(&in.Source)
		if status == Available && !in.Schema.Accepts(v) {
			status = Invalid
		}
		if status != Available {
			v, blocked = in.Fallback, blocked || in.Required
		}
		stated := resolutions.Get(in.Name)
		if stated.Get("status").Text() != status || !stated.Get("source").Equal(in.Source.Value) || !stated.Get("value").Equal(v) {
			return false, contradiction("this is not what the binding gives, which has the status %s", status).in("input_resolutions", in.Name)
		}
		if !values.Get(in.Name).Equal(v) {
			return false, contradiction("this is not the value that the binding gives").in("input_values", in.Name)
		}
		if !v.IsZero() {
			present++
		}
	}
	if resolutions.Len() != len(inputs) {
		return false, contradiction("an input here is not declared").in("input_resolutions")
	}
	if values.Len() != present {
		return false, contradiction("an input here is not declared").in("input_values")
	}
	return blocked, nil
}

// obstacle returns the reason for which a node may not start, or "".
func (r *lineage) obstacle(index int, blocked bool) string {
	fails := func(guard *Guard) bool {
		v, _ := r.read(&guard.Source)
		return !v.At(guard.Pointer).Equal(guard.Equals)
	}
	switch {
	case r.halt != "":
		return r.halt
	case r.excluded[index]:
		return RouteExcluded
	case slices.ContainsFunc(r.Nodes[index].Guards, fails):
		return GuardFalse
	case blocked:
		return InputUnavailable
	}
	return ""
}

func (r *lineage) checkOutcome(index int, entry value, blocked bool) *Fault {
	var phase string
	if event := r.record.Get("cancellation"); event.Get("node_id").Text() == r.Nodes[index].ID {
		phase = event.Get("phase").Text()
	}
	if phase == BeforeStart {
		r.halt = Cancellation
	}
	reason := r.obstacle(index, blocked)
	switch seen := entry.Get("observation"); {
	case phase == WhileRunning && reason != "":
		return contradiction("the node cannot have been running when it was cancelled: %s", reason)
	case phase == WhileRunning:
		r.halt = Cancellation
		return compareOutcome(entry, Interrupted())
	case reason != "":
		if fault := compareOutcome(entry, NotStarted(reason)); fault != nil {
			return fault
		}
		return checkNoWork(entry)
	case !seen.IsZero():
		return compareOutcome(entry, r.Accept(index, &Observation{
			Outputs: seen.Get("outputs"), Usage: seen.Get("usage"), Evidence: seen.Get("evidence"),
			ErrorCode: seen.Get("error").Get("code").Text(), ErrorMessage: seen.Get("error").Get("message").Text(),
			OutputError: entry.Get("provider_output_error").Get("message").Text(),
		}))
	}
	// With nothing observed, any reason and any ERROR Result will do.
	result := entry.Get("result")
	if Category(result) != "ERROR" {
		return contradiction("nothing kept the node from running, so it needs an observation or an ERROR Result")
	}
	return compareOutcome(entry, Outcome{State: StateError, Reason: entry.Get("reason").Text(), Information: jsonvalue.Object(), Result: result})
}

func compareOutcome(entry value, want Outcome) *Fault {
	if state := entry.Get("state").Text(); state != want.State {
		return contradiction("the state is %s, but the rest of the record makes it %s %s", state, want.State, want.Reason).in("state")
	}
	if reason := entry.Get("reason").Text(); reason != want.Reason {
		return contradiction("the reason is %q, but the rest of the record makes it %q", reason, want.Reason).in("reason")
	}
	for _, m := range []jsonvalue.Member{
		jsonvalue.Pair("information", want.Information), jsonvalue.Pair("result", want.Result), jsonvalue.Pair("decision", want.Decision),
	} {
		if !entry.Get(m.Key).Equal(m.Value) {
			return contradiction("this is not the %s that follows from the rest of the record", m.Key).in(m.Key)
		}
	}
	return nil
}

func checkNoWork(entry value) *Fault {
	for _, name := range []string{"executor_ref", "executor_version", "provider_binding", "observation"} {
		if entry.Has(name) {
			return contradiction("a node that did not run has no %s", name).in(name)
		}
	}
	for dimension := range entry.Get("usage").Members() {
		if dimension != "wall_time" {
			return contradiction("a node that did not run used nothing but wall_time").in("usage", dimension)
		}
	}
	return nil
}

// obey applies a control node's decision to the nodes that are recorded after it.
func (r *lineage) obey(index int, decision value) {
	switch decision.Get("kind").Text() {
	case "STOP_SUCCESS", "STOP_FAILURE":
		r.halt = ControlStop
	case "DEFER":
		r.halt = ControlDefer
	case "RETRY":
		r.halt = RetryRequested
	case "ROUTE":
		for _, excluded := range r.Exclusions(index, decision.Get("destination").Text()) {
			r.excluded[excluded] = true
		}
	}
}
