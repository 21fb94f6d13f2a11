package provider

import (
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

// Manifest returns the provider's description under Provider Contract 0.1.
func (p Provider) Manifest() jsonvalue.Value {
	capabilities := make([]jsonvalue.Value, len(p.Capabilities))
	for i, c := range p.Capabilities {
		capabilities[i] = c.describe()
	}
	return jsonvalue.Object(
		jsonvalue.Pair("provider_id", jsonvalue.String(p.ID)),
		jsonvalue.Pair("provider_version", jsonvalue.String(p.Version)),
		jsonvalue.Pair("supported_contract_versions", jsonvalue.Strings("0.1")),
		jsonvalue.Pair("supported_vcp_versions", jsonvalue.Strings(protocol.Marker)),
		jsonvalue.Pair("capabilities", jsonvalue.Array(capabilities...)))
}

func (c Capability) describe() jsonvalue.Value {
	orAnything := func(schema jsonvalue.Value) jsonvalue.Value {
		if schema.IsZero() {
			return jsonvalue.Bool(true)
		}
		return schema
	}
	var extensions jsonvalue.Value
	if c.Kind != "" {
		operation := jsonvalue.Object(jsonvalue.Pair("kind", jsonvalue.String(c.Kind)))
		extensions = jsonvalue.Object(jsonvalue.Pair("openverify.operation", operation))
	}
	return jsonvalue.Object(
		jsonvalue.Pair("extensions", extensions),
		jsonvalue.Pair("capability_id", jsonvalue.String(c.ID)),
		jsonvalue.Pair("capability_version", jsonvalue.String(c.Version)),
		jsonvalue.Pair("input_schema", orAnything(c.InputSchema)),
		jsonvalue.Pair("output_schema", orAnything(c.OutputSchema)),
		jsonvalue.Pair("config_schema", orAnything(c.ConfigSchema)),
		jsonvalue.Pair("lifecycle_features", jsonvalue.MustParse(`{"streaming":true,"cancellation":true,"deadlines":false,"resource_reporting":true}`)),
		jsonvalue.Pair("vcp_version", jsonvalue.String(protocol.Marker)))
}
