// Package files holds the standard capabilities that read and select files, and
// the one that narrows findings to some of them.
package files

import (
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/provider"
)

// Providers returns read_text, read_file, select_files and scope.
func Providers(r *roots.Set) []provider.Provider {
	return []provider.Provider{
		reader(r, "read_text", "text", asText),
		reader(r, "read_file", "base64", asBase64),
		selectFiles(r),
		scope(),
	}
}
