package input

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// Vectors has a row of numbers for each item, or each user.
type Vectors struct {
	IDs     []string // in the order of the file, each once; if nil, row r is id r+1
	Columns int
	Values  []float32 // row after row
}

// Features are given features. Either part may be nil, but not both.
type Features struct{ Items, Users *Vectors }

// Factors reads a table of item features, or X and Theta from a MAT file.
// A table whose id column is named for users holds user features.
func Factors(ctx context.Context, s *source.File) (*Features, error) {
	f := new(Features)
	err := readEither(ctx, s, func(text *delimited.Text, _ *source.Content) error { return f.readTable(text) }, f.readMAT)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Features) readTable(text *delimited.Text) error {
	sample, _ := text.Choose(func(fields []string) bool { return len(fields) > 1 && slices.ContainsFunc(fields, isNumber) })
	rows := skipNotes(sample)
	var header []string
	if len(rows) > 0 && isFactorHeader(rows) {
		header, rows = rows[0].Fields, rows[1:]
	}
	if len(rows) == 0 {
		return errors.New("holds no features; each line needs an item id and its numbers")
	}
	text.StartAt(rows[0])
	width := usualWidth(rows)
	if header != nil && delimited.Filled(header) == width-1 && hasRowNames(rows) {
		header = append([]string{""}, header...)
	}
	v := new(Vectors)
	id := itemRole.first(header)
	if named := userRole.first(header); named != absent && (id == absent || named < id) {
		id, f.Users = named, v
	} else {
		f.Items = v
	}
	if id == absent || strings.HasSuffix(plainName(header[id]), "title") && id > 0 {
		id = max(slices.IndexFunc(header, isPlainID), 0)
	}
	width = max(width, delimited.Filled(header))
	var features []int
	for at := range width {
		name := []string{field(header, at)}
		isIndex := header != nil && name[0] == ""
		isText := titleRole.in(name) != nil || !slices.ContainsFunc(column(rows, at), func(field string) bool {
			_, ok := feature(field)
			return ok
		})
		if at != id && !isIndex && !isText {
			features = append(features, at)
		}
	}
	if v.Columns = len(features); v.Columns == 0 || v.Columns > maxFeatures {
		return fmt.Errorf("has %d columns of features, where 1 to %d are allowed", v.Columns, maxFeatures)
	}
	seen := map[string]bool{}
	return eachRecord(text, func(record delimited.Record) error {
		name, err := cleanID(field(record.Fields, id))
		switch filled := delimited.Filled(record.Fields); {
		case filled != width:
			return fmt.Errorf("%s has %d fields, not %d", quote(record.Text), filled, width)
		case err != nil:
			return fmt.Errorf("the %w in %s", err, quote(record.Text))
		case seen[name]:
			return fmt.Errorf("the id %s is there twice; the first column should hold the item ids", quote(name))
		case len(v.Values) > maxFactors:
			return fmt.Errorf("more values than the limit of %d", maxFactors)
		}
		seen[name], v.IDs = true, append(v.IDs, name)
		for _, at := range features {
			value, ok := feature(record.Fields[at])
			if !ok {
				return fmt.Errorf("column %d: %w", at+1, badFeature(record.Fields[at]))
			}
			v.Values = append(v.Values, float32(value))
		}
		return nil
	})
}

func isFactorHeader(rows []delimited.Record) bool {
	first := rows[0].Fields
	return first[0] == "" || itemRole.in(first[:1]) != nil || userRole.in(first[:1]) != nil || isPlainID(first[0]) || !slices.ContainsFunc(first, isNumber)
}

// feature reads a number, or a flag as pandas and R write it.
func feature(field string) (float64, bool) {
	switch {
	case strings.EqualFold(field, "true"):
		return 1, true
	case strings.EqualFold(field, "false"):
		return 0, true
	}
	value, ok := number([]byte(field))
	return value, ok && fitsFloat32(value)
}

func badFeature(spelled string) error {
	return fmt.Errorf("the feature %s is not a finite number", quote(spelled))
}

func fitsFloat32(value float64) bool { return math.Abs(value) <= math.MaxFloat32 }

func (f *Features) readMAT(w *workspace) (err error) {
	if f.Items, err = w.vectors("X", "item_ids"); err != nil {
		return err
	}
	if f.Users, err = w.vectors("Theta", "user_ids"); err != nil {
		return err
	}
	switch {
	case f.Items == nil && f.Users == nil:
		return fmt.Errorf("has neither X nor Theta; it holds %s", w)
	case f.Items != nil && f.Users != nil && f.Items.Columns != f.Users.Columns:
		return fmt.Errorf("%s and %s need the same number of columns", w.find("X"), w.find("Theta"))
	}
	return nil
}

// vectors reads a matrix with the ids of its rows, or returns nil if the file has no such variable.
func (w *workspace) vectors(name, idsName string) (*Vectors, error) {
	const maxSparse = 1 << 24 // values: the zeros take no room in the file
	m := w.find(name)
	if m == nil {
		return nil, nil
	}
	size := m.Rows * m.Columns
	if !m.Numeric || size == 0 || m.Columns > maxFeatures || size > maxFactors || m.Sparse && size > maxSparse {
		return nil, fmt.Errorf("%s is not a matrix of real numbers with a row for each id and 1 to %d columns", m, maxFeatures)
	}
	// A first pass checks the values, and shows that they are there before room is made for them.
	err := w.values(m, func(_, _ int, value float64) error {
		if !fitsFloat32(value) {
			return badFeature(spell(value))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	v := &Vectors{Columns: m.Columns, Values: make([]float32, size)}
	err = w.values(m, func(row, column int, value float64) error {
		v.Values[row*v.Columns+column] = float32(value)
		return nil
	})
	ids := w.find(idsName)
	if err != nil || ids == nil {
		return v, err
	}
	if v.IDs, err = w.ids(ids); err == nil && (len(v.IDs) != m.Rows || !distinct(v.IDs)) {
		err = fmt.Errorf("%s does not hold a different id for each row of %s", ids, m)
	}
	return v, err
}

// ids reads a char matrix or a vector of numbers.
func (w *workspace) ids(header *matfile.Variable) (ids []string, err error) {
	if header.Numeric && !header.Sparse {
		err = w.values(header, func(_, _ int, value float64) error {
			ids = append(ids, spell(value))
			return nil
		})
		return ids, err
	}
	err = w.load(header, func(v *matfile.Variable) (err error) {
		ids, err = v.Lines()
		return err
	})
	return ids, err
}
