package expr

import (
	"testing"

	"github.com/openverify/openverify/internal/capability/capabilitytest"
	"github.com/openverify/openverify/jsonvalue"
)

const (
	check = iota
	condition
)

func call(t *testing.T, which int, config, variables string) (jsonvalue.Value, error) {
	schemas := jsonvalue.MustParse(`{"amount": {"type": "number"}, "limit": true}`)
	return capabilitytest.Call(t.Context(), Providers()[which], jsonvalue.MustParse(config).With("variables", schemas), jsonvalue.MustParse(variables))
}

func TestCheck(t *testing.T) {
	for _, c := range []struct{ config, status, evidence string }{
		{`{"expr": "amount > limit"}`, "PASS", `[]`},
		{`{"expr": "amount <= limit"}`, "FAIL", `[{"message": "amount <= limit is false: amount is 900, limit is 500",
			"structured_data": {"code": "expression_false", "pointer": ""}}]`},
		{`{"expr": "amount <= 500", "message": "too much"}`, "FAIL", `[{"message": "too much",
			"structured_data": {"code": "expression_false", "pointer": "/amount", "detail": "amount <= 500 is false: amount is 900"}}]`},
	} {
		outputs, err := call(t, check, c.config, `{"amount": 900, "limit": 500}`)
		if capabilitytest.Status(outputs, err) != c.status || !outputs.At("/result/evidence").Equal(jsonvalue.MustParse(c.evidence)) {
			t.Errorf("%s: %v, %v", c.config, outputs, err)
		}
	}
}

func TestCondition(t *testing.T) {
	for variables, want := range map[string]string{`{"amount": 900}`: `{"value":true}`, `{"amount": 5}`: `{"value":false}`} {
		if outputs, err := call(t, condition, `{"expr": "amount > 500"}`, variables); err != nil || outputs.String() != want {
			t.Errorf("%s: %v, %v", variables, outputs, err)
		}
	}
}

func TestAnErrorIsNeverFalse(t *testing.T) {
	for _, c := range []struct{ config, variables, want string }{
		{`{"expr": "false && amount > 1"}`, `{}`, `amount is missing`},
		{`{"expr": "limit.max > 1"}`, `{"limit": {}}`, `limit.max is missing: limit has no field "max"`},
		{`{"expr": "limit"}`, `{"limit": null}`, `limit is null, not true or false`},
		{`{"expr": "amount > 1"}`, `{"amount": "5"}`, `amount > 1: ">" does not apply to "5" and 1`},
		{`{"expr": "1 < amont"}`, `{}`, `the expression is not valid at character 5: unknown variable "amont"; did you mean "amount"?`},
	} {
		for _, which := range []int{check, condition} {
			if _, err := call(t, which, c.config, c.variables); err == nil || err.Error() != c.want {
				t.Errorf("%s:\n got %v\nwant %s", c.config, err, c.want)
			}
		}
	}
}
