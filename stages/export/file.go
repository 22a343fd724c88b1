package export

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"
)

// WriteFile makes a file appear whole or not at all. A file that it replaces keeps its mode, and a symbolic
// link stays one. It refuses to replace a folder, a device or a pipe.
func WriteFile(path string, data []byte) error {
	target, err := followLink(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if old != nil && !old.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is a folder, a device or a pipe", path)
	}
	// The temporary file is named by its content, so a repeat takes over what a killed export left,
	// and two at once write the same bytes.
	part := filepath.Join(filepath.Dir(target), fmt.Sprintf(".%s.%x.part", filepath.Base(target), xxh3.Hash(data)))
	defer os.Remove(part)
	if err := writePart(part, data, old); err != nil {
		return err
	}
	err = retryWhileInUse(func() error { return os.Rename(part, target) })
	if errors.Is(err, fs.ErrNotExist) { // the other one got there first
		_, err = os.Stat(target)
	}
	if err != nil {
		return err
	}
	if wasReadOnly := old != nil && old.Mode()&ownerWrites == 0; wasReadOnly {
		return os.Chmod(target, old.Mode().Perm())
	}
	return nil
}

// ownerWrites is a permission that a temporary file always has, so that a repeat can take it over.
const ownerWrites = 0o200

// writePart writes the temporary file that is to replace old, which is nil for a new file.
func writePart(path string, data []byte, old fs.FileInfo) error {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm() | ownerWrites
	}
	file, err := openFile(path, os.O_WRONLY|os.O_CREATE, mode)
	if err != nil {
		return err
	}
	if old != nil {
		_ = file.Chmod(mode) // undoes the umask, on a file system that has modes
	}
	_, writeErr := file.Write(data)
	syncErr := file.Sync()
	return errors.Join(writeErr, syncErr, file.Close())
}

// followLink returns the file that a path stands for. A link to nothing is an error.
func followLink(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil || info.Mode().Type() != fs.ModeSymlink {
		return path, nil
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", fmt.Errorf("cannot write through the link %s: %w", path, err)
	}
	return target, nil
}

// openFile is os.OpenFile for a file that another export may be renaming.
func openFile(path string, flag int, mode fs.FileMode) (*os.File, error) {
	var file *os.File
	err := retryWhileInUse(func() (err error) {
		file, err = os.OpenFile(path, flag, mode)
		return err
	})
	return file, err
}

// retryWhileInUse repeats try for a while if Windows refuses a file that another process has open.
func retryWhileInUse(try func() error) error {
	const (
		accessDenied     = syscall.Errno(5)
		sharingViolation = syscall.Errno(32)
		patience         = 10 * time.Second
		pause            = 5 * time.Millisecond
	)
	start := time.Now()
	for {
		err := try()
		inUse := runtime.GOOS == "windows" && (errors.Is(err, accessDenied) || errors.Is(err, sharingViolation))
		if !inUse || time.Since(start) > patience {
			return err
		}
		time.Sleep(pause)
	}
}
