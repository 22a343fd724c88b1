package input

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// Vectors has a row of numbers for each item, or each user.
type Vectors struct {
	IDs     []string // in the order of the file, each once; if nil, row r is id r+1
	Columns int
	Values  []float32 // row after row
}

// Features are given factors. Either part may be nil, but not both.
type Features struct{ Items, Users *Vectors }

// featuresKind is a table with an id and some numbers for each item, or for each user.
var featuresKind = &kind{
	head: func(t table.Table) table.Head {
		return t.Head(func(fields []string) bool { return len(fields) > 1 && slices.ContainsFunc(fields, isQuantity) })
	},
	leastWidth:  2,
	headerRoles: []role{ownerRole},
	isHeader: func(rows []table.Record) bool { // features may be named by numbers
		corner := rows[0].Fields[0]
		return corner == "" || len(corner) > 1 && ownerRole.isNamed(corner) || hasWordsAboveNumbers(rows)
	},
	roles: []role{ownerRole},
	byPosition: func(l *layout, _ options) error {
		l.width = max(usualWidth(l.rows), table.Filled(l.header))
		return l.placeOwnID(ownerRole)
	},
	needs: []role{ownerRole},
}

// Factors reads a table of item features, or X and Theta from a MAT file.
// A table whose id column is named for users holds user features.
func Factors(ctx context.Context, file *source.File) (*Features, error) {
	f := new(Features)
	parts := reader{sheet: table.Sheet{Usual: []string{"features", "items"}}, table: f.readTable, mat: f.readMAT}
	if len(file.Parts()) > 1 {
		parts.mat = nil
	}
	if err := parts.readAll(ctx, file); err != nil {
		return nil, err
	}
	for _, v := range []*Vectors{f.Items, f.Users} {
		if v != nil && len(file.Parts()) > 1 && !distinct(v.IDs) {
			return nil, source.Blame(file.Name, errors.New("an id is in more than one of its files"))
		}
	}
	return f, nil
}

func (f *Features) readTable(t table.Table) error {
	l, err := featuresKind.readLayout(t, options{})
	if errors.Is(err, errEmpty) {
		return errors.New("holds no features; each line needs an item id and its numbers")
	}
	if err != nil {
		return err
	}
	columns := slices.DeleteFunc(l.spare(), func(at int) bool { return !l.isFeature(at) })
	if len(columns) == 0 || len(columns) > maxFeatures {
		return fmt.Errorf("has %d columns of features, where 1 to %d are allowed", len(columns), maxFeatures)
	}
	whose, target := itemRole, &f.Items
	if userRole.isNamed(table.Field(l.names, l.at[ownerRole])) {
		whose, target = userRole, &f.Users
	}
	if *target == nil {
		*target = &Vectors{Columns: len(columns)}
	}
	v := *target
	if v.Columns != len(columns) {
		return fmt.Errorf("has %d columns of features, but the files before it have %d", len(columns), v.Columns)
	}
	seen := map[string]bool{}
	return eachRecord(t, func(record table.Record) error {
		filled := table.Filled(record.Fields)
		if filled > l.width || len(record.Fields) < l.width {
			return fmt.Errorf("%s has %d fields, not %d", table.Quote(record.Text), filled, l.width)
		}
		id, err := cleanID(l.field(record, ownerRole))
		if err != nil {
			return badID(whose.String(), err, record)
		}
		if seen[id] {
			return fmt.Errorf("the id %s is there twice; the first column should hold the item ids", table.Quote(id))
		}
		seen[id] = true
		return v.add(id, record.Fields, columns)
	})
}

// isFeature reports whether a spare column holds a feature: not a title, nor other text,
// nor the column that our own export has before its features.
func (l *layout) isFeature(at int) bool {
	name := table.Field(l.names, at)
	isTitle := titleRole.isNamed(name) && !itemWord().MatchString(plainName(name))
	isOurExtra := (name == "offset" || name == "popularity") && table.Field(l.names, at+1) == "f1"
	return !isTitle && !isOurExtra && slices.ContainsFunc(l.column(at), isQuantity)
}

func (v *Vectors) add(id string, fields []string, columns []int) error {
	if len(v.Values) > maxFactors {
		return fmt.Errorf("more values than the limit of %d", maxFactors)
	}
	v.IDs = append(v.IDs, id)
	for _, at := range columns {
		value, ok := quantity([]byte(fields[at]))
		if !ok || !fitsFloat32(value) {
			return fmt.Errorf("column %d: %w", at+1, badFeature(fields[at]))
		}
		v.Values = append(v.Values, float32(value))
	}
	return nil
}

func badFeature(spelled string) error {
	return fmt.Errorf("the feature %s is not a finite number", table.Quote(spelled))
}

func fitsFloat32(value float64) bool { return math.Abs(value) <= math.MaxFloat32 }

func (f *Features) readMAT(w *workspace) error {
	var err error
	f.Items, err = w.vectors("X", "item_ids")
	if err != nil {
		return err
	}
	f.Users, err = w.vectors("Theta", "user_ids")
	if err != nil {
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
	tooLarge := m.Columns > maxFeatures || size > maxFactors || m.Sparse && size > maxSparse
	if !m.Numeric || size == 0 || tooLarge {
		return nil, fmt.Errorf("%s is not a matrix of real numbers with a row for each id and 1 to %d columns", m,
			maxFeatures)
	}
	// A first pass checks the values, and shows that they are there before room is made for them.
	err := w.values(m, func(_, _ int, value float64) error {
		if !fitsFloat32(value) {
			return badFeature(fmt.Sprint(value))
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
	if err != nil {
		return nil, err
	}
	ids := w.find(idsName)
	if ids == nil {
		return v, nil
	}
	v.IDs, err = w.ids(ids)
	if err != nil {
		return nil, err
	}
	if len(v.IDs) != m.Rows || !distinct(v.IDs) {
		return nil, fmt.Errorf("%s does not hold a different id for each row of %s", ids, m)
	}
	return v, nil
}
