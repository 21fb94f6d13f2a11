package protocol

import (
	"time"

	"github.com/openverify/openverify/jsonvalue"
)

// A lineage retraces a run from its record, without calling anything, and
// refuses a record that contradicts itself. It works out inputs, guards and
// eligibility for itself, apart from the engine, whose records it checks.
type lineage struct {
	*Definition
	record  value
	inputs  value   // the effective run inputs
	entries []value // the record of each node retraced so far, by index
	ended   []time.Time

	halt     string // why no further node may start
	excluded map[int]bool
}

func contradiction(format string, args ...any) *Fault { return faultf(codeLineage, format, args...) }

func checkLineage(l *loader, record value) *Fault {
	d := l.definition
	r := lineage{
		Definition: d, record: record, excluded: map[int]bool{},
		entries: make([]value, len(d.Nodes)), ended: make([]time.Time, len(d.Nodes)),
	}
	if !record.Get("subject").Equal(d.Value.Get("subject")) {
		return contradiction("the subject is not the definition's").in("subject")
	}
	started, finished := span(record)
	if finished.Before(started) {
		return contradiction("the run finished before it started").in("finished_at")
	}
	var fault *Fault
	if r.inputs, fault = d.EffectiveInputs(record.Get("run_inputs")); fault != nil {
		fault.Code = codeLineage
		return fault.in("run_inputs")
	}
	if fault := r.checkPolicies(); fault != nil {
		return fault
	}
	if event := record.Get("cancellation"); !event.IsZero() {
		if _, known := d.byID[event.Get("node_id").Text()]; !known || r.halt != "" {
			return contradiction("a cancellation must name a node of a run that was admitted").in("cancellation")
		}
	}

	nodes := record.Get("nodes")
	if nodes.Len() != len(d.Nodes) {
		return contradiction("there are %d node records for %d nodes", nodes.Len(), len(d.Nodes)).in("nodes")
	}
	for i, entry := range nodes.Items() {
		if fault := r.checkNode(entry, started, finished); fault != nil {
			return fault.in("nodes", i)
		}
	}
	if fault := r.checkCopies("final_results", "result"); fault != nil {
		return fault
	}
	return r.checkCopies("provider_bindings", "provider_binding")
}

func span(v value) (started, finished time.Time) {
	started, _ = ParseTime(v.Get("started_at").Text())
	finished, _ = ParseTime(v.Get("finished_at").Text())
	return started, finished
}

// checkCopies checks a map of the record that repeats one field of each node.
func (r *lineage) checkCopies(name, nodeField string) *Fault {
	copies := r.record.Get(name)
	for i, entry := range r.entries {
		if id := r.Nodes[i].ID; !copies.Get(id).Equal(entry.Get(nodeField)) {
			return contradiction("this is not the %s in the record of node %q", nodeField, id).in(name, id)
		}
	}
	for id := range copies.Members() {
		if _, known := r.byID[id]; !known {
			return contradiction("there is no node %q", id).in(name, id)
		}
	}
	return nil
}

func (r *lineage) checkPolicies() *Fault {
	const name = "policy_evaluations"
	evaluations := r.record.Get(name)
	if evaluations.Len() != len(PolicyRoles) {
		return contradiction("a run has exactly three policy evaluations").in(name)
	}
	for i, evaluation := range evaluations.Items() {
		if evaluation.Get("role").Text() != PolicyRoles[i] {
			return contradiction("expected the role %s here", PolicyRoles[i]).in(name, i, "role")
		}
		blocked, fault := r.checkInputs(r.Policies[i].Inputs, evaluation)
		if fault == nil && blocked {
			fault = contradiction("the policy lacked a required input, so it cannot have answered")
		}
		if fault != nil {
			return fault.in(name, i)
		}
	}
	if evaluations.At("/0/outcome/outcome").Text() != "ACTIVATE" {
		return contradiction("a run that was not activated has no record").in(name, 0, "outcome")
	}
	if !evaluations.At("/1/outcome/subjects").Equal(jsonvalue.Array(r.record.Get("subject"))) {
		return contradiction("the selection is not exactly the subject").in(name, 1, "outcome")
	}
	admitted := r.record.Get("admission")
	if !evaluations.At("/2/outcome").Equal(admitted) {
		return contradiction("this is not what the admission policy answered").in("admission")
	}

	outcome, policy := admitted.Get("outcome").Text(), r.Policies[2]
	sampled := policy.BuiltIn == "PROBABILITY"
	always := policy.BuiltIn == "ALWAYS" || sampled && policy.Probability == 1
	if always && outcome != "RUN" || sampled && (outcome == "DEFER" || policy.Probability == 0 && outcome != "SKIP") {
		return contradiction("this admission policy cannot answer %s", outcome).in("admission", "outcome")
	}
	if outcome != "RUN" {
		r.halt = "ADMISSION_" + outcome
	}
	return nil
}

