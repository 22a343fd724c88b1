package input

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// A workspace is a MAT file whose variables have been listed. Each use of a variable is another pass over the file.
type workspace struct {
	ctx       context.Context
	file      *source.File
	format    string
	variables []*matfile.Variable // headers only
}

func (w *workspace) list(content io.Reader) error {
	return matfile.Walk(content, func(v *matfile.Variable) error {
		w.variables = append(w.variables, v.Header())
		return nil
	})
}

// find returns the variable with the name, or nil. As in MATLAB, the last of that name counts.
func (w *workspace) find(name string) *matfile.Variable {
	for _, v := range slices.Backward(w.variables) {
		if v.Name == name {
			return v
		}
	}
	return nil
}

// load passes on one of the variables with its content.
func (w *workspace) load(header *matfile.Variable, use func(*matfile.Variable) error) error {
	wanted := slices.Index(w.variables, header)
	at := -1
	return w.file.Read(w.ctx, func(c *source.Content) error {
		return matfile.Walk(c, func(v *matfile.Variable) error {
			at++
			if at != wanted {
				return nil
			}
			if v.String() != header.String() {
				return source.ErrChanged
			}
			return use(v)
		})
	})
}

// values visits the values of a variable, and says where an error of visit lies.
func (w *workspace) values(header *matfile.Variable, visit matfile.Visitor) error {
	return w.load(header, func(v *matfile.Variable) error {
		return v.Values(func(row, column int, value float64) error {
			if err := visit(row, column, value); err != nil {
				return atCell(v, row, column, err)
			}
			return nil
		})
	})
}

func atCell(v *matfile.Variable, row, column int, err error) error {
	return fmt.Errorf("%s(%d,%d): %w", v.Name, row+1, column+1, err)
}

// ids reads a char matrix, a cell array of text or a vector of numbers.
func (w *workspace) ids(header *matfile.Variable) ([]string, error) {
	var ids []string
	if header.Numeric && !header.Sparse {
		err := w.values(header, func(_, _ int, value float64) error {
			ids = append(ids, table.SpellReal(value))
			return nil
		})
		return ids, err
	}
	err := w.load(header, func(v *matfile.Variable) (err error) {
		ids, err = v.Lines()
		return err
	})
	return ids, err
}

// asTable returns a full matrix as a table whose columns have no names.
func (w *workspace) asTable(v *matfile.Variable) (table.Table, error) {
	open := func(wanted []int, rows int) (table.Cursor, error) {
		// The values come one column after another, so those that are wanted are all read at once.
		// The first call is for a few rows, and shows that the others are really there.
		columns := make([][]float64, v.Columns)
		for _, column := range wanted {
			columns[column] = make([]float64, rows)
		}
		err := w.values(v, func(row, column int, value float64) error {
			if row < len(columns[column]) {
				columns[column][row] = value
			}
			return nil
		})
		done := 0
		cursor := func(b *table.Batch) error {
			for c, column := range wanted {
				b.Columns[c] = table.Column{Kind: table.Real, Reals: columns[column][done : done+b.Rows]}
			}
			done += b.Rows
			return nil
		}
		return cursor, err
	}
	return (&table.Columns{Format: w.describe(v), Width: v.Columns, Rows: v.Rows, Open: open}).Start()
}

func (w *workspace) describe(v *matfile.Variable) string { return w.format + ", " + v.String() }

// String lists the variables.
func (w *workspace) String() string {
	names := make([]string, len(w.variables))
	for i, v := range w.variables {
		names[i] = v.String()
	}
	return cmp.Or(source.SomeOf(names), "no variables")
}
