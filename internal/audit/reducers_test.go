package audit

import (
	"slices"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

// A whole record with this much evidence would be far too large for a test.
func TestReducerMayFailOnlyPastTheEvidenceLimit(t *testing.T) {
	member := func(items int) jsonvalue.Value {
		evidence := slices.Repeat([]jsonvalue.Value{jsonvalue.MustParse(`{"message": "m"}`)}, items)
		return knownResult.With("verdict", jsonvalue.String("FAIL")).With("evidence", jsonvalue.Array(evidence...))
	}
	for extra, want := range []bool{false, true} {
		n := &node{
			spec:   jsonvalue.MustParse(`{"aggregate_inputs": ["a", "b"], "config": {"reducer": "ALL"}}`),
			inputs: jsonvalue.Object(jsonvalue.Pair("a", member(1_000_000)), jsonvalue.Pair("b", member(extra))),
		}
		if got := reduce(n); got.mayFail != want || got.failure != "" {
			t.Errorf("with %d over the limit, mayFail is %t and the failure is %q", extra, got.mayFail, got.failure)
		}
	}
}
