package audit

import "github.com/openverify/openverify/jsonvalue"

// The protocol compares typed objects in normal form: a null that means absent
// is dropped, and a list or map with a default is filled in. Package vcp gives
// that form only for what is valid, and an audit must also compare what is not.

func normalResult(result jsonvalue.Value) jsonvalue.Value {
	if result.Kind() != jsonvalue.KindObject {
		return absent
	}
	result = dropNulls(result, "execution_outcome", "applicability", "determination", "verdict", "score", "severity")
	// Most Results have both of these empty, and need no copy.
	if evidence := result.Get("evidence"); evidence.Kind() != jsonvalue.KindArray || evidence.Len() > 0 {
		result = result.With("evidence", mapItems(evidence, normalEvidence))
	}
	if usage := result.Get("usage"); usage.Kind() != jsonvalue.KindObject || usage.Len() > 0 {
		result = result.With("usage", mapMembers(usage, normalMeasurement))
	}
	return result
}

func normalEvidence(evidence jsonvalue.Value) jsonvalue.Value {
	evidence = dropNulls(evidence, "id", "message", "artifact_ref", "locator", "structured_data")
	return mapField(evidence, "artifact_ref", normalArtifact)
}

// normalMeasurement also rounds, since an amount is a binary64 however it is written.
func normalMeasurement(measurement jsonvalue.Value) jsonvalue.Value {
	measurement = dropNulls(measurement, "value", "minimum", "maximum")
	for _, key := range []string{"value", "minimum", "maximum"} {
		if amount, ok := measurement.Get(key).Float(); ok {
			measurement = measurement.With(key, jsonvalue.Float(amount))
		}
	}
	return measurement
}

func normalDecision(decision jsonvalue.Value) jsonvalue.Value {
	return dropNulls(decision, "destination", "reason")
}

func normalArtifact(artifact jsonvalue.Value) jsonvalue.Value {
	return dropNulls(artifact, "schema_id")
}

func normalResolution(resolution jsonvalue.Value) jsonvalue.Value {
	source := resolution.Get("source")
	if !source.Has("reference") {
		return resolution
	}
	return resolution.With("source", mapField(source, "reference", normalArtifact))
}

func dropNulls(object jsonvalue.Value, keys ...string) jsonvalue.Value {
	for _, key := range keys {
		if object.Get(key).Kind() == jsonvalue.KindNull {
			object = object.With(key, absent)
		}
	}
	return object
}

func mapField(object jsonvalue.Value, key string, f func(jsonvalue.Value) jsonvalue.Value) jsonvalue.Value {
	if !object.Has(key) {
		return object
	}
	return object.With(key, f(object.Get(key)))
}

func mapItems(array jsonvalue.Value, f func(jsonvalue.Value) jsonvalue.Value) jsonvalue.Value {
	var items []jsonvalue.Value
	for _, value := range array.Items() {
		items = append(items, f(value))
	}
	return jsonvalue.Array(items...)
}

func mapMembers(object jsonvalue.Value, f func(jsonvalue.Value) jsonvalue.Value) jsonvalue.Value {
	var members []jsonvalue.Member
	for key, value := range object.Members() {
		members = append(members, jsonvalue.Pair(key, f(value)))
	}
	return jsonvalue.Object(members...)
}
