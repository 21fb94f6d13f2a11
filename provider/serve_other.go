//go:build !unix

package provider

import "os"

// takeStreams returns the real stdin and stdout, and makes os.Stdout write to
// stderr. It changes the File rather than the variable, which a logger may have copied.
func takeStreams() (in, out *os.File, err error) {
	frames := *os.Stdout
	*os.Stdout = *os.Stderr
	return os.Stdin, &frames, nil
}
