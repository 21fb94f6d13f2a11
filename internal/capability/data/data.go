// Package data offers the capabilities that read and check JSON.
package data

import (
	"context"
	"errors"
	"fmt"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// Providers returns the providers of openverify.json_parse and openverify.schema.
func Providers() []provider.Provider {
	return []provider.Provider{
		capability.Standard{
			Name: "json_parse", Kind: vcp.Derive, Prepare: capability.Inline(parse),
			Inputs:  []capability.Field{{Name: "text", Schema: capability.String}},
			Outputs: []capability.Field{{Name: "value", Schema: capability.Any}},
		}.Provider(),
		capability.Standard{
			Name: "schema", Kind: vcp.Evaluate, Prepare: prepareSchema,
			Inputs: []capability.Field{{Name: "value", Schema: capability.Any}},
			Config: []capability.Field{{Name: "schema", Schema: `{"type":["object","boolean"]}`}},
		}.Provider(),
	}
}

func parse(input jsonvalue.Value) (jsonvalue.Value, error) {
	value, err := jsonvalue.Parse([]byte(input.Get("text").Text()))
	if err != nil {
		return jsonvalue.Value{}, fmt.Errorf("the text is not JSON: %w", err)
	}
	return jsonvalue.Object(jsonvalue.Pair("value", value)), nil
}

// NoFindings returns the provider of openverify.no_findings.
func NoFindings() provider.Provider {
	return capability.Standard{
		Name: "no_findings", Kind: vcp.Evaluate, Prepare: capability.Inline(noFindings),
		Inputs: []capability.Field{{Name: "findings", Schema: capability.Array}},
	}.Provider()
}

func noFindings(input jsonvalue.Value) (jsonvalue.Value, error) {
	var findings capability.Findings
	for _, finding := range input.Get("findings").Items() {
		findings.Add(finding)
	}
	return findings.Outputs(jsonvalue.Value{}), nil
}

func prepareSchema(config jsonvalue.Value) (provider.Operation, error) {
	schema, refusal := jsonschema.Compile(config.Get("schema"))
	if refusal != nil {
		return provider.Operation{}, fmt.Errorf("the schema is invalid: %w", refusal)
	}
	return provider.Operation{Call: func(_ context.Context, input jsonvalue.Value) (provider.Response, error) {
		var findings capability.Findings
		err := schema.Validate(input.Get("value"))
		if mismatch, ok := errors.AsType[*jsonschema.Mismatch](err); ok {
			findings.Add(describe(mismatch))
		} else if err != nil {
			return provider.Response{}, err
		}
		return provider.Response{Outputs: findings.Outputs(jsonvalue.Value{})}, nil
	}}, nil
}

// describe makes one finding, as the reference does, and lists any further
// violations inside it.
func describe(mismatch *jsonschema.Mismatch) jsonvalue.Value {
	described := make([]jsonvalue.Value, len(mismatch.Violations))
	for i, v := range mismatch.Violations {
		described[i] = jsonvalue.Object(
			jsonvalue.Pair("keyword", jsonvalue.String(v.Keyword)),
			jsonvalue.Pair("message", jsonvalue.String(v.String())),
			jsonvalue.Pair("pointer", jsonvalue.String(v.Pointer)))
	}
	finding := described[0].With("code", jsonvalue.String("schema_mismatch"))
	if mismatch.Total == 1 {
		return finding
	}
	return finding.With("others", jsonvalue.Array(described[1:]...)).With("total", jsonvalue.Int(int64(mismatch.Total)))
}
