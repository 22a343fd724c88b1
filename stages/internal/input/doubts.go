package input

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
)

// The checks in this file look at what has been read for signs that it is something else.
// They refuse, and never change a reading.

var totalsLabel = lazyPattern(`^(?i)((grand )?totals?|sum|average|mean):?$`)

// checkNoTotals looks at the ids that come last in a table, where a spreadsheet puts its sums.
func checkNoTotals(last ...string) error {
	at := slices.IndexFunc(last, totalsLabel().MatchString)
	if at >= 0 {
		return errTotals(last[at])
	}
	return nil
}

func errTotals(label string) error {
	return fmt.Errorf("ends with %s, which looks like totals and not ratings; remove them", table.Quote(label))
}

// checkColumnOrder looks at a list whose columns have no names for signs that they were in another order.
func checkColumnOrder(data *Data, hasValues bool) error {
	ids := [...][]string{userRole: data.Table.Users, itemRole: data.Table.Items}
	profiles := [...]profile{userRole: profileOf(ids[userRole]), itemRole: profileOf(ids[itemRole])}
	staysBelow := func(r role, top float64) bool { return profiles[r].numeric && profiles[r].largest <= top }
	bothLikeStars := staysBelow(userRole, starScale) && staysBelow(itemRole, starScale)
	if hasValues && bothLikeStars && data.Duplicates > data.Table.Len() {
		return fmt.Errorf("most rows repeat the first two columns of another; %s; "+
			"if it is a list, confirm it with --columns 1,2,3",
			matrixHint)
	}
	onePerUser := data.Table.Len() == len(ids[userRole]) && data.Table.Len() > len(ids[itemRole])
	if !hasValues && onePerUser && staysBelow(itemRole, starScale) {
		return errors.New("has two columns, and the second looks like ratings; " +
			"a list needs a user and an item on each line; " +
			"if that is what they are, confirm it with --columns 1,2")
	}
	for _, r := range []role{userRole, itemRole} {
		p := profiles[r]
		if staysBelow(r, percentScale) && (!p.whole || lookLikeIDs(data.Table.ByUser.Value, len(ids[r]), p.largest)) {
			return fmt.Errorf("the %s column looks like ratings, with %d values up to %v; %s; %s",
				r, len(ids[r]), p.largest, columnsHint, matrixHint)
		}
	}
	return nil
}

// lookLikeIDs reports whether values are whole, and more varied and larger than a column of ids.
func lookLikeIDs(values []float32, ids int, largestID float64) bool {
	if slices.ContainsFunc(values, isFraction) {
		return false
	}
	seen := map[float32]bool{}
	for _, value := range values {
		seen[value] = true
		if len(seen) > max(2*ids, starScale+1) {
			return float64(slices.Max(values)) > largestID
		}
	}
	return false
}

// A spreadsheet writes a long number such as an ISBN as 9.78014E+12, and its other digits are lost.
var roundedID = lazyPattern(`^\d(?:[.,]\d+)?E\+[1-9]\d$`)

// countRounded counts the rows whose ids a spreadsheet has rounded, so that different ids have become one.
// It refuses more than a few.
func countRounded(data *Data) error {
	const fewShare = 0.01
	t := data.Table
	example := ""
	isRounded := func(id string) bool {
		rounded := strings.Contains(id, "E+") && roundedID().MatchString(id)
		if rounded {
			example = id
		}
		return rounded
	}
	for user, id := range t.Users {
		if isRounded(id) {
			data.Rounded += t.ByUser.Count(user)
		}
	}
	if slices.ContainsFunc(t.Items, isRounded) {
		rounded := make([]bool, len(t.Items))
		for item, id := range t.Items {
			rounded[item] = isRounded(id)
		}
		for _, item := range t.ByUser.Index {
			if rounded[item] {
				data.Rounded++
			}
		}
	}
	if float64(data.Rounded) > fewShare*float64(t.Len()) {
		return fmt.Errorf("has ids such as %s, which a spreadsheet has rounded, so that different ids have become one; "+
			"export the data again, and open that column as text", example)
	}
	return nil
}

// checkNoMarker refuses ratings whose lowest or highest value looks like a mark for "not rated".
func checkNoMarker(values []float32) error {
	const fewRatings = 20 // too few to show a scale
	if len(values) < fewRatings {
		return nil
	}
	low, high := extremes(values, float32(math.NaN()))
	var suspects []float32
	if low < 0 {
		suspects = append(suspects, low)
	}
	if high == 9 || high > starScale {
		suspects = append(suspects, high)
	}
	for _, suspect := range suspects {
		s := scaleWithout(values, suspect)
		if s.isMarker(suspect) {
			return fmt.Errorf("the value %v is there %d times, far from the other ratings, which go from %v to %v; "+
				"give --missing %v if it stands for no rating, or --missing %s if it is one",
				suspect, s.leftOut, s.low, s.high, suspect, noMarker)
		}
	}
	return nil
}

// extremes returns the lowest and the highest of the values other than except.
func extremes(values []float32, except float32) (low, high float32) {
	low, high = math.MaxFloat32, -math.MaxFloat32
	for _, value := range values {
		if value < low && value != except {
			low = value
		}
		if value > high && value != except {
			high = value
		}
	}
	return low, high
}

// A scale describes ratings with one value left out.
type scale struct {
	low, high float32
	hasMiddle bool // some value lies between the two
	leftOut   int
	share     float64 // of the value left out, among all
}

func scaleWithout(values []float32, suspect float32) scale {
	var s scale
	s.low, s.high = extremes(values, suspect)
	s.hasMiddle = slices.ContainsFunc(values, func(value float32) bool { return value > s.low && value < s.high })
	for _, value := range values {
		if value == suspect {
			s.leftOut++
		}
	}
	s.share = float64(s.leftOut) / float64(len(values))
	return s
}

// usualMarkers are what surveys and programs write for no value.
var usualMarkers = []float32{9, 99, 999, 9999, 99999, 255, 65535}

// isMarker reports whether a value is repeated, and so far off the scale that it is unlikely to be part of it.
func (s scale) isMarker(value float32) bool {
	const commonShare = 0.1 // too common for an outlier
	if s.leftOut < 2 || !s.hasMiddle {
		return false
	}
	span := s.high - s.low
	gap := max(s.low-value, value-s.high)
	switch {
	case value == -1 && s.low >= 0: // a true scale from -1 has a 0, and does not go far above it
		return s.low > 0 || s.high >= starScale
	case value < 0:
		return gap > span
	case slices.Contains(usualMarkers, value):
		return gap >= span
	}
	return gap > 2*span && s.share >= commonShare
}
