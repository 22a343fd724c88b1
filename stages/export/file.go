package export

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"
)

// Content writes a file's bytes. Files are streamed, since they can be several times as large as the model.
type Content func(io.Writer) error

func whole(data []byte) Content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// WriteFile makes a file appear whole or not at all. A file that it replaces keeps its mode, and a symbolic
// link stays one. It refuses to replace a folder, a device or a pipe.
func WriteFile(path string, data []byte) error {
	d, err := newDraft(path, hashText(xxh3.Hash128(data)), whole(data))
	if err != nil {
		return err
	}
	defer d.discard()
	return d.commit()
}

// draft is a file that has been written beside its place, under a temporary name.
type draft struct {
	part, target string
	old          fs.FileInfo // of the file to replace, or nil
	hash         string
}

// newDraft names its file by an edition, which must be the same only for the same content. So a repeat
// takes over what a killed export left, and two at once write the same bytes.
func newDraft(path, edition string, content Content) (*draft, error) {
	target, err := followLink(path)
	if err != nil {
		return nil, err
	}
	old, err := os.Stat(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if old != nil && !old.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot write %s: it is a folder, a device or a pipe", path)
	}
	name := fmt.Sprintf(".%s.%x.part", filepath.Base(target), xxh3.HashString(edition))
	d := &draft{part: filepath.Join(filepath.Dir(target), name), target: target, old: old}
	if err := d.write(content); err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

// commit puts the file in its place.
func (d *draft) commit() error {
	err := retryWhileInUse(func() error { return os.Rename(d.part, d.target) })
	if errors.Is(err, fs.ErrNotExist) { // the other one got there first
		_, err = os.Stat(d.target)
	}
	if err != nil {
		return err
	}
	if wasReadOnly := d.old != nil && d.old.Mode()&ownerWrites == 0; wasReadOnly {
		return os.Chmod(d.target, d.old.Mode().Perm())
	}
	return nil
}

// discard removes the file, unless it has been committed.
func (d *draft) discard() { os.Remove(d.part) }

// ownerWrites is a permission that a temporary file always has, so that a repeat can take it over.
const ownerWrites = 0o200

func (d *draft) write(content Content) error {
	mode := fs.FileMode(0o666)
	if d.old != nil {
		mode = d.old.Mode().Perm() | ownerWrites
	}
	file, err := openFile(d.part, os.O_WRONLY|os.O_CREATE, mode)
	if err != nil {
		return err
	}
	if d.old != nil {
		_ = file.Chmod(mode) // undoes the umask, on a file system that has modes
	}
	hasher := xxh3.New()
	writeErr := content(io.MultiWriter(file, hasher))
	d.hash = hashText(hasher.Sum128())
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
