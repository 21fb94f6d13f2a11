package history

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// lockedByte is far past the end, since Windows keeps readers out of a locked range.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: math.MaxInt32} }

// tryLock takes a lock that lasts until the file is closed, if it is free.
func tryLock(f *os.File, exclusive bool) (done bool, err error) {
	how := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if exclusive {
		how |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	err = windows.LockFileEx(windows.Handle(f.Fd()), how, 0, 1, 0, lockedByte())
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION), err
}

func unlock(f *os.File) error {
	return windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, lockedByte())
}

// syncFolder has nothing to do, since NTFS journals names.
func syncFolder(string) error { return nil }
