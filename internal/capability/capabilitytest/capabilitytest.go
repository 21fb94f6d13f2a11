// Package capabilitytest runs one capability of our own, for its tests.
package capabilitytest

import (
	"context"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/catalog"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// Call binds a provider's one capability, and calls it with an object of
// variables. It returns the outputs, with any Result validated.
func Call(ctx context.Context, p provider.Provider, config, variables jsonvalue.Value) (jsonvalue.Value, error) {
	var none jsonvalue.Value
	offers, err := catalog.New([]provider.Provider{p})
	if err != nil {
		return none, err
	}
	offer, refusal := offers.Bind(p.Capabilities[0].ID, "1", nil)
	if refusal != nil {
		return none, refusal
	}
	if err := offer.CheckConfig(config); err != nil {
		return none, err
	}
	operation, err := offer.Prepare(config)
	if err != nil {
		return none, err
	}
	input := jsonvalue.Object()
	for name, value := range variables.Members() {
		input = input.With(capability.VariablePrefix+name, value)
	}
	response, err := operation.Call(ctx, input)
	if err != nil {
		return none, err
	}
	if result := response.Outputs.Get("result"); !result.IsZero() {
		if _, fault := protocol.Validate("result", result); fault != nil {
			return none, fault
		}
	}
	return response.Outputs, offer.Output.Validate(response.Outputs)
}

// Status returns the state of the Result in what [Call] returned, in one word.
func Status(outputs jsonvalue.Value, err error) string {
	if err != nil {
		return "ERROR"
	}
	if verdict := outputs.At("/result/verdict").Text(); verdict != "" {
		return verdict
	}
	return protocol.Category(outputs.Get("result"))
}
