package export

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// parquet writes the columns that csv does, with the ids as text and the numbers as float32.
func (t table) parquet(w io.Writer) error {
	header := t.header()
	texts := len(header) - len(t.columns) - t.rank
	schema := orderedGroup{Group: parquet.Group{}, order: header}
	for c, name := range header {
		schema.Group[name] = parquet.Leaf(parquet.FloatType)
		if c < texts {
			schema.Group[name] = parquet.String()
		}
	}
	// Without a version in it, the same model gives the same bytes.
	writer := parquet.NewWriter(w, parquet.NewSchema(t.side+"s", schema), parquet.CreatedBy("cofipipe", "1", "1"))
	values := make([]parquet.Value, len(t.ids))
	for c, column := range writer.ColumnWriters() {
		for row := range values {
			values[row] = t.parquetValue(row, c, texts).Level(0, 0, c)
		}
		if _, err := column.WriteRowValues(values); err != nil {
			return err
		}
	}
	return writer.Close()
}

// parquetValue returns one cell of a table that starts with so many columns of text.
func (t table) parquetValue(row, column, texts int) parquet.Value {
	number := column - texts
	switch {
	case column == 0:
		return parquet.ByteArrayValue([]byte(t.ids[row]))
	case number < 0:
		return parquet.ByteArrayValue([]byte(t.titles.Name(t.ids[row])))
	case number < len(t.columns):
		return parquet.FloatValue(t.columns[number].values[row])
	}
	return parquet.FloatValue(t.factors[row*t.rank+number-len(t.columns)])
}

// An orderedGroup keeps its columns in order. A parquet.Group sorts them by name, which puts f10 before f2.
type orderedGroup struct {
	parquet.Group
	order []string
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := make([]parquet.Field, len(g.order))
	for _, field := range g.Group.Fields() {
		fields[slices.Index(g.order, field.Name())] = field
	}
	return fields
}
