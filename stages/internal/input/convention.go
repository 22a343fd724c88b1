package input

import (
	"fmt"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Columns without names are taken as user, item, rating and time, unless their values speak against it.

// A profile sums up the fields of a column.
type profile struct {
	numeric bool    // all but the blanks are numbers, and there are some
	whole   bool    // those numbers are whole
	times   bool    // the first is a date, or a number too large for anything else
	largest float64 // in magnitude
}

func profileOf(fields []string) (p profile) {
	p.whole = true
	for _, field := range fields {
		value, ok := number([]byte(field))
		if math.IsNaN(value) {
			continue
		}
		if !p.numeric {
			_, isTime := new(clock).seconds([]byte(field))
			p.times = isTime && (!ok || !usable(value))
		}
		if p.numeric = ok; !ok {
			return p
		}
		p.whole, p.largest = p.whole && value == math.Trunc(value), max(p.largest, math.Abs(value))
	}
	return p
}

// The tops of the usual rating scales.
const (
	starScale    = 10
	percentScale = 100
)

// byConvention places the roles up to last, and the time, in the columns from first on.
func byConvention(rows []delimited.Record, first, width int, last role) (places, error) {
	at := places{first, first + 1, first + 2, first + 3}
	third, fourth := profileOf(column(rows, first+2)), profileOf(column(rows, first+3))
	filled := usualWidth(rows) - first
	switch {
	case filled < 2:
		return at, delimited.AtLine(rows[0].Line, fmt.Errorf("%s is one field, where a user and an item are needed", quote(rows[0].Text)))
	case last < ratingRole:
		if third.times {
			at[timeRole] = first + 2
		} else if !fourth.times {
			at[timeRole] = absent
		}
		return at, nil
	case width-first == 2:
		return at, errNothingToLearn
	case third.times:
		return at, fmt.Errorf("column %d holds times such as %s, not ratings; %s", first+3, quote(field(rows[0].Fields, first+2)), columnsHint)
	case filled <= 3 && !fourth.times:
		at[timeRole] = absent
		return at, nil
	case fourth.times:
		return at, nil
	}
	for extra := first + 3; extra < width; extra++ {
		p := profileOf(column(rows, extra))
		couldBeRatings := p.largest <= starScale || p.largest <= percentScale && (p.largest < third.largest || !p.whole)
		if p.numeric && !p.times && (couldBeRatings || filled > 4) {
			return at, fmt.Errorf("has %d columns without names, and the ratings could be in more than one; %s; otherwise %s", width, matrixHint, columnsHint)
		}
	}
	return at, nil
}

// checkConvention looks at a finished table for signs that its columns were in another order.
func checkConvention(data *Data) error {
	table := data.Table
	users, items := profileOf(table.Users), profileOf(table.Items)
	small := func(p profile, top float64) bool { return p.numeric && p.largest <= top }
	if small(users, starScale) && small(items, starScale) && data.Duplicates > table.Len() {
		return fmt.Errorf("most rows repeat the first two columns of another; %s; if it is a list, confirm it with --columns 1,2,3", matrixHint)
	}
	for r, ids := range [][]string{table.Users, table.Items} {
		p := []profile{users, items}[r]
		if small(p, percentScale) && (!p.whole || valuesLookLikeIDs(&table.ByUser, len(ids), p.largest)) {
			return fmt.Errorf("the %s column looks like ratings, with %d values up to %s; %s; %s",
				role(r), len(ids), spell(p.largest), columnsHint, matrixHint)
		}
	}
	return nil
}

// valuesLookLikeIDs reports whether the values are whole, and more varied and larger than a column of ids.
func valuesLookLikeIDs(m *ratings.Matrix, ids int, largestID float64) bool {
	if slices.ContainsFunc(m.Value, func(value float32) bool { return !isWhole(float64(value)) }) {
		return false
	}
	seen := map[float32]bool{}
	for _, value := range m.Value {
		if seen[value] = true; len(seen) > max(2*ids, starScale+1) {
			return float64(slices.Max(m.Value)) > largestID
		}
	}
	return false
}
