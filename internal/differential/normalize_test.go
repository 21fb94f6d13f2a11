package differential

import (
	"regexp"
	"slices"

	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// incidental matches the run's id and extensions, and the times.
var incidental = regexp.MustCompile(`^/(run_id|extensions)$|^(/nodes/\d+)?/(started|finished)_at$`)

var nodeRecord = regexp.MustCompile(`^/nodes/\d+$`)

// freeText lists the failures whose message each implementation words for
// itself. Any other message is a constant of the protocol, and is compared.
var freeText = []string{provider.CodeComputation, "INVALID_INPUT", "INVALID_CONFIG", "INVALID_PROVIDER_OUTPUT"}

// normalize removes from a record what two implementations need not agree on.
func normalize(record jsonvalue.Value) jsonvalue.Value {
	return rewrite(record, "", func(pointer string, part jsonvalue.Value) jsonvalue.Value {
		switch code := part.Get("code").Text(); {
		case incidental.MatchString(pointer):
			return jsonvalue.Value{}
		case nodeRecord.MatchString(pointer):
			return withoutTiming(part)
		case slices.Contains(freeText, code):
			return without(part, "message")
		case code == "schema_mismatch": // ours also says where and why
			return without(part, "message", "pointer", "keyword", "others", "total")
		}
		return part
	})
}

// withoutTiming drops the value of the runtime's own measurement of a node,
// which has another name when the provider reported a wall_time too.
func withoutTiming(node jsonvalue.Value) jsonvalue.Value {
	usage, name := node.Get("usage"), "wall_time"
	if node.At("/observation/usage").Has(name) {
		name = "relay_wall_time"
	}
	if !usage.Has(name) {
		return node
	}
	return node.With("usage", usage.With(name, without(usage.Get(name), "value")))
}

func without(object jsonvalue.Value, keys ...string) jsonvalue.Value {
	for _, key := range keys {
		object = object.With(key, jsonvalue.Value{})
	}
	return object
}
