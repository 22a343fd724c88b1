package input

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// titlesKind is a table with an id, a title and perhaps genres and a year for each item.
var titlesKind = &kind{
	head: func(t table.Table) table.Head {
		return t.Head(func(fields []string) bool {
			return len(fields) > 1 && (!strings.ContainsAny(fields[0], " ,|") || slices.ContainsFunc(fields, isNumber))
		})
	},
	leastWidth:  2,
	headerRoles: []role{titleRole, keyRole, genresRole},
	isHeader:    hasWordsAboveNumbers,
	roles:       []role{titleRole, keyRole, genresRole, yearRole},
	byPosition:  placeTitles,
	needs:       []role{keyRole, titleRole},
}

var errNoTitles = errors.New("holds no titles; each line needs an item id and a title")

// Titles reads a table of ids, titles and perhaps genres and years. Of two rows for one id, the first counts.
func Titles(ctx context.Context, file *source.File) (*ratings.Titles, error) {
	var titles titleSet
	parts := reader{sheet: table.Sheet{Usual: []string{"titles", "items", "movies", "products"}}, table: titles.read}
	if err := parts.readAll(ctx, file); err != nil {
		return nil, err
	}
	return titles.sorted(), nil
}

func (s *titleSet) read(t table.Table) error {
	l, err := titlesKind.readLayout(t, options{})
	if errors.Is(err, errEmpty) {
		return errNoTitles
	}
	if err != nil {
		return err
	}
	return eachRecord(t, func(record table.Record) error {
		id, err := cleanID(l.field(record, keyRole))
		if err != nil {
			return badID("item", err, record)
		}
		entry, err := l.readTitle(record)
		if err != nil {
			return err
		}
		s.add(id, entry)
		return nil
	})
}

// placeTitles takes columns without names as id, title and genres. Numbers before the title are passed over,
// or are the year.
func placeTitles(l *layout, _ options) error {
	if l.header == nil {
		shortest := slices.MinFunc(l.rows, func(a, b table.Record) int { return len(a.Fields) - len(b.Fields) })
		l.width = max(len(shortest.Fields), 2) // longer rows have the separator in their title
		if l.separator == table.Spaces {
			l.width = 2
		}
		if usualWidth(l.rows) < 2 {
			return errNoTitles
		}
	}
	if err := l.placeOwnID(keyRole); err != nil {
		return err
	}
	if l.at[titleRole] != absent {
		return nil
	}
	spare := l.spare()
	isText := func(at int) bool { return l.separator == table.Spaces || !profileOf(l.column(at)).numeric }
	title := slices.IndexFunc(spare, isText)
	if title < 0 {
		return errors.New("has only numbers where titles should be; each line needs an item id and a title")
	}
	l.at[titleRole] = spare[title]
	if l.names != nil {
		return nil
	}
	if title == 1 && mostly(l.column(spare[0]), func(field string) bool { return yearOf(field) != 0 }) {
		l.at[yearRole] = spare[0]
	}
	if title == 0 && len(spare) == 2 && isText(spare[1]) {
		l.at[genresRole] = spare[1]
	}
	return nil
}

// placeOwnID takes the first column as the id of a table's rows, if no name has said which it is.
// After an index, the id is either the index or the next column.
func (l *layout) placeOwnID(r role) error {
	if l.at[r] != absent {
		return nil
	}
	if !l.isFree(0) {
		return nil
	}
	l.at[r] = 0
	if !l.isIndex(0) || l.width < 2 || !l.isFree(1) {
		return nil
	}
	if endsAsID(table.Field(l.header, 1)) {
		l.at[r] = 1
		return nil
	}
	next := l.column(1)
	p := profileOf(next)
	couldBeIDs := p.numeric && p.whole && p.largest > 1 && distinct(next)
	if couldBeIDs && (countsFrom(0, l.column(0)) || countsFrom(1, l.column(0))) {
		return l.refuse(keyRole, nil, "the ids could be in the first column, which has no name, or in the second")
	}
	return nil
}