func (r *lineage) checkNode(entry value, runStarted, runFinished time.Time) *Fault {
	index, known := r.byID[entry.Get("node_id").Text()]
	if !known || !r.entries[index].IsZero() {
		return contradiction("this node is not in the graph, or has two records").in("node_id")
	}
	n := &r.Nodes[index]
	for _, name := range []string{"kind", "operation"} {
		if !entry.Get(name).Equal(n.Value.Get(name)) {
			return contradiction("the definition gives this node another %s", name).in(name)
		}
	}
	started, finished := span(entry)
	if started.Before(runStarted) || finished.Before(started) || runFinished.Before(finished) {
		return contradiction("the node's times do not lie in order within the run's").in("started_at")
	}
	if fault := r.checkUpstream(n, entry, started); fault != nil {
		return fault
	}
	if fault := checkProvider(n, entry); fault != nil {
		return fault
	}
	blocked, fault := r.checkInputs(n.Inputs, entry)
	if fault != nil {
		return fault
	}
	if fault := r.checkOutcome(index, entry, blocked); fault != nil {
		return fault
	}
	r.entries[index], r.ended[index] = entry, finished
	r.obey(index, entry.Get("decision"))
	return nil
}

func (r *lineage) checkUpstream(n *Node, entry value, started time.Time) *Fault {
	listed := make(map[string]bool, len(n.Predecessors))
	for _, id := range entry.Get("upstream_node_ids").Items() {
		listed[id.Text()] = true
	}
	if entry.Get("upstream_node_ids").Len() != len(n.Predecessors) {
		return contradiction("the node has %d predecessors", len(n.Predecessors)).in("upstream_node_ids")
	}
	copies, results := entry.Get("upstream_results"), 0
	for _, p := range n.Predecessors {
		id, result := r.Nodes[p].ID, r.entries[p].Get("result")
		switch {
		case r.entries[p].IsZero():
			return contradiction("the node is recorded before its predecessor %q", id)
		case !listed[id]:
			return contradiction("the predecessor %q is not listed", id).in("upstream_node_ids")
		case started.Before(r.ended[p]):
			return contradiction("the node started before its predecessor %q finished", id).in("started_at")
		case !copies.Get(id).Equal(result):
			return contradiction("this is not the Result of node %q", id).in("upstream_results", id)
		case !result.IsZero():
			results++
		}
	}
	if copies.Len() != results {
		return contradiction("a Result here belongs to no predecessor").in("upstream_results")
	}
	return nil
}

func checkProvider(n *Node, entry value) *Fault {
	binding, seen := entry.Get("provider_binding"), entry.Get("observation")
	if entry.Has("provider_output_error") && (binding.IsZero() || seen.IsZero() || seen.Has("error")) {
		return contradiction("only a provider that answered can have had its outputs refused").in("provider_output_error")
	}
	switch {
	case binding.IsZero():
	case binding.Get("capability_id").Text() != n.CapabilityID, binding.Get("capability_version").Text() != n.Version:
		return contradiction("the binding is for another capability than the node's").in("provider_binding")
	case !binding.Get("provider_id").Equal(entry.Get("executor_ref")), !binding.Get("provider_version").Equal(entry.Get("executor_version")):
		return contradiction("the executor is not the bound provider").in("executor_ref")
	}
	return nil
}
