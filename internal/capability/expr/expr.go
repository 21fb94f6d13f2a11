// Package expr holds the capabilities that evaluate a CEL expression: "expr",
// which is a check, and "condition", which tells whether a check applies.
package expr

import (
	"context"
	"fmt"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/expression"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// Providers returns the providers of the two capabilities.
func Providers() []provider.Provider {
	source := capability.Field{Name: "expr", Schema: capability.String}
	variables := capability.Field{Name: "variables", Schema: `{"type":"object","additionalProperties":{"type":["object","boolean"]}}`}
	return []provider.Provider{
		capability.Own{
			Name: "expr", Kind: vcp.Evaluate, Prepare: prepareCheck,
			Config: []capability.Field{source, variables, capability.MessageField},
		}.Provider(),
		capability.Own{
			Name: "condition", Kind: vcp.Derive, Prepare: prepareCondition,
			Config:  []capability.Field{source, variables},
			Outputs: []capability.Field{{Name: "value", Schema: `{"type":"boolean"}`}},
		}.Provider(),
	}
}

func prepareCheck(config jsonvalue.Value) (provider.Operation, error) {
	condition, err := compile(config)
	if err != nil {
		return provider.Operation{}, err
	}
	message := config.Get("message").Text()
	return operation(condition, func(ctx context.Context, outcome expression.Outcome) jsonvalue.Value {
		r := capability.Report{Pointer: condition.Pointer(), Message: message}
		if !outcome.Holds {
			r.Fail(capability.Finding{Code: "expression_false", Message: outcome.Explain()})
		}
		return r.Outputs(ctx)
	}), nil
}

func prepareCondition(config jsonvalue.Value) (provider.Operation, error) {
	condition, err := compile(config)
	if err != nil {
		return provider.Operation{}, err
	}
	return operation(condition, func(_ context.Context, outcome expression.Outcome) jsonvalue.Value {
		return jsonvalue.Object(jsonvalue.Pair("value", jsonvalue.Bool(outcome.Holds)))
	}), nil
}

func compile(config jsonvalue.Value) (*expression.Condition, error) {
	condition, refusal := expression.Compile(config.Get("expr").Text(), config.Get("variables"))
	if refusal != nil {
		return nil, fmt.Errorf("the expression is not valid at character %d: %w", refusal.Offset+1, refusal)
	}
	return condition, nil
}

func operation(condition *expression.Condition, outputs func(context.Context, expression.Outcome) jsonvalue.Value) provider.Operation {
	return provider.Operation{Inline: true, Call: func(ctx context.Context, input jsonvalue.Value) (provider.Response, error) {
		outcome, err := condition.Eval(ctx, func(name string) jsonvalue.Value { return input.Get(capability.VariablePrefix + name) })
		if err != nil {
			return provider.Response{}, err
		}
		return provider.Response{Outputs: outputs(ctx, outcome)}, nil
	}}
}