func (l *layout) readTitle(record table.Record) (titleEntry, error) {
	fields := record.Fields
	if len(fields) == 1 && !isNumber(fields[0]) {
		return titleEntry{}, fmt.Errorf("%s is not an item id and a title", table.Quote(record.Text))
	}
	title := l.field(record, titleRole)
	if table.Filled(fields) > l.width { // the title holds the separator, and has no quotes
		isLast := l.at[titleRole] == l.width-1
		shiftsOthers := l.at[titleRole] < max(l.at[keyRole], l.at[genresRole], l.at[yearRole])
		if shiftsOthers || !isLast && l.at[genresRole] != absent {
			return titleEntry{}, fmt.Errorf("%s has %d fields, not %d; put a title that holds the separator in quotes",
				table.Quote(record.Text), len(fields), l.width)
		}
		if isLast {
			title = record.Span(l.at[titleRole], table.Filled(fields)-1)
		}
	}
	genres := l.field(record, genresRole)
	if l.header == nil && l.width == uItemWidth && l.separator == table.Bar {
		genres = uItemGenres(fields)
	}
	return newTitleEntry(title, genres, l.field(record, yearRole)), nil
}

// MovieLens 100K's u.item ends with a column of 0 and 1 for each of these genres.
var flaggedGenres = []string{"Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama",
	"Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"}

const uItemWidth = 24

func uItemGenres(fields []string) string {
	var set []string
	for i, genre := range flaggedGenres {
		if table.Field(fields, uItemWidth-len(flaggedGenres)+i) == "1" {
			set = append(set, genre)
		}
	}
	return strings.Join(set, "|")
}

// A titleEntry is what is known about one item.
type titleEntry struct {
	title  string
	genres string // joined by "|"
}

var yearInTitle = lazyPattern(`\([^()]*\b\d{4}\b[^()]*\)`)

// newTitleEntry tidies the fields of a row. The year goes after a title that has none.
func newTitleEntry(title, genres, year string) titleEntry {
	entry := titleEntry{title: tidy(unguard(title))}
	if yearOf(year) != 0 && entry.title != "" && !yearInTitle().MatchString(entry.title) {
		entry.title += fmt.Sprintf(" (%d)", yearOf(year))
	}
	if genres == "(no genres listed)" || isBlank(genres) {
		return entry
	}
	each := strings.FieldsFunc(genres, func(r rune) bool { return r == '|' || r == ',' || r == ';' })
	for i, genre := range each {
		each[i] = strings.TrimSpace(genre)
	}
	entry.genres = tidy(strings.Join(each, "|"))
	return entry
}

// yearOf returns the year that a field holds, or 0.
func yearOf(field string) int {
	const first, last = 1000, 2200
	value, ok := number([]byte(field))
	if !ok || !isWhole(value) || value < first || value > last {
		return 0
	}
	return int(value)
}

// tidy makes text one line of valid UTF-8 that a terminal will not act on.
func tidy(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
}

// A titleSet collects the first entry for each item.
type titleSet struct {
	entries   map[string]titleEntry
	anyGenres bool
}

func (s *titleSet) add(id string, entry titleEntry) {
	if _, known := s.entries[id]; known {
		return
	}
	if s.entries == nil {
		s.entries = map[string]titleEntry{}
	}
	s.entries[id] = entry
	s.anyGenres = s.anyGenres || entry.genres != ""
}

// sorted returns the titles, or nil if there are none.
func (s *titleSet) sorted() *ratings.Titles {
	if len(s.entries) == 0 {
		return nil
	}
	titles := &ratings.Titles{Items: slices.SortedFunc(maps.Keys(s.entries), ratings.CompareIDs)}
	for _, id := range titles.Items {
		titles.Names = append(titles.Names, s.entries[id].title)
		if s.anyGenres {
			titles.Genres = append(titles.Genres, s.entries[id].genres)
		}
	}
	return titles
}
