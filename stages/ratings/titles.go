package ratings

import (
	"slices"
	"strings"
)

// Titles names items. It may list items that nobody rated, and miss some that were.
type Titles struct {
	Items  []string // sorted by CompareIDs
	Names  []string
	Genres []string // for each item, its genres joined by "|"; empty if the file has none
}

// Name returns an item's title, or "" if it has none.
func (t *Titles) Name(item string) string {
	if at := Find(t.Items, item); at >= 0 {
		return t.Names[at]
	}
	return ""
}

// GenresAt returns the genres of the item at a place in Items.
func (t *Titles) GenresAt(at int) []string {
	if len(t.Genres) == 0 {
		return nil
	}
	return strings.FieldsFunc(t.Genres[at], func(r rune) bool { return r == '|' })
}

// AllGenres returns the distinct genres, sorted.
func (t *Titles) AllGenres() []string {
	var all []string
	for at := range t.Items {
		all = append(all, t.GenresAt(at)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
