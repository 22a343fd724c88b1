package input

import (
	"context"
	"errors"
	"io"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// A reader takes each part of a file, which is a table or a MAT file.
type reader struct {
	sheet table.Sheet
	table func(table.Table) error
	mat   func(*workspace) error // nil if a MAT file will not do
}

// readAll reads the parts of a file in turn.
func (r reader) readAll(ctx context.Context, file *source.File) error {
	for _, part := range file.Parts() {
		if err := r.read(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

func (r reader) read(ctx context.Context, part *source.File) error {
	var w *workspace
	err := part.Read(ctx, func(c *source.Content) error {
		start, err := c.Peek(matfile.HeadSize)
		if err != nil && err != io.EOF {
			return err
		}
		format := matfile.Format(start)
		if format == "" {
			return table.Open(ctx, part, c, r.sheet, r.table)
		}
		if r.mat == nil {
			return errors.New("a MAT file, where a table is needed")
		}
		w = &workspace{ctx: ctx, file: part, format: format}
		return w.list(c)
	})
	if err == nil && w != nil {
		err = r.mat(w)
	}
	return source.Blame(part.Name, err)
}

// eachRecord calls do with a copy of each row that is not blank.
func eachRecord(t table.Table, do func(table.Record) error) error {
	return t.Each(func(row *table.Row) error {
		if row.Blank() {
			return nil
		}
		return do(row.Record())
	})
}
