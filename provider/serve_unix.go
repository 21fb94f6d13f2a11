//go:build unix

package provider

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// takeStreams returns the real stdin and stdout. It points descriptor 1 at
// stderr, so that C libraries and child processes cannot write between frames either.
func takeStreams() (in, out *os.File, err error) {
	if in, err = duplicateStdin(); err != nil {
		return nil, nil, err
	}
	fd, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, nil, err
	}
	return in, os.NewFile(uintptr(fd), "stdout"), unix.Dup2(2, 1)
}

// duplicateStdin hands a pipe to the runtime's poller, which takes a fifth off
// the CPU time of a call. A terminal is left alone, since the shell shares its mode.
func duplicateStdin() (*os.File, error) {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return os.Stdin, err
	}
	fd, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 3)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "stdin"), nil
}
