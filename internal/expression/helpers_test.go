package expression

import (
	"context"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

var schemas = jsonvalue.MustParse(`{
	"amount": {"type": "number"}, "count": {"type": "integer"}, "text": {"type": "string"}, "ok": {"type": "boolean"},
	"note": {"type": ["string", "null"]}, "tags": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
	"data": true, "unit-price": {"type": "number"},
	"rates": {"type": "object", "additionalProperties": {"type": "number"}},
	"order": {"type": "object", "additionalProperties": false, "properties": {
		"total": {"type": "number"},
		"customer": {"type": ["object", "null"], "properties": {"email": {"type": "string"}}},
		"items": {"type": "array", "items": {"type": "object", "additionalProperties": false,
			"properties": {"qty": {"type": "integer"}, "price": {"type": "number"}}}}}}}`)

// untyped compiles an expression whose variables may be anything.
func untyped(t testing.TB, source string, data jsonvalue.Value) *Condition {
	t.Helper()
	variables := jsonvalue.Object()
	for name := range data.Members() {
		variables = variables.With(name, jsonvalue.Bool(true))
	}
	c, refusal := Compile(source, variables)
	if refusal != nil {
		t.Fatalf("%s: refused: %v", source, refusal)
	}
	return c
}

func evaluate(t testing.TB, source string, data jsonvalue.Value) (Outcome, error) {
	t.Helper()
	return untyped(t, source, data).Eval(context.Background(), data.Get)
}

func wantTrue(t *testing.T, data jsonvalue.Value, sources ...string) {
	t.Helper()
	for _, source := range sources {
		if outcome, err := evaluate(t, source, data); err != nil {
			t.Errorf("%s: %v", source, err)
		} else if !outcome.Holds {
			t.Error(outcome.Explain())
		}
	}
}
