package config

import (
	"path/filepath"
	"strings"
)

// StoreVariable names the environment variable that chooses a store.
const StoreVariable = "OPENVERIFY_STORE"

// History says where a project's runs are kept.
type History struct {
	// Store is a path or a URL. Once loaded, it is "" only if the history is off.
	Store   string `toml:"store"`
	Enabled *bool  `toml:"enabled"`
}

func (h *History) anchor(dir string) {
	path, prefixed := strings.CutPrefix(h.Store, "sqlite:")
	switch {
	case h.Enabled != nil && !*h.Enabled:
		h.Store = ""
	case h.Store == "":
		h.Store = filepath.Join(dir, ".openverify", "history.db")
	case prefixed:
		h.Store = "sqlite:" + within(dir, path)
	case strings.Trim(h.Store, ":") != "memory" && !strings.Contains(h.Store, "://"):
		h.Store = within(dir, h.Store)
	}
}
