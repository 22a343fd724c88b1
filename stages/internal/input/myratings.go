package input

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// Rated is one of a person's own ratings.
type Rated struct {
	Item  string // an id or a title, as typed
	Value float32
	Line  int
}

// A personLayout says where the parts of one person's ratings are.
type personLayout struct {
	at        places
	width     int
	separator delimited.Separator
}

// MyRatings reads one person's items and ratings, in the order of the file. There may be none.
func MyRatings(ctx context.Context, s *source.File) (rated []Rated, err error) {
	err = readEither(ctx, s, func(text *delimited.Text, _ *source.Content) error {
		l, rows, err := findPersonLayout(text)
		if err != nil || len(rows) == 0 {
			return err
		}
		text.StartAt(rows[0])
		user := field(rows[0].Fields, l.at[userRole])
		return eachRecord(text, func(record delimited.Record) error {
			if strings.HasPrefix(record.Text, "# ") {
				return nil
			}
			if other := field(record.Fields, l.at[userRole]); other != user {
				return fmt.Errorf("has the user %s after %s, but should hold one person's ratings", quote(other), quote(user))
			}
			one, err := l.read(record)
			rated = append(rated, one)
			return err
		})
	}, nil)
	if err == nil && len(rated) > 1 {
		err = source.Blame(s.Name, checkNoTotals(rated[len(rated)-1].Item))
	}
	if err != nil {
		return nil, err
	}
	return rated, nil
}

func findPersonLayout(text *delimited.Text) (l personLayout, rows []delimited.Record, err error) {
	sample, _ := text.Choose(func(fields []string) bool {
		return len(fields) > 1 && (slices.ContainsFunc(fields[1:], isNumber) || isNumber(fields[0]) || ratingRole.in(fields) != nil)
	})
	l = personLayout{at: places{absent, 0, 1, absent}, width: 2, separator: text.Separator}
	for i, record := range sample {
		header := record.Fields
		if slices.ContainsFunc(header, isNumber) && (delimited.Filled(header) > 1 || isNumber(header[0])) {
			break
		}
		if len(header) < 2 || ratingRole.in(header) == nil {
			continue
		}
		named := layout{header: header, width: len(header)}
		if named.at, err = byUsualNames(header, ratingRole); err != nil {
			return l, nil, fmt.Errorf("the header %s names a column twice; keep only the item and the rating", quote(record.Text))
		}
		if spare := named.spare(); named.at[itemRole] == absent {
			if named.at[itemRole] = titleRole.first(header); len(spare) == 1 {
				named.at[itemRole] = spare[0]
			}
		}
		if named.at[itemRole] != absent {
			l.at, l.width = named.at, delimited.Filled(header)
			return l, sample[i+1:], nil
		}
	}
	// A lone title may be a film that lacks its rating, so without a header only comments are skipped.
	rows = slices.DeleteFunc(sample, func(row delimited.Record) bool {
		return strings.HasPrefix(row.Text, "# ") || strings.HasPrefix(row.Text, "sep=")
	})
	if len(sample) == 0 {
		return l, nil, ignoreEmpty(whyNoRows(text, nil))
	}
	if len(rows) == 0 {
		return l, nil, nil
	}
	if width := usualWidth(rows); startsWithUser(rows, width, l.separator) {
		l.at, l.width = places{0, 1, 2, absent}, width
	}
	return l, rows, nil
}

// startsWithUser tells user,item,rating from a title that holds the separator, in a file with no header.
func startsWithUser(rows []delimited.Record, width int, separator delimited.Separator) bool {
	if width != 3 && (width != 4 || !profileOf(column(rows, 3)).times) {
		return false
	}
	first := column(rows, 0)
	numbers := profileOf(first).numeric && profileOf(column(rows, 1)).numeric
	same := len(rows) > 1 && len(slices.Compact(first)) == 1
	return numbers || first[0] == "me" || same && (separator != delimited.Spaces || profileOf(column(rows, 1)).numeric)
}

func ignoreEmpty(err error) error {
	if errors.Is(err, errEmpty) {
		return nil
	}
	return err
}

func (l personLayout) read(record delimited.Record) (Rated, error) {
	fields := record.Fields[:delimited.Filled(record.Fields)]
	item, spelled := field(fields, l.at[itemRole]), field(fields, l.at[ratingRole])
	if extra := len(fields) - l.width; extra > 0 { // a title that holds the separator, typed without quotes
		last := fields[l.at[itemRole]+extra]
		if l.separator == delimited.Comma && len(last) == 1 && isNumber(last) {
			return Rated{}, fmt.Errorf("%s has too many commas; write a rating such as 4.5 with a point", quote(record.Text))
		}
		item = record.Span(l.at[itemRole], l.at[itemRole]+extra)
		if l.at[ratingRole] > l.at[itemRole] {
			spelled = fields[l.at[ratingRole]+extra]
		}
	}
	value, err := rating([]byte(spelled), false)
	switch {
	case err != nil:
		return Rated{}, fmt.Errorf("%w; each line needs an item and a rating, as in 50,4", err)
	case math.IsNaN(value):
		return Rated{}, fmt.Errorf("%s has no rating; each line needs an item and a rating, as in 50,4", quote(record.Text))
	case !usable(value):
		return Rated{}, outOfRange(value)
	}
	if item, err = cleanID(item); err != nil {
		return Rated{}, fmt.Errorf("the item %w in %s", err, quote(record.Text))
	}
	return Rated{item, float32(value), record.Line}, nil
}
