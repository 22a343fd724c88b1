// Package attributes gives items without training rows their place in the models.
//
// An item's attributes are a constant, its genres or categories, and the period of its year. The trained
// items' offsets and vectors are regressed on their attributes, and a new item gets what the regression
// predicts for its own.
package attributes

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/stages/ratings"
)

const (
	mostGenres = 1000 // the commonest; the regression's cost grows with the cube of their number
	periods    = 8    // each holds about as many trained items
)

// encoder turns an item into the numbers of the attributes that it has. Number 0 is the constant.
type encoder struct {
	titles *ratings.Titles
	genres map[string]int
	starts []int // the first year of each period but the first
}

// newEncoder takes its attributes from the trained items, which are given by their places among the titles.
func newEncoder(titles *ratings.Titles, trained []int32) *encoder {
	uses := map[string]int{}
	var years []int
	for _, at := range trained {
		if at < 0 {
			continue
		}
		for _, genre := range titles.GenresAt(int(at)) {
			uses[genre]++
		}
		if year := yearOf(titles.Names[at]); year > 0 {
			years = append(years, year)
		}
	}
	e := &encoder{titles: titles, genres: map[string]int{}}
	commonest := slices.SortedFunc(maps.Keys(uses), func(a, b string) int {
		return cmp.Or(cmp.Compare(uses[b], uses[a]), cmp.Compare(a, b))
	})
	for _, genre := range commonest[:min(mostGenres, len(commonest))] {
		e.genres[genre] = 1 + periods + len(e.genres)
	}
	slices.Sort(years)
	for period := 1; period < periods && len(years) > 0; period++ {
		e.starts = append(e.starts, years[period*len(years)/periods])
	}
	return e
}

// count is the number of attributes.
func (e *encoder) count() int { return 1 + periods + len(e.genres) }

// of returns the attributes of the item at a place among the titles, which is negative if it has none there.
func (e *encoder) of(at int32) []int {
	attributes := []int{0}
	if at < 0 {
		return attributes
	}
	if year := yearOf(e.titles.Names[at]); year > 0 && e.starts != nil {
		period, _ := slices.BinarySearch(e.starts, year+1)
		attributes = append(attributes, 1+period)
	}
	for _, genre := range e.titles.GenresAt(int(at)) {
		if number, known := e.genres[genre]; known && !slices.Contains(attributes, number) {
			attributes = append(attributes, number)
		}
	}
	return attributes
}

// yearOf returns the last year in brackets of a title such as "Heat (1995)", or zero.
func yearOf(title string) int {
	const earliest, latest = 1400, 2200
	for at := len(title) - len("(1995)"); at >= 0; at-- {
		if title[at] != '(' || title[at+5] != ')' {
			continue
		}
		if year, err := strconv.Atoi(title[at+1 : at+5]); err == nil && earliest <= year && year <= latest {
			return year
		}
	}
	return 0
}
