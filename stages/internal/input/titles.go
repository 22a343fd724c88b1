package input

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// flaggedGenres are what the last columns of MovieLens 100K's u.item stand for, after one for "unknown".
var flaggedGenres = []string{"Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama",
	"Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"}

const uItemWidth = 24

// A titleLayout says where the parts of a table of titles are.
type titleLayout struct {
	id, title, genres int
	width             int
	flags             bool // the table is u.item
	separator         delimited.Separator
}

// Titles reads a table of ids, titles and perhaps genres. Of two rows for one id, the first counts.
func Titles(ctx context.Context, s *source.File) (*ratings.Titles, error) {
	type entry struct{ title, genres string }
	entries, anyGenres := map[string]entry{}, false
	err := readEither(ctx, s, func(text *delimited.Text, _ *source.Content) error {
		l, err := findTitleLayout(text)
		if err != nil {
			return err
		}
		return eachRecord(text, func(record delimited.Record) error {
			id, err := cleanID(field(record.Fields, l.id))
			if err != nil {
				return fmt.Errorf("the item %w in %s", err, quote(record.Text))
			}
			title, genres, err := l.read(record)
			if _, known := entries[id]; !known {
				entries[id], anyGenres = entry{tidy(title), tidy(genres)}, anyGenres || genres != ""
			}
			return err
		})
	}, nil)
	if err != nil {
		return nil, err
	}
	titles := &ratings.Titles{Items: slices.SortedFunc(maps.Keys(entries), ratings.CompareIDs)}
	for _, id := range titles.Items {
		titles.Names = append(titles.Names, entries[id].title)
		if anyGenres {
			titles.Genres = append(titles.Genres, entries[id].genres)
		}
	}
	return titles, nil
}

// eachRecord calls do with a copy of each record that is not blank.
func eachRecord(text *delimited.Text, do func(delimited.Record) error) error {
	return text.Each(func(s *delimited.Scanner) error {
		if s.Blank() {
			return nil
		}
		return do(s.Record())
	})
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

func findTitleLayout(text *delimited.Text) (titleLayout, error) {
	sample, ok := text.Choose(func(fields []string) bool {
		return len(fields) > 1 && (!strings.ContainsAny(fields[0], " ,|") || slices.ContainsFunc(fields, isNumber))
	})
	l := titleLayout{id: 0, title: 1, genres: absent, separator: text.Separator}
	rows := skipNotes(sample)
	for i, record := range rows {
		if l.readHeader(record.Fields) {
			rows = rows[i+1:]
			break
		}
		if isNumber(record.Fields[0]) {
			break
		}
	}
	if !ok || len(rows) == 0 {
		return l, errors.New("holds no titles; each line needs an item id and a title")
	}
	text.StartAt(rows[0])
	if l.width > 0 {
		return l, nil
	}
	l.width = len(slices.MinFunc(rows, func(a, b delimited.Record) int { return len(a.Fields) - len(b.Fields) }).Fields)
	if l.separator == delimited.Spaces || l.width < 2 {
		l.width = 2
	}
	for l.separator != delimited.Spaces && profileOf(column(rows, l.title)).numeric { // such as a year
		if l.title++; l.title >= l.width {
			return l, errors.New("has only numbers where titles should be; each line needs an item id and a title")
		}
	}
	if l.width == 3 && l.title == 1 && !profileOf(column(rows, 2)).numeric {
		l.genres = 2
	}
	l.flags = l.width == uItemWidth && l.separator == "|"
	return l, nil
}

// readHeader takes the layout from a row, if that names an id and a title column.
func (l *titleLayout) readHeader(header []string) bool {
	title := titleRole.first(header)
	if title == absent || slices.ContainsFunc(header, isNumber) {
		return false
	}
	others := slices.Clone(header)
	others[title] = "-"
	id := slices.IndexFunc(others, isPlainID)
	if named := itemRole.first(others); named != absent && (id == absent || titleRole.in(others[named:named+1]) == nil) {
		id = named
	}
	if id == absent && title > 0 {
		id = 0
	}
	if id == absent {
		return false
	}
	l.id, l.title, l.genres, l.width = id, title, genresRole.first(header), len(header)
	return true
}

func (l titleLayout) read(record delimited.Record) (title, genres string, err error) {
	fields := record.Fields
	title, genres = field(fields, l.title), field(fields, l.genres)
	if len(fields) == 1 && !isNumber(fields[0]) {
		return "", "", fmt.Errorf("%s is not an item id and a title", quote(record.Text))
	}
	if delimited.Filled(fields) > l.width {
		if l.title != l.width-1 && l.genres != absent || l.title < l.id {
			return "", "", fmt.Errorf("%s has %d fields, not %d; put a title that holds the separator in quotes", quote(record.Text), len(fields), l.width)
		}
		if l.title == l.width-1 { // the title holds the separator and has no quotes
			title = record.Span(l.title, delimited.Filled(fields)-1)
		}
	}
	if l.flags {
		var set []string
		for i, genre := range flaggedGenres {
			if field(fields, uItemWidth-len(flaggedGenres)+i) == "1" {
				set = append(set, genre)
			}
		}
		return title, strings.Join(set, "|"), nil
	}
	if genres == "(no genres listed)" || isBlank(genres) {
		return title, "", nil
	}
	each := strings.FieldsFunc(genres, func(r rune) bool { return r == '|' || r == ',' || r == ';' })
	for i, genre := range each {
		each[i] = strings.TrimSpace(genre)
	}
	return title, strings.Join(each, "|"), nil
}
