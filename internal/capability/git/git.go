// Package git holds the standard capabilities that ask git what has changed. It
// uses git's plumbing, which writes nothing and ignores how the user likes to
// see a diff.
package git

import (
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/provider"
)

// Providers returns git_scope and candidate_unchanged.
func Providers(r *roots.Set) []provider.Provider {
	return []provider.Provider{scope(r), unchanged(r)}
}
