package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/net/html/charset"

	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// sniffSize is how much of a file is looked at to tell its format.
const sniffSize = 1024

// Sheet says which sheet to read, of a workbook that has several.
type Sheet struct {
	Given string   // the name that the user gave, if any
	Usual []string // or else the sheet that has one of these names
}

// Open tells the format of a file by its content, and calls use with its table. c is a pass over f, at its start.
func Open(ctx context.Context, f *source.File, c *source.Content, sheet Sheet, use func(Table) error) error {
	start, err := peek(c.Reader)
	if err != nil {
		return err
	}
	switch {
	case bytes.HasPrefix(start, []byte("PAR1")):
		return f.ReadAnywhere(ctx, func(file *io.SectionReader) error { return readParquet(ctx, file, use) })
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return f.ReadAnywhere(ctx, func(file *io.SectionReader) error { return readWorkbook(ctx, file, sheet, use) })
	}
	if err := refuseOthers(start); err != nil {
		return err
	}
	t, err := openStream(c, start)
	if err != nil {
		return err
	}
	return use(t)
}

func peek(r *bufio.Reader) ([]byte, error) {
	start, err := r.Peek(sniffSize)
	if err == io.EOF {
		return start, nil
	}
	return start, err
}

// openStream opens the formats that are text of some kind.
func openStream(c *source.Content, start []byte) (Table, error) {
	in := c.Reader
	encoding, _, hasByteOrderMark := charset.DetermineEncoding(start, "")
	if hasByteOrderMark {
		in = bufio.NewReader(encoding.NewDecoder().Reader(in))
	}
	start, err := peek(in)
	if err != nil {
		return nil, err
	}
	const byteOrderMark = "\uFEFF"
	if bytes.HasPrefix(start, []byte(byteOrderMark)) {
		start = start[len(byteOrderMark):]
		_, _ = in.Discard(len(byteOrderMark)) // it has been peeked
	}
	switch {
	case jsonStart.Match(start):
		return openJSON(in, c.Share)
	case blocksStart.Match(start):
		return openBlocks(in, start, c.Share)
	}
	return openText(in, c.Share)
}

// otherFormats are those that people bring and we do not read, by how their files start.
var otherFormats = []struct{ magic, name, advice string }{
	{magic: "\x93NUMPY", name: "a NumPy .npy file", advice: saveArray},
	{magic: "\x80\x02", name: "a Python pickle", advice: saveTable},
	{magic: "\x80\x03", name: "a Python pickle", advice: saveTable},
	{magic: "\x80\x04", name: "a Python pickle", advice: saveTable},
	{magic: "\x80\x05", name: "a Python pickle", advice: saveTable},
	{magic: "ARROW1", name: "an Arrow or Feather file", advice: saveTable},
	{magic: "FEA1", name: "a Feather file", advice: saveTable},
	{magic: "PARE\x15", name: "an encrypted Parquet file", advice: saveTable},
	{magic: "ORC\x00", name: "an ORC file", advice: saveTable},
	{magic: "ORC\x11", name: "an ORC file", advice: saveTable},
	{magic: "Obj\x01", name: "an Avro file", advice: saveTable},
	{magic: "\x89HDF\r\n", name: "an HDF5 file", advice: saveTable},
	{magic: "SQLite format 3\x00", name: "an SQLite database", advice: saveTable},
	{magic: "\x00\x01\x00\x00Standard ", name: "an Access database", advice: saveTable},
	{magic: "X\n\x00\x00\x00", name: "an R .rds file", advice: saveTable},
	{magic: "RDX2\n", name: "an R data file", advice: saveTable},
	{magic: "RDX3\n", name: "an R data file", advice: saveTable},
	{magic: "$FL2", name: "an SPSS file", advice: saveTable},
	{magic: "<stata_dta>", name: "a Stata file", advice: saveTable},
	{magic: "\xd0\xcf\x11\xe0", name: "an .xls workbook, or one with a password", advice: saveSheet},
	{magic: "%PDF-", name: "a PDF document", advice: saveTable},
	{magic: "{\\rtf", name: "an RTF document", advice: "save it as plain text"},
	{magic: "<?xml", name: "an XML document", advice: saveTable},
	{magic: "<!DOCTYPE", name: "a web page", advice: downloadRaw},
	{magic: "<!doctype", name: "a web page", advice: downloadRaw},
	{magic: "<html", name: "a web page", advice: downloadRaw},
	{magic: "version https://git-lfs", name: "a Git LFS pointer", advice: "fetch the file itself with git lfs pull"},
	{magic: "BZh91AY", name: "a bzip2 archive", advice: unpack},
	{magic: "\xfd7zXZ\x00", name: "an xz archive", advice: unpack},
	{magic: "\x28\xb5\x2f\xfd", name: "a zstd archive", advice: unpack},
	{magic: "7z\xbc\xaf", name: "a 7z archive", advice: unpack},
	{magic: "Rar!\x1a", name: "a RAR archive", advice: unpack},
}

const (
	saveTable   = "save the table as CSV or Parquet"
	saveArray   = "save it as CSV, or as a MAT file with scipy.io.savemat"
	saveSheet   = "save the sheet as CSV or xlsx"
	downloadRaw = "download the data itself, or save the table as CSV"
	unpack      = "unpack it first"
)

func cannotRead(name, advice string) error {
	return fmt.Errorf("%s, which cannot be read; %s", name, advice)
}

// refuseOthers names the format of a file, if it is a known one that we do not read.
func refuseOthers(start []byte) error {
	start = bytes.TrimLeft(start, "\r\n")
	for _, other := range otherFormats {
		if bytes.HasPrefix(start, []byte(other.magic)) {
			return cannotRead(other.name, other.advice)
		}
	}
	const tarMagicAt = 257
	if bytes.HasPrefix(start[min(tarMagicAt, len(start)):], []byte("ustar")) && bytes.IndexByte(start, 0) >= 0 {
		return cannotRead("a tar archive", unpack)
	}
	return nil
}

var errNotText = errors.New("neither text nor a Parquet, xlsx or MAT file; save it as CSV in UTF-8")

// guard turns the panic of a format's library, which a damaged file can cause, into an error.
func guard(format string, read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(format, fmt.Errorf("%v", cause))
		}
	}()
	return read()
}

func damaged(format string, cause error) error {
	return fmt.Errorf("damaged %s file (%v); copy or save it again", format, cause)
}
