package audit

import "github.com/openverify/openverify/jsonvalue"

const available = "AVAILABLE"

// checkInputs resolves every port of a node or a policy afresh, and compares
// the two copies in its record. It returns the input object, and whether a
// required input was unavailable.
func (a *auditor) checkInputs(pointer string, spec, record jsonvalue.Value) (inputs jsonvalue.Value, blocked bool) {
	resolutions, values := record.Get("input_resolutions"), record.Get("input_values")
	var members []jsonvalue.Member
	declared := map[string]bool{}
	for _, port := range spec.Get("inputs").Items() {
		name := port.Get("name").Text()
		declared[name] = true
		got, gotValue := normalResolution(resolutions.Get(name)), values.Get(name)
		want := got
		if source := spec.Get("bindings").Get(name); a.traceable(source) {
			want = a.resolve(port, source)
		}
		a.expect(CodeLineage, pointer+jsonvalue.Pointer("input_resolutions", name), got, want, "its source")
		value := agreed(want.Get("value"), got.Get("value"), gotValue)
		a.expect(CodeLineage, pointer+jsonvalue.Pointer("input_values", name), gotValue, value, "its source")

		members = append(members, jsonvalue.Pair(name, value))
		blocked = blocked || value.IsZero() && port.Get("required").Bool()
	}
	for _, field := range []string{"input_resolutions", "input_values"} {
		for name := range record.Get(field).Members() {
			if !declared[name] {
				a.find(CodeLineage, pointer+jsonvalue.Pointer(field, name), "the definition declares no such input")
			}
		}
	}
	return jsonvalue.Object(members...), blocked
}

// producer returns the node that a source reads, or nil if it reads none.
func (g graph) producer(source jsonvalue.Value) *node {
	return g.byID[source.Get("node_id").Text()]
}

// traceable is false for the output of a node whose record is missing or comes
// too late. That has a finding of its own.
func (a *auditor) traceable(source jsonvalue.Value) bool {
	producer := a.graph.producer(source)
	return producer == nil || producer.recorded()
}

// resolve returns the InputResolution of a port. The source is absent if the
// port is unbound.
func (a *auditor) resolve(port, source jsonvalue.Value) jsonvalue.Value {
	value, status := a.read(source)
	if status == available && !a.schemas.accepts(port.Get("schema"), value) {
		value, status = absent, "INVALID"
	}
	usedDefault := status != available && port.Get("on_unavailable").Text() == "DEFAULT"
	if usedDefault {
		value = port.At("/default/value")
	}
	return jsonvalue.Object(
		jsonvalue.Pair("source", source),
		jsonvalue.Pair("status", jsonvalue.String(status)),
		jsonvalue.Pair("used_default", jsonvalue.Bool(usedDefault)),
		jsonvalue.Pair("value", value),
	)
}

// read returns the value of a source, or the status that says why it has none.
func (a *auditor) read(source jsonvalue.Value) (value jsonvalue.Value, status string) {
	switch source.Get("kind").Text() {
	case "CONSTANT":
		value = source.Get("value")
	case "EXTERNAL_REFERENCE":
		value = source.Get("reference")
	case "RUN_INPUT":
		value = a.runInputs[source.Get("name").Text()]
	case "UPSTREAM_OUTPUT":
		return a.readOutput(a.graph.producer(source), source.Get("output").Text())
	}
	if value.IsZero() {
		return absent, "ABSENT"
	}
	return value, available
}

func (a *auditor) readOutput(producer *node, name string) (value jsonvalue.Value, status string) {
	port, outcome := producer.outputs[name], producer.outcome
	switch port.Get("role").Text() {
	case "RESULT":
		// A Result can be read in any state, so this one may never have met
		// its port's schema.
		value = outcome.result
		if !value.IsZero() && !a.schemas.accepts(port.Get("schema"), value) {
			return absent, "INVALID"
		}
	case "DECISION":
		value = outcome.decision
	default:
		value = outcome.information.Get(name)
	}
	switch {
	case !value.IsZero():
		return value, available
	case outcome.state == stateNonexecuted:
		return absent, "PRODUCER_NOT_EXECUTED"
	case outcome.state == stateError:
		return absent, statusAfterError(producer, name)
	}
	return absent, "OUTPUT_MISSING"
}

// statusAfterError says why a failed node has no value on a port. For a port
// left out of the raw outputs it goes by the node's reason, as the reference's
// validator does, though the protocol's prose goes by who refused.
func statusAfterError(producer *node, name string) string {
	observation, reason := producer.record.Get("observation"), producer.outcome.reason.Text()
	observed := observation.Get("outputs").Has(name)
	switch {
	case observed && !observation.Has("error") && reason != "":
		return "INVALID"
	case !observed && reason == "OUTPUT_MISSING":
		return "OUTPUT_MISSING"
	}
	return "PRODUCER_ERROR"
}
