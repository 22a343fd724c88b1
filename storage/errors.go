package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	bolterrors "go.etcd.io/bbolt/errors"
)

// The kinds of failure that errors.Is tells apart.
var (
	ErrBusy    = errors.New("the store is busy")
	ErrDamaged = errors.New("the store is damaged")
	ErrTooNew  = errors.New("the store is too new")
	ErrNoStore = errors.New("there is no store")
)

// damage is an ErrDamaged with its cause and the way out.
type damage struct{ cause, remedy string }

func (d *damage) Error() string { return d.cause }
func (d *damage) Unwrap() error { return ErrDamaged }

const (
	rerunRemedy   = "repeat the command that made it, which computes it again; `cofipipe check` names the runs affected"
	salvageRemedy = "`cofipipe merge --db NEW.db` with this file's name copies all that is whole into a new store"
	replaceRemedy = "name another file or, if this was a store, restore it from a copy"
)

// lost is damage to something that can be computed again.
func lost(format string, args ...any) error {
	return &damage{fmt.Sprintf(format, args...), rerunRemedy}
}

// broken is damage to the file's structure, or to a record that cannot be computed again.
func broken(format string, args ...any) error {
	return &damage{fmt.Sprintf(format, args...), salvageRemedy}
}

// unreadable is a file from which nothing can be saved.
func unreadable(cause string) error { return &damage{cause, replaceRemedy} }

func boltError(err error) error {
	switch err {
	case bolterrors.ErrTimeout:
		return ErrBusy
	case bolterrors.ErrInvalid, bolterrors.ErrChecksum, bolterrors.ErrVersionMismatch:
		return errNoHeader
	}
	return err
}

var errNoHeader = unreadable("it does not start as a cofipipe store does")

// explained is an error that already names its store and the way out.
type explained struct{ error }

func (e explained) Unwrap() error { return e.error }

// Windows' numbers for ERROR_HANDLE_DISK_FULL and ERROR_DISK_FULL.
const handleDiskFull, diskFull = 39, 112

// explain words err for the user. Every exported method's error passes through it.
func (s *Store) explain(err error) error {
	var damaged *damage
	switch {
	case err == nil, errors.As(err, new(explained)),
		errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.As(err, &damaged) && damaged.remedy == replaceRemedy:
		err = fmt.Errorf("%s is not a store, or is damaged: %w; %s", s.path, err, damaged.remedy)
	case errors.As(err, &damaged):
		err = fmt.Errorf("%s is damaged: %w; %s", s.path, err, damaged.remedy)
	case errors.Is(err, ErrNoStore):
		err = fmt.Errorf("%w at %s; check the path (a first run makes the store)", err, s.path)
	case errors.Is(err, ErrBusy):
		err = fmt.Errorf("%s: %w: another process has kept it locked for %.0f s; try again when that has finished",
			s.path, err, patience.Seconds())
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG),
		isWindowsError(err, handleDiskFull, diskFull):
		err = fmt.Errorf("no room for %s: %w; what was stored is whole, so make room and repeat the command",
			s.path, systemCause(err))
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		err = fmt.Errorf("cannot use %s: %w; to change a store, both the file and its folder must be writable",
			s.path, systemCause(err))
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("cannot create %s: its folder does not exist", s.path)
	default:
		err = fmt.Errorf("%s: %w", s.path, err)
	}
	return explained{err}
}

// systemCause drops the name of the lock or temporary file on which a call failed.
func systemCause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
