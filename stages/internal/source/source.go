// Package source finds and opens the files that users name: plain or gzipped files, pipes, folders,
// zip archives and downloaded data sets. It deals in bytes; package input says what they mean.
package source

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/zeebo/xxh3"
)

// ErrBad matches, with errors.Is, every error that is the fault of an input file.
var ErrBad = errors.New("bad input")

type badFile struct {
	name  string
	cause error
}

func (e badFile) Error() string   { return e.name + ": " + e.cause.Error() }
func (e badFile) Unwrap() []error { return []error{ErrBad, e.cause} }

// Blame marks err as the fault of the named file. It leaves alone nil, the end of a context,
// and an error that already names its file.
func Blame(name string, err error) error {
	if err == nil || errors.Is(err, ErrBad) {
		return err
	}
	for _, stopped := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, stopped) {
			return stopped
		}
	}
	if withPath, ok := err.(*fs.PathError); ok {
		err = withPath.Err
	}
	return badFile{name: name, cause: err}
}

// SomeOf lists names for a message, and counts those that would make it too long.
func SomeOf(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// A File is the bytes of one input, or of several parts that are read as one.
// It can be read many times, by one goroutine at a time.
type File struct {
	Name string // for messages

	stored *io.SectionReader // the bytes as they are kept, compressed or not
	member *zip.File         // set if they are part of a zip archive
	parts  []*File           // set instead of stored if there are several
	hash   string            // set by Hash
	close  func() error
	titles func() *File
}

// FromBytes returns a file that is held in memory.
func FromBytes(name string, data []byte) *File {
	return &File{Name: name, stored: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
}

// joined returns one File for the parts, which takes over their closing.
func joined(name string, parts []*File) *File {
	if len(parts) == 1 {
		return parts[0]
	}
	whole := &File{Name: name, titles: parts[0].titles, close: func() error { return closeAll(parts) }}
	for _, part := range parts {
		whole.parts = append(whole.parts, part.Parts()...)
	}
	return whole
}

func closeAll(files []*File) error {
	var errs []error
	for _, file := range files {
		errs = append(errs, file.Close())
	}
	return errors.Join(errs...)
}

// Parts returns the files to read, in order. Most files are their own only part.
func (f *File) Parts() []*File {
	if f.parts == nil {
		return []*File{f}
	}
	return f.parts
}

// Size is the number of bytes that the parts take as they are kept.
func (f *File) Size() int64 {
	var size int64
	for _, part := range f.Parts() {
		size += part.stored.Size()
	}
	return size
}

// TitlesBeside returns the titles file next to f, or nil. Read it before closing f, and close it.
func (f *File) TitlesBeside() *File {
	if f.titles == nil {
		return nil
	}
	return f.titles()
}

// Close releases the file. It does nothing for nil.
func (f *File) Close() error {
	if f == nil || f.close == nil {
		return nil
	}
	return f.close()
}

// Hash identifies the bytes. From then on, reading fails if they are no longer the same.
func (f *File) Hash(ctx context.Context) (string, error) {
	if f.parts != nil {
		return f.hashParts(ctx)
	}
	hash, err := f.hashStored(ctx)
	if err != nil {
		return "", Blame(f.Name, err)
	}
	f.hash = hash
	return hash, nil
}

func (f *File) hashParts(ctx context.Context) (string, error) {
	sum := xxh3.New()
	for _, part := range f.parts {
		hash, err := part.Hash(ctx)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(sum, "part", hash)
	}
	return hexSum(sum), nil
}

func (f *File) hashStored(ctx context.Context) (string, error) {
	const bufferSize = 128 << 10
	sum := xxh3.New()
	all := &meter{ctx: ctx, from: f.fromStart(), limit: f.stored.Size()}
	if _, err := io.CopyBuffer(sum, all, make([]byte, bufferSize)); err != nil {
		return "", err
	}
	return hexSum(sum), nil
}

func hexSum(sum *xxh3.Hasher) string {
	digest := sum.Sum128().Bytes()
	return hex.EncodeToString(digest[:])
}

// fromStart returns a new reader of the stored bytes.
func (f *File) fromStart() *io.SectionReader {
	return io.NewSectionReader(f.stored, 0, f.stored.Size())
}

// startsWith reports whether the stored bytes start with the magic number of a format.
func (f *File) startsWith(magic string) bool {
	head := make([]byte, len(magic))
	_, err := f.stored.ReadAt(head, 0)
	return err == nil && string(head) == magic
}

// openFile opens a file or a pipe, or standard input for "-".
func openFile(path string) (*File, error) {
	if path == "-" {
		return spool("standard input", os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, Blame(path, err)
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		return &File{Name: path, stored: io.NewSectionReader(file, 0, info.Size()), close: file.Close}, nil
	}
	defer file.Close()
	return spool(path, file)
}

// spool copies a stream to a temporary file, so that it can be read more than once.
func spool(name string, stream io.Reader) (*File, error) {
	temporary, err := os.CreateTemp("", "cofipipe-input-")
	if err != nil {
		return nil, fmt.Errorf("keeping a copy of %s: %w", name, err)
	}
	f := &File{Name: name, close: temporary.Close}
	if err := os.Remove(temporary.Name()); err != nil { // Windows keeps a file while it is open
		f.close = func() error { return errors.Join(temporary.Close(), os.Remove(temporary.Name())) }
	}
	size, err := io.Copy(temporary, io.LimitReader(stream, maxBytes+1))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("keeping a copy of %s: %w", name, err), f.Close())
	}
	if size > maxBytes {
		tooLong := fmt.Errorf("longer than the limit of %d GiB", maxBytes>>30)
		return nil, errors.Join(Blame(name, tooLong), f.Close())
	}
	f.stored = io.NewSectionReader(temporary, 0, size)
	return f, nil
}

// Badf returns an error that is ErrBad, for a fault that lies in no single file.
func Badf(format string, args ...any) error { return bad{fmt.Errorf(format, args...)} }

type bad struct{ error }

func (e bad) Unwrap() []error { return []error{ErrBad, e.error} }
