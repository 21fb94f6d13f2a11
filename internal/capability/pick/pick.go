// Package pick offers the capability that takes one part of a value, for a
// capability that cannot look inside its inputs itself.
package pick

import (
	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// Provider returns its provider.
func Provider() provider.Provider {
	return capability.Own{
		Name: "pick", Kind: vcp.Derive, Prepare: prepare,
		Config:  []capability.Field{capability.InField, capability.RivalField},
		Outputs: []capability.Field{{Name: "value", Schema: capability.Any}},
	}.Provider()
}

func prepare(config jsonvalue.Value) (provider.Operation, error) {
	place, err := capability.PlaceOf(config)
	if err != nil {
		return provider.Operation{}, err
	}
	return capability.Inline(func(input jsonvalue.Value) (jsonvalue.Value, error) {
		value, err := place.In(input)
		return jsonvalue.Object(jsonvalue.Pair("value", value)), err
	})(config)
}
