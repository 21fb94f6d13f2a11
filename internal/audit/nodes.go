package audit

import "github.com/openverify/openverify/jsonvalue"

// checkNodes walks the node records in the order written, because that order
// says which nodes a decision or a cancellation came too late for.
func (a *auditor) checkNodes() {
	course := newCourse(a.record)
	for i, record := range a.record.Get("nodes").Items() {
		pointer := item("/nodes", i)
		n := a.expectNode(CodeLineage, pointer+"/node_id", record.Get("node_id").Text())
		if n == nil {
			continue
		}
		if n.recorded() {
			a.find(CodeLineage, pointer+"/node_id", "node %q already has a record, at %s", n.id, n.pointer)
			continue
		}
		n.record, n.listed, n.pointer = record, i, pointer
		a.checkNode(n, &course)
	}
	for _, n := range a.graph.sequence {
		if n.recorded() {
			a.checkUpstream(n)
		} else {
			a.find(CodeLineage, "/nodes", "node %q has no record", n.id)
			n.outcome.result = a.finalResult(n)
		}
	}
}

func (a *auditor) checkNode(n *node, course *course) {
	for _, key := range []string{"kind", "operation"} {
		a.expect(CodeLineage, n.pointer+"/"+key, n.record.Get(key), n.spec.Get(key), "the definition")
	}
	a.checkTimes(n)
	a.checkProvider(n)

	var blocked bool
	n.inputs, blocked = a.checkInputs(n.pointer, n.spec, n.record)
	interrupted := course.reach(n)
	n.outcome = a.checkOutcome(n, a.obstacle(n, course, blocked), interrupted)
	course.pass(n, interrupted)

	a.expect(CodeLineage, jsonvalue.Pointer("final_results", n.id), a.finalResult(n), n.outcome.result, "the node's record")
}

func (a *auditor) finalResult(n *node) jsonvalue.Value {
	return normalResult(a.record.Get("final_results").Get(n.id))
}

func (a *auditor) checkTimes(n *node) {
	start, finish := startOf(n.record), finishOf(n.record)
	if start.After(finish) {
		a.find(CodeLineage, n.pointer+"/finished_at", "the node finished before it started")
	}
	runStart, runFinish := startOf(a.record), finishOf(a.record)
	if runStart.After(runFinish) {
		return // reported once, for the run
	}
	if start.Before(runStart) {
		a.find(CodeLineage, n.pointer+"/started_at", "the node started before the run")
	}
	if finish.After(runFinish) {
		a.find(CodeLineage, n.pointer+"/finished_at", "the node finished after the run")
	}
}

func (a *auditor) checkProvider(n *node) {
	binding := n.record.Get("provider_binding")
	a.expect(CodeLineage, jsonvalue.Pointer("provider_bindings", n.id), a.record.Get("provider_bindings").Get(n.id), binding, "the node's record")
	if !binding.IsZero() {
		for key, want := range n.spec.Get("operation").Members() {
			a.expect(CodeLineage, n.pointer+"/provider_binding/"+key, binding.Get(key), want, "the definition")
		}
		a.expect(CodeLineage, n.pointer+"/executor_ref", present(n.record, "executor_ref"), binding.Get("provider_id"), "the provider binding")
		a.expect(CodeLineage, n.pointer+"/executor_version", present(n.record, "executor_version"), binding.Get("provider_version"), "the provider binding")
	}
	observation := n.record.Get("observation")
	if n.record.Has("provider_output_error") && (binding.IsZero() || observation.IsZero() || observation.Has("error")) {
		a.find(CodeLineage, n.pointer+"/provider_output_error", "only a bound provider that answered without an error can have its output refused")
	}
}

// checkUpstream covers what a node's record says of its direct predecessors.
func (a *auditor) checkUpstream(n *node) {
	results := n.record.Get("upstream_results")
	unlisted := map[string]bool{}
	for _, p := range n.predecessors {
		unlisted[p.id] = true
		if !p.recorded() {
			continue
		}
		if p.listed > n.listed {
			a.find(CodeLineage, n.pointer, "node %q is listed before its predecessor %q", n.id, p.id)
		}
		if finishOf(p.record).After(startOf(n.record)) {
			a.find(CodeLineage, n.pointer+"/started_at", "the node started before its predecessor %q finished", p.id)
		}
		a.expect(CodeLineage, n.pointer+jsonvalue.Pointer("upstream_results", p.id), normalResult(results.Get(p.id)), p.outcome.result, "that node's record")
	}
	for id := range results.Members() {
		if !unlisted[id] {
			a.find(CodeLineage, n.pointer+jsonvalue.Pointer("upstream_results", id), "%q is not a direct predecessor", id)
		}
	}

	ids := n.record.Get("upstream_node_ids")
	for _, id := range ids.Items() {
		delete(unlisted, id.Text())
	}
	if len(unlisted) > 0 || ids.Len() != len(n.predecessors) {
		a.find(CodeLineage, n.pointer+"/upstream_node_ids", "these are not the node's direct predecessors, once each")
	}
}
