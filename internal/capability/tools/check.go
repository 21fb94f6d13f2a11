package tools

import (
	"strings"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

const observationSchema = `{"type":"object","properties":{
	"returncode":{"type":"integer"},"stdout":{"type":"string"},"stderr":{"type":"string"},
	"argv":{"type":"array"},"cwd":{"type":"string"}},
	"required":["returncode","stdout","stderr"],"additionalProperties":false}`

func commandCheck() provider.Provider {
	return capability.Standard{
		Name: "command_check", Kind: vcp.Evaluate,
		Inputs: []capability.Field{{Name: "observation", Schema: observationSchema}},
		Config: []capability.Field{
			{Name: "exit_code", Schema: `{"type":"integer"}`},
			{Name: "stdout", Schema: capability.String, Optional: true},
			{Name: "stderr", Schema: capability.String, Optional: true},
		},
		Prepare: func(config jsonvalue.Value) (provider.Operation, error) {
			return capability.Inline(func(input jsonvalue.Value) (jsonvalue.Value, error) {
				return checkObservation(config, input.Get("observation")), nil
			})(config)
		},
	}.Provider()
}

func checkObservation(config, observation jsonvalue.Value) jsonvalue.Value {
	var findings capability.Findings
	if expected, actual := config.Get("exit_code"), observation.Get("returncode"); !expected.Equal(actual) {
		findings.Add(jsonvalue.Object(
			jsonvalue.Pair("actual", actual),
			jsonvalue.Pair("code", jsonvalue.String("unexpected_exit")),
			jsonvalue.Pair("expected", expected)))
	}
	for _, stream := range []string{"stdout", "stderr"} {
		if required := config.Get(stream); !strings.Contains(observation.Get(stream).Text(), required.Text()) {
			findings.Add(jsonvalue.Object(
				jsonvalue.Pair("code", jsonvalue.String("output_missing")),
				jsonvalue.Pair("required", required),
				jsonvalue.Pair("stream", jsonvalue.String(stream))))
		}
	}
	return findings.Outputs(observation)
}
