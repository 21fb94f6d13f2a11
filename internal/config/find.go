package config

import (
	"fmt"
	"os"
	"path/filepath"
)

// FileName is what a project's configuration is called.
const FileName = "openverify.toml"

// Find loads the openverify.toml of the working directory or of the nearest
// folder above it, looking no further than the top of a git work tree. With
// none, it returns the zero Config.
func Find() (*Config, error) {
	start, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		name := filepath.Join(dir, FileName)
		if info, err := os.Lstat(name); err == nil {
			if dir == start {
				return Load(FileName)
			}
			// The file can name programs to run, and anyone can write to /tmp.
			if !trusted(info) {
				return nil, fmt.Errorf("%s belongs to another user, so it is not trusted; pass --config to use it or another file", name)
			}
			return Load(name)
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return &Config{}, nil
		}
	}
}
