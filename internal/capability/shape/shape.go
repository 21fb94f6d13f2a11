// Package shape offers the checks on the form of a value: that a text is JSON,
// and that a value satisfies a JSON Schema.
package shape

import (
	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// Providers returns the providers of the capabilities "schema" and "json".
func Providers() []provider.Provider {
	return []provider.Provider{
		capability.Check{
			Name: "schema", Prepare: prepareSchema,
			Config: []capability.Field{{Name: "schema", Schema: `{"type":["object","boolean"]}`}},
		}.Provider(),
		capability.Own{
			Name: "json", Kind: vcp.Evaluate, Prepare: prepareJSON,
			Config:  []capability.Field{capability.InField, capability.RivalField, capability.MessageField, {Name: "code_fence", Schema: `{"type":"boolean"}`, Optional: true}},
			Outputs: []capability.Field{{Name: "value", Schema: capability.Any}},
		}.Provider(),
	}
}
