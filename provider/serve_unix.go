//go:build unix

package provider

import (
	"os"

	"golang.org/x/sys/unix"
)

// takeStdout returns the real stdout and points descriptor 1 at stderr, so that
// C libraries and child processes cannot write between frames either.
func takeStdout() (*os.File, error) {
	fd, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "stdout"), unix.Dup2(2, 1)
}
