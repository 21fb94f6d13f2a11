package protocol

import "github.com/openverify/openverify/jsonvalue"

// Inspect describes a definition in the form that the reference prints.
func (d *Definition) Inspect() value {
	consumers := map[*Output][]string{}
	for i := range d.Nodes {
		n := &d.Nodes[i]
		for _, output := range n.Reads {
			if ids := consumers[output]; len(ids) == 0 || ids[len(ids)-1] != n.ID {
				consumers[output] = append(ids, n.ID)
			}
		}
	}
	order := make([]string, len(d.Nodes))
	nodes := make([]jsonvalue.Member, len(d.Nodes))
	for i := range d.Nodes {
		order[i] = d.Nodes[d.Order[i]].ID
		nodes[i] = jsonvalue.Pair(d.Nodes[i].ID, d.Nodes[i].inspect(consumers))
	}
	policies := d.Value.Get("execution_policy")
	return jsonvalue.Object(
		jsonvalue.Pair("id", d.Value.Get("id")),
		jsonvalue.Pair("version", d.Value.Get("version")),
		jsonvalue.Pair("subject", d.Value.At("/subject/id")),
		jsonvalue.Pair("criterion", d.Value.At("/criterion/description")),
		jsonvalue.Pair("node_order", jsonvalue.Strings(order...)),
		jsonvalue.Pair("admission", spellOut(policies.Get("admission"), "strategy", null).Get("strategy")),
		jsonvalue.Pair("execution_policy", policies),
		jsonvalue.Pair("run_inputs", inspectPorts(d.Value.Get("run_inputs"))),
		jsonvalue.Pair("nodes", jsonvalue.Object(nodes...)))
}

func (n *Node) inspect(consumers map[*Output][]string) value {
	var readers, bindings []jsonvalue.Member
	for i := range n.Outputs {
		readers = append(readers, jsonvalue.Pair(n.Outputs[i].Name, jsonvalue.Strings(consumers[&n.Outputs[i]]...)))
	}
	for name, source := range n.Value.Get("bindings").Members() {
		if ref := source.Get("reference"); !ref.IsZero() {
			ref = spellOut(spellOut(ref, "metadata", jsonvalue.Object()), "extensions", jsonvalue.Array())
			source = source.With("reference", spellOut(ref, "schema_id", null))
		}
		bindings = append(bindings, jsonvalue.Pair(name, source))
	}
	return jsonvalue.Object(
		jsonvalue.Pair("operation", n.Value.Get("operation")),
		jsonvalue.Pair("inputs", inspectPorts(n.Value.Get("inputs"))),
		jsonvalue.Pair("outputs", n.Value.Get("outputs")),
		jsonvalue.Pair("bindings", jsonvalue.Object(bindings...)),
		jsonvalue.Pair("consumers", jsonvalue.Object(readers...)))
}

func inspectPorts(ports value) value {
	spelled := make([]value, ports.Len())
	for i, port := range ports.Items() {
		spelled[i] = spellOut(port, "default", null)
	}
	return jsonvalue.Array(spelled...)
}

// spellOut gives an object a field that it lacks.
func spellOut(object value, key string, unset value) value {
	if object.Has(key) {
		return object
	}
	return object.With(key, unset)
}
