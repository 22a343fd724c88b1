package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

const (
	parquetFormat = "Parquet"

	maxParquetColumns = 20_000
	// Each column that is being read holds a page, which may have all its rows.
	// So a file at its limit of rows can have only so many read at once, which is enough for a list.
	mostFullColumns = 8
)

func readParquet(ctx context.Context, stored *io.SectionReader, use func(Table) error) error {
	var file *parquet.File
	err := guard(parquetFormat, func() (err error) {
		file, err = openParquet(stored)
		return err
	})
	if err != nil {
		return err
	}
	columns := &Columns{Format: parquetFormat, Rows: int(file.NumRows())}
	leaves := leavesOf(file.Root())
	for _, leaf := range leaves {
		columns.Names = append(columns.Names, columnName(leaf))
	}
	columns.Width = len(leaves)
	if columns.Width > maxParquetColumns {
		return fmt.Errorf("has more columns than the limit of %d", maxParquetColumns)
	}
	maxValues := mostFullColumns * source.RowLimit(stored.Size())
	columns.Open = func(wanted []int, rows int) (Cursor, error) {
		if int64(len(wanted))*int64(rows) > maxValues {
			return nil, fmt.Errorf("declares more values than the limit of %d for a file of its size", maxValues)
		}
		return parquetCursor(ctx, leaves, wanted, rows), nil
	}
	t, err := columns.Start()
	if err != nil {
		return err
	}
	return use(t)
}

func openParquet(stored *io.SectionReader) (*parquet.File, error) {
	const bufferSize = 16 << 10 // for each column
	file, err := parquet.OpenFile(stored, stored.Size(),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(bufferSize))
	if err != nil {
		return nil, damaged(parquetFormat, err)
	}
	maxRows := source.RowLimit(stored.Size())
	if file.NumRows() < 0 || file.NumRows() > maxRows {
		return nil, fmt.Errorf("declares %d rows, where the limit for a file of its size is %d", file.NumRows(), maxRows)
	}
	return file, checkPages(file, stored, maxRows)
}

// checkPages reads the header of every page, since the library makes room for whatever one declares.
func checkPages(file *parquet.File, stored *io.SectionReader, maxValues int64) error {
	limit := source.UnpackLimit(stored.Size())
	var rows, unpacked int64
	for _, group := range file.Metadata().RowGroups {
		rows += group.NumRows
		for _, chunk := range group.Columns {
			size, err := unpackedSize(stored, &chunk.MetaData, maxValues)
			if err != nil {
				return damaged(parquetFormat, err)
			}
			unpacked += size
			if unpacked > limit {
				return source.TooLarge(limit)
			}
		}
	}
	if rows != file.NumRows() {
		return damaged(parquetFormat, errors.New("its counts of rows disagree"))
	}
	return nil
}

// unpackedSize adds up the pages of one column in one row group.
func unpackedSize(stored *io.SectionReader, chunk *format.ColumnMetaData, maxValues int64) (int64, error) {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	if start < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > stored.Size()-start {
		return 0, errors.New("a column lies outside the file")
	}
	pages := io.NewSectionReader(stored, start, chunk.TotalCompressedSize)
	var size int64
	for at := int64(0); at < pages.Size(); {
		header, headerSize, err := pageHeader(io.NewSectionReader(pages, at, pages.Size()-at))
		if err != nil {
			return 0, err
		}
		at += headerSize + int64(header.CompressedPageSize)
		values := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues,
			header.DictionaryPageHeader.V.NumValues)
		negative := header.CompressedPageSize < 0 || header.UncompressedPageSize < 0
		if negative || at > pages.Size() || int64(values) > maxValues {
			return 0, errors.New("a page does not fit its column")
		}
		size += int64(header.UncompressedPageSize)
	}
	return size, nil
}

// pageHeader reads the header that a page starts with, and returns it with its size.
func pageHeader(page *io.SectionReader) (*format.PageHeader, int64, error) {
	const usualSize, maxSize = 1 << 10, 1 << 20 // a header may quote the least and the greatest value
	var err error
	for _, size := range []int64{usualSize, maxSize} {
		start := make([]byte, min(size, page.Size()))
		if _, err := page.ReadAt(start, 0); err != nil {
			return nil, 0, err
		}
		header := new(format.PageHeader)
		reader := new(thrift.CompactProtocol).NewReaderFromBytes(start)
		err = thrift.NewDecoder(reader).Decode(header)
		if err == nil {
			return header, int64(reader.BytesRead()), nil
		}
	}
	return nil, 0, err
}

// leavesOf lists the columns that hold values. The fields of a struct are columns; lists and maps are left out.
func leavesOf(column *parquet.Column) []*parquet.Column {
	var leaves []*parquet.Column
	for _, child := range column.Columns() {
		switch {
		case child.MaxRepetitionLevel() > 0:
		case child.Leaf():
			leaves = append(leaves, child)
		default:
			leaves = append(leaves, leavesOf(child)...)
		}
	}
	return leaves
}

// columnName gives the unnamed index of pandas the empty name that it has in CSV.
func columnName(leaf *parquet.Column) string {
	if strings.HasPrefix(leaf.Name(), "__index_level_") {
		return ""
	}
	return strings.Join(leaf.Path(), ".")
}

func parquetCursor(ctx context.Context, leaves []*parquet.Column, wanted []int, rows int) Cursor {
	readers := make([]*pageReader, len(wanted))
	errs := make([]error, len(wanted))
	return func(b *Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows -= b.Rows
		parallel.For(len(wanted), func(c int) {
			errs[c] = guard(parquetFormat, func() error {
				if readers[c] == nil {
					readers[c] = newPageReader(leaves[wanted[c]])
				}
				return readers[c].read(&b.Columns[c], b.Rows)
			})
			if rows == 0 { // the head reads every column, and must not hold a page of each
				readers[c] = nil
			}
		})
		for _, err := range errs {
			if err != nil {
				return err
			}
		}
		return nil
	}
}
