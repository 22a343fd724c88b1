package input

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/klauspost/compress/gzip"
	"github.com/zeebo/xxh3"
)

// A Source is the bytes of one input file. It can be read many times, by one goroutine at a time.
type Source struct {
	Name string // for messages

	stored *io.SectionReader // the bytes as they are kept, compressed or not
	member *zip.File         // set if they are part of a zip archive
	hash   string            // set by Hash
	close  func() error
	titles func() *Source
}

// FromBytes returns a source for a file held in memory.
func FromBytes(name string, data []byte) *Source {
	return &Source{Name: name, stored: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
}

// openFile opens a file, or standard input for "-".
func openFile(path string) (*Source, error) {
	if path == "-" {
		return spool("standard input", os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, blame(path, err)
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return &Source{Name: path, stored: io.NewSectionReader(file, 0, info.Size()), close: file.Close}, nil
	}
	defer file.Close()
	return spool(path, file)
}

// spool copies a pipe to a temporary file, since it is read once for its hash and again for its content.
func spool(name string, pipe io.Reader) (*Source, error) {
	file, err := os.CreateTemp("", "cofipipe-input-")
	if err != nil {
		return nil, fmt.Errorf("keeping a copy of %s: %w", name, err)
	}
	s := &Source{Name: name, close: file.Close}
	if os.Remove(file.Name()) != nil { // Windows keeps a file while it is open
		s.close = func() error { return errors.Join(file.Close(), os.Remove(file.Name())) }
	}
	size, err := io.Copy(file, io.LimitReader(pipe, maxBytes+1))
	if err != nil {
		err = fmt.Errorf("keeping a copy of %s: %w", name, err)
	} else if size > maxBytes {
		err = blame(name, fmt.Errorf("longer than the limit of %d GiB", maxBytes>>30))
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.stored = io.NewSectionReader(file, 0, size)
	return s, nil
}

// Close releases the file. It does nothing for a nil source.
func (s *Source) Close() error {
	if s == nil || s.close == nil {
		return nil
	}
	return s.close()
}

// Hash identifies the bytes. From then on, reading fails if they are no longer the same.
func (s *Source) Hash(ctx context.Context) (string, error) {
	sum := xxh3.New()
	all := &meter{ctx: ctx, from: io.NewSectionReader(s.stored, 0, s.stored.Size()), limit: s.stored.Size()}
	if _, err := io.CopyBuffer(sum, all, make([]byte, 128<<10)); err != nil {
		return "", blame(s.Name, err)
	}
	s.hash = hexSum(sum)
	return s.hash, nil
}

func hexSum(sum *xxh3.Hasher) string {
	digest := sum.Sum128().Bytes()
	return hex.EncodeToString(digest[:])
}

// A meter counts what is read, and ends the reading at a limit or when its context does.
type meter struct {
	ctx   context.Context
	from  io.Reader
	limit int64
	count atomic.Int64
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.from.Read(p)
	if m.count.Add(int64(n)) > m.limit {
		return 0, fmt.Errorf("it unpacks to more than the limit of %d MiB for a file of its size; unpack it first", m.limit>>20)
	}
	return n, err
}

// content is one pass over a source, decompressed.
type content struct {
	*bufio.Reader
	matFormat string // "" for anything but a MAT file
	file      *meter
	fileSize  int64
}

// share is the part of the file that has been read.
func (c *content) share() float64 { return float64(c.file.count.Load()) / float64(c.fileSize) }

var errChanged = errors.New("the file changed while it was being read; try again")

// read makes one pass over the source.
func (s *Source) read(ctx context.Context, use func(*content) error) error {
	sum := xxh3.New()
	limit := min(max(freeBytes, maxRatio*s.stored.Size()), max(maxBytes, s.stored.Size()))
	c := &content{fileSize: s.stored.Size()}
	c.file = &meter{ctx: ctx, limit: limit, from: io.TeeReader(io.NewSectionReader(s.stored, 0, s.stored.Size()), sum)}
	if s.member != nil { // its CRC, read when the archive was opened, shows a change
		member, err := s.member.Open()
		if err != nil {
			return err
		}
		defer member.Close()
		c.file.from, c.fileSize = member, int64(min(s.member.UncompressedSize64, uint64(limit)))
	}
	c.Reader = bufio.NewReader(c.file)
	if magic, _ := c.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(c.Reader)
		if err != nil {
			return fmt.Errorf("damaged gzip file: %w", err)
		}
		c.Reader = bufio.NewReader(&meter{ctx: ctx, from: unzipped, limit: limit})
	}
	head, err := c.Peek(matfile.HeadSize)
	if err == nil || err == io.EOF {
		c.matFormat = matfile.Format(head)
		err = use(c)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data ends too early; copy or download the file again")
	}
	if err != nil || s.hash == "" || s.member != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, c.file); err != nil {
		return err
	}
	if hexSum(sum) != s.hash {
		return errChanged
	}
	return nil
}

// readEither hands a text file to text. For a MAT file it calls mat with the file's variables.
func (s *Source) readEither(ctx context.Context, text func(*delimited.Text, *content) error, mat func(*workspace) error) error {
	var w *workspace
	err := s.read(ctx, func(c *content) error {
		if c.matFormat == "" {
			table, err := delimited.Open(c)
			if err != nil {
				return err
			}
			return text(table, c)
		}
		if mat == nil {
			return errors.New("a MAT file, where a table of text is needed")
		}
		w = &workspace{ctx: ctx, source: s, format: c.matFormat}
		return matfile.Walk(c, func(v *matfile.Variable) error {
			w.variables = append(w.variables, v.Header())
			return nil
		})
	})
	if err == nil && w != nil {
		err = mat(w)
	}
	return blame(s.Name, err)
}
