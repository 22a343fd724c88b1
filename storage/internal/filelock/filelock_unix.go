//go:build unix

package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Try locks a file, or returns ErrLocked without waiting.
func Try(file *os.File, kind Kind) error {
	how := unix.LOCK_SH
	if kind == Exclusive {
		how = unix.LOCK_EX
	}
	err := unix.Flock(int(file.Fd()), how|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrLocked
	}
	return err
}

// Close unlocks a file and closes it.
func Close(file *os.File) {
	// Closing alone would not unlock it while a child process that is just starting shares the handle.
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
	file.Close()
}
