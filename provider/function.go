package provider

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/structs"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// NoConfig is the config of a function that takes none.
type NoConfig = struct{}

// New returns a provider that offers one function as one capability. Both are
// called name, which is "id" for version "1", or "id@version".
//
// Input and Config are decoded as by encoding/json; [jsonvalue.Value] takes
// anything. Their schemas follow from their types, and are strict so that a
// mistake cannot pass for a zero value: an unknown key is refused, and so is a
// missing one, unless its field is a pointer, omitempty or omitzero. The inputs
// subject, criterion and members need no field. Config is decoded once and
// shared by all calls, so do not change it.
//
// Output is a [vcp.Result], a [vcp.Decision], a policy's answer, a [Response],
// or a struct or map of output ports.
func New[Input, Config, Output any](name string, fn func(context.Context, Input, Config) (Output, error)) Provider {
	id, version, versioned := strings.Cut(name, "@")
	if !versioned {
		version = "1"
	}
	schema, unwanted := inputSchema(reflect.TypeFor[Input]())
	prepare := func(rawConfig jsonvalue.Value) (Operation, error) {
		config, err := decode[Config](rawConfig)
		if err != nil {
			return Operation{}, fmt.Errorf("reading the config: %w", err)
		}
		return Operation{Call: func(ctx context.Context, rawInput jsonvalue.Value) (Response, error) {
			input, err := decode[Input](without(rawInput, unwanted))
			if err != nil {
				return Response{}, fmt.Errorf("reading the inputs: %w", err)
			}
			output, err := fn(ctx, input, config)
			if err != nil {
				partial, _ := any(output).(Response)
				return partial, err
			}
			return respond(output)
		}}, nil
	}
	return Provider{ID: id, Version: version, Capabilities: []Capability{{
		ID: id, Version: version, Prepare: prepare,
		InputSchema:  schema,
		ConfigSchema: schemaOf(reflect.TypeFor[Config]()),
	}}}
}

// without drops members that would only be encoded to be skipped.
func without(object jsonvalue.Value, keys []string) jsonvalue.Value {
	if keys == nil {
		return object
	}
	var room [8]jsonvalue.Member
	kept := room[:0]
	for key, member := range object.Members() {
		if !slices.Contains(keys, key) {
			kept = append(kept, jsonvalue.Pair(key, member))
		}
	}
	return jsonvalue.Object(kept...)
}

func decode[T any](v jsonvalue.Value) (decoded T, err error) {
	if same, ok := any(v).(T); ok && reflect.TypeFor[T]().Kind() != reflect.Interface {
		return same, nil
	}
	err = v.Decode(&decoded)
	return decoded, err
}

func respond(output any) (response Response, err error) {
	port := ""
	switch output := output.(type) {
	case Response:
		return output, nil
	case vcp.Result:
		port, response.Usage = "result", output.Usage
	case vcp.Decision:
		port = "decision"
	case vcp.Activation, vcp.Selection, vcp.Admission:
	default:
		response.Outputs, err = jsonvalue.Of(output)
		return response, err
	}
	if response.Outputs, err = structs.Encode(output); port != "" {
		response.Outputs = jsonvalue.Object(jsonvalue.Pair(port, response.Outputs))
	}
	return response, err
}
