package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"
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
	rerunRemedy = "repeat the command that made it, which computes it again; " +
		"`cofipipe check` names the runs affected"
	salvageRemedy = "`cofipipe merge --db NEW.db` with this file's name copies all that is whole into a new store"
	replaceRemedy = "name another file or, if this was a store, restore it from a copy"
)

// lost is damage to something that can be computed again.
func lost(cause string) error { return &damage{cause: cause, remedy: rerunRemedy} }

// broken is damage to the file's structure, or to a record that cannot be computed again.
func broken(cause string) error { return &damage{cause: cause, remedy: salvageRemedy} }

// unreadable is a file from which nothing can be saved.
func unreadable(cause string) error { return &damage{cause: cause, remedy: replaceRemedy} }

// explained is an error that already names its store and the way out.
type explained struct{ error }

func (e explained) Unwrap() error { return e.error }

// explain words err for the user. Every exported method's error passes through it.
func (s *Store) explain(err error) error {
	_, isExplained := errors.AsType[explained](err)
	isCancelled := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	if err == nil || isExplained || isCancelled {
		return err
	}
	return explained{withRemedy(s.path, err)}
}

func withRemedy(path string, err error) error {
	if damaged, ok := errors.AsType[*damage](err); ok {
		if damaged.remedy == replaceRemedy {
			return fmt.Errorf("%s is not a store, or is damaged: %w; %s", path, err, damaged.remedy)
		}
		return fmt.Errorf("%s is damaged: %w; %s", path, err, damaged.remedy)
	}
	if cause := lackOfRoom(err); cause != nil {
		return fmt.Errorf("no room for %s: %w; what was stored is whole, so make room and repeat the command",
			path, cause)
	}
	switch {
	case errors.Is(err, ErrNoStore):
		return fmt.Errorf("%w at %s; check the path (a first run makes the store)", err, path)
	case errors.Is(err, ErrBusy):
		return fmt.Errorf("%s: %w: another process has kept it locked for %.0f s; try again when that has finished",
			path, err, patience.Seconds())
	case errors.Is(err, errNoLocks):
		return fmt.Errorf("cannot use %s: %w; keep the store on a local disk, or mount this one with locks", path, err)
	case errors.Is(err, fs.ErrPermission), hasCode(err, readOnlyCodes):
		return fmt.Errorf("cannot use %s: %w; to change a store, both the file and its folder must be writable",
			path, systemCause(err))
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot create %s: its folder does not exist", path)
	default:
		return fmt.Errorf("%s: %w", path, err)
	}
}

// lackOfRoom returns the code in err that says that the disk is full, or nil. It compares text, because
// bbolt passes on only the text of a failure to lengthen the file.
func lackOfRoom(err error) error {
	for _, code := range noRoomCodes {
		if errors.Is(err, code) || strings.HasSuffix(err.Error(), ": "+code.Error()) {
			return code
		}
	}
	return nil
}

func hasCode(err error, codes []syscall.Errno) bool {
	code, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(codes, code)
}

// systemCause drops the name of the lock or temporary file on which a call failed.
func systemCause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
