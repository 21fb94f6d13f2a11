//go:build !unix

package config

import "io/fs"

// trusted is always true here: who owns a file is not checked on this system.
func trusted(fs.FileInfo) bool { return true }
