package filelock

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// lastByte is the range that is locked. Windows enforces its locks, so the range must hold no data.
func lastByte() *windows.Overlapped {
	return &windows.Overlapped{Offset: math.MaxUint32, OffsetHigh: math.MaxUint32}
}

// Try locks a file, or returns ErrLocked without waiting.
func Try(file *os.File, kind Kind) error {
	flags := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if kind == Exclusive {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, lastByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return err
}

// Close unlocks a file and closes it.
func Close(file *os.File) {
	// Closing alone would unlock it only when Windows gets round to it.
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lastByte())
	file.Close()
}
