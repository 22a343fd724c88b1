// Package boltfile is the only code that knows how bbolt lays out a file.
//
// It writes through bbolt, but reads the pages itself. bbolt checksums only its two meta pages and trusts
// every other length and link, so one flipped bit can make it crash, loop or skip records. This reader
// checks each length and link against the others.
//
// A file is an array of pages. Pages 0 and 1 are the meta pages, which record the last two commits. Each
// names a list of free pages, and the root of a B+tree whose entries are the buckets. Each bucket is a
// B+tree of keys and values, or of further buckets. All numbers are little-endian.
package boltfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
)

const (
	// PageSize is the same on every system, so that a file can move between them.
	PageSize = 4096
	// MinSize is the size of the two meta pages.
	MinSize = metaPages * PageSize

	metaPages = 2
)

// ErrNoMeta is a file in which neither meta page is valid.
var ErrNoMeta = errors.New("no valid meta page")

var littleEndian = binary.LittleEndian

// Meta is bbolt's record of a commit.
type Meta struct {
	Magic, Version, PageSize, Flags uint32

	Root     uint64 // the top page of the tree of buckets
	Sequence uint64
	Freelist uint64 // the first page of the list of free pages
	Pages    uint64 // how many there are
	Commit   uint64 // counts the commits
	Checksum uint64 // FNV-1a of all the above
}

const (
	metaSize         = 64
	metaChecksumSize = 8
)

// Span is a range of bytes in the file.
type Span struct{ At, Size int64 }

// FlawHandler is told of each flaw in the file's structure. If it returns an error, the read fails with it.
// If it returns nil, the read goes on with whatever can be reached.
type FlawHandler func(problem string) error

// File reads one commit of an open file. It takes no lock.
type File struct {
	Size int64 // of the file, when it was read
	Meta Meta

	file    *os.File
	earlier Meta // the commit before
	onFlaw  FlawHandler
}

// Read finds the last commit of a file.
func Read(file *os.File, onFlaw FlawHandler) (*File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	f := &File{Size: info.Size(), file: file, onFlaw: onFlaw}
	metas := f.validMetas()
	switch len(metas) {
	case 0:
		return nil, ErrNoMeta
	case 1:
		f.Meta = metas[0]
		return f, f.flaw("one of its two meta pages is corrupt, so the last change may be lost")
	}
	f.earlier, f.Meta = metas[0], metas[1]
	if f.earlier.Commit > f.Meta.Commit {
		f.earlier, f.Meta = f.Meta, f.earlier
	}
	if f.Size < f.End() {
		return f, f.flaw("it is truncated to %d of its %d bytes", f.Size, f.End())
	}
	return f, nil
}

func (f *File) validMetas() []Meta {
	var valid []Meta
	for page := range int64(metaPages) {
		raw := f.Bytes(Span{At: page*PageSize + pageHeaderSize, Size: metaSize})
		var meta Meta
		if _, err := binary.Decode(raw, littleEndian, &meta); err != nil {
			continue
		}
		sum := fnv.New64a()
		sum.Write(raw[:metaSize-metaChecksumSize])
		if meta.Checksum == sum.Sum64() && meta.PageSize == PageSize {
			valid = append(valid, meta)
		}
	}
	return valid
}

// FallBack makes f read the commit before the last.
func (f *File) FallBack() { f.Meta = f.earlier }

// End is where the last page ends. The file may be longer.
func (f *File) End() int64 { return int64(f.Meta.Pages) * PageSize }

// Fill reads len(buffer) bytes, and tells whether it could.
func (f *File) Fill(buffer []byte, at int64) bool {
	_, err := f.file.ReadAt(buffer, at)
	return err == nil
}

// Bytes reads a span, or returns nil if it cannot.
func (f *File) Bytes(span Span) []byte {
	if span.At+span.Size > f.Size {
		return nil
	}
	buffer := make([]byte, span.Size)
	if !f.Fill(buffer, span.At) {
		return nil
	}
	return buffer
}

func (f *File) flaw(format string, args ...any) error {
	return f.onFlaw(fmt.Sprintf(format, args...))
}
