package input

import (
	"math"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
)

// This file sums up the first rows of a table, to check a column against its role.

// The tops of the usual rating scales.
const (
	starScale    = 10
	percentScale = 100
)

// column returns one field of each row.
func column(rows []table.Record, at int) []string {
	fields := make([]string, len(rows))
	for i, row := range rows {
		fields[i] = table.Field(row.Fields, at)
	}
	return fields
}

// usualWidth is the commonest number of fields, empty ones at the end aside. Of two, it is the greater.
func usualWidth(rows []table.Record) int {
	counts := map[int]int{}
	usual := 0
	for _, row := range rows {
		width := table.Filled(row.Fields)
		counts[width]++
		if counts[width] > counts[usual] || counts[width] == counts[usual] && width > usual {
			usual = width
		}
	}
	return usual
}

func distinct(fields []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(fields)))) == len(fields)
}

// countsFrom reports whether the fields are the numbers from first on.
func countsFrom(first int, fields []string) bool {
	for i, field := range fields {
		if field != strconv.Itoa(first+i) {
			return false
		}
	}
	return true
}

func countIf(fields []string, test func(string) bool) int {
	count := 0
	for _, field := range fields {
		if test(field) {
			count++
		}
	}
	return count
}

// mostly reports whether the test holds for more than half of the fields.
func mostly(fields []string, test func(string) bool) bool {
	return 2*countIf(fields, test) > len(fields)
}

// holdsQuantities reports whether most of the fields that are not blank are numbers, or true and false.
func holdsQuantities(fields []string) bool {
	return 2*countIf(fields, isQuantity) > len(fields)-countIf(fields, isBlank)
}

// A profile sums up the fields of a column.
type profile struct {
	numeric bool    // all but the blanks are numbers, and there are some
	whole   bool    // those numbers are whole
	times   bool    // the first is a date, or a number too large for anything else
	largest float64 // in magnitude
}

func profileOf(fields []string) profile {
	p := profile{whole: true}
	for _, field := range fields {
		value, isNumeric := number([]byte(field))
		if math.IsNaN(value) {
			continue
		}
		if !p.numeric { // the first that is not blank
			p.times = isTime(field) && (!isNumeric || !usable(value))
		}
		p.numeric = isNumeric
		if !isNumeric {
			return p
		}
		p.whole = p.whole && value == math.Trunc(value)
		p.largest = max(p.largest, math.Abs(value))
	}
	return p
}
