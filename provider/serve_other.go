//go:build !unix

package provider

import "os"

// takeStdout returns the real stdout and makes os.Stdout write to stderr. It
// changes the File rather than the variable, which a logger may have copied.
func takeStdout() (*os.File, error) {
	frames := *os.Stdout
	*os.Stdout = *os.Stderr
	return &frames, nil
}
