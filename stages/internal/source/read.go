package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/zeebo/xxh3"
)

// Limits on what a file may unpack to, far above real use.
const (
	maxBytes  = 64 << 30  // of a pipe, or of a file once unpacked
	freeBytes = 256 << 20 // any file may unpack to this much
	maxRatio  = 500       // of unpacked to packed size, past freeBytes
)

// Most tables unpack to less than 20 times their size. One that goes past that is measured to its end
// before more is read, so that a file past the limit is refused in little memory.
const (
	usualRatio = 20
	judgeAfter = 512 << 10 // unpacked bytes
)

const gzipMagic = "\x1f\x8b"

// ErrChanged says that a file no longer holds what an earlier pass found in it.
var ErrChanged = errors.New("the file changed while it was being read; try again")

// UnpackLimit is the most that a compressed file of the given size may unpack to.
func UnpackLimit(packed int64) int64 {
	return min(max(freeBytes, maxRatio*packed), max(maxBytes, packed))
}

// RowLimit is the most rows that a file of the given size may hold. A few compressed bytes can stand for
// any number of equal rows, each of which takes memory. Real ratings take more than a bit each.
func RowLimit(packed int64) int64 {
	const freeRows, maxRowsPerByte = 1 << 22, 16
	return min(max(freeRows, maxRowsPerByte*packed), math.MaxInt32)
}

// TooLarge is the error for a file that goes past its UnpackLimit.
func TooLarge(limit int64) error {
	return fmt.Errorf("it unpacks to more than the limit of %d MiB for a file of its size", limit>>20)
}

func unpackFirst(limit int64) error { return fmt.Errorf("%w; unpack it first", TooLarge(limit)) }

// A meter counts what is read, and ends the reading at a limit or when its context does.
type meter struct {
	ctx   context.Context
	from  io.Reader
	limit int64
	count atomic.Int64

	check func(count int64) error // if set, it is called before each read
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	if m.check != nil {
		if err := m.check(m.count.Load()); err != nil {
			return 0, err
		}
	}
	n, err := m.from.Read(p)
	if m.count.Add(int64(n)) > m.limit {
		return 0, unpackFirst(m.limit)
	}
	return n, err
}

// Content is one pass over a file, unpacked.
type Content struct {
	*bufio.Reader

	file     *meter // the file, before any gzip is undone
	fileSize int64
	gunzip   *meter // nil unless the file is gzipped
	sum      *xxh3.Hasher
}

// Share is the part of the file that has been read, from 0 to 1.
func (c *Content) Share() float64 { return float64(c.file.count.Load()) / float64(c.fileSize) }

// Read makes one pass over a file, which must be one of Parts.
func (f *File) Read(ctx context.Context, use func(*Content) error) error {
	c, err := f.content(ctx)
	if err != nil {
		return err
	}
	if c.gunzip != nil {
		c.gunzip.check = func(unpacked int64) error {
			if unpacked < judgeAfter || unpacked < usualRatio*c.file.count.Load() {
				return nil
			}
			c.gunzip.check = nil
			return f.measure(ctx)
		}
	}
	err = use(c)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data ends too early; copy or download the file again")
	}
	if err != nil {
		return err
	}
	if f.hash == "" || f.member != nil { // a member's CRC, read when its archive was opened, shows a change
		return nil
	}
	if _, err := io.Copy(io.Discard, c.file); err != nil {
		return err
	}
	if hexSum(c.sum) != f.hash {
		return ErrChanged
	}
	return nil
}

// content starts a pass.
func (f *File) content(ctx context.Context) (*Content, error) {
	limit := UnpackLimit(f.stored.Size())
	c := &Content{fileSize: f.stored.Size(), sum: xxh3.New()}
	c.file = &meter{ctx: ctx, from: io.TeeReader(f.fromStart(), c.sum), limit: limit}
	if f.member != nil {
		if f.member.UncompressedSize64 > uint64(limit) {
			return nil, unpackFirst(limit)
		}
		unzipped, err := f.member.Open() // holds nothing that needs closing
		if err != nil {
			return nil, err
		}
		c.file.from = unzipped
		c.fileSize = int64(f.member.UncompressedSize64)
	}
	c.Reader = bufio.NewReader(c.file)
	magic, err := c.Peek(len(gzipMagic))
	if err != nil && err != io.EOF {
		return nil, err
	}
	if string(magic) != gzipMagic {
		return c, nil
	}
	gunzipped, err := gzip.NewReader(c.Reader)
	if err != nil {
		return nil, fmt.Errorf("damaged gzip file: %w", err)
	}
	c.gunzip = &meter{ctx: ctx, from: gunzipped, limit: limit}
	c.Reader = bufio.NewReader(c.gunzip)
	return c, nil
}

// measure unpacks the whole file and keeps nothing, to see whether it stays within its limit.
func (f *File) measure(ctx context.Context) error {
	c, err := f.content(ctx)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, c)
	return err
}

// ReadAnywhere is Read for formats that are not read from start to end.
// A compressed file is unpacked to the temporary folder first.
func (f *File) ReadAnywhere(ctx context.Context, use func(*io.SectionReader) error) error {
	if f.member != nil || f.startsWith(gzipMagic) {
		return f.Read(ctx, func(c *Content) error {
			unpacked, err := spool(f.Name, c)
			if err != nil {
				return err
			}
			defer unpacked.Close()
			return use(unpacked.stored)
		})
	}
	if err := use(f.fromStart()); err != nil {
		return err
	}
	return f.Read(ctx, func(*Content) error { return nil }) // only to see that it has not changed
}
