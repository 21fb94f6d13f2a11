// Package standard lists the providers that come with openverify.
package standard

import (
	"slices"

	"github.com/openverify/openverify/internal/capability/aggregate"
	"github.com/openverify/openverify/internal/capability/data"
	"github.com/openverify/openverify/internal/capability/policy"
	"github.com/openverify/openverify/internal/capability/text"
	"github.com/openverify/openverify/provider"
)

// Providers returns the standard providers.
func Providers() []provider.Provider {
	return slices.Concat([]provider.Provider{text.Provider()}, data.Providers(), policy.Providers(), []provider.Provider{aggregate.Provider()})
}
