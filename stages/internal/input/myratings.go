package input

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// Rated is one of a person's own ratings, or an item in their basket.
type Rated struct {
	Item    string // an id or a title, as typed
	Value   float32
	NoValue bool // the file only lists items, and Value is 1
	Line    int

	// Whole is set if the line could also be one title, as "Apollo 13" could. It is that title.
	Whole string
}

// personKind is one person's items, with or without ratings.
var personKind = &kind{
	head:        personHead,
	leastWidth:  1,
	headerRoles: []role{ratingRole, countRole, itemRole, keyRole, titleRole},
	roles:       []role{userRole, itemRole, ratingRole, countRole, timeRole},
	byPosition:  placePerson,
	needs:       []role{itemRole},
}

// itemsKind is a list of items.
var itemsKind = &kind{
	head:        personHead,
	leastWidth:  1,
	headerRoles: []role{ratingRole, itemRole, keyRole, titleRole},
	roles:       []role{itemRole},
	byPosition:  placeItem,
	needs:       []role{itemRole},
}

// MyRatings reads one person's items and ratings in the order of the file, or a basket of items alone.
// There may be none.
func MyRatings(ctx context.Context, file *source.File) ([]Rated, error) {
	rated, err := readPerson(ctx, file, personKind)
	if err != nil {
		return nil, err
	}
	if len(rated) > 1 {
		if err := checkNoTotals(rated[len(rated)-1].Item); err != nil {
			return nil, source.Blame(file.Name, err)
		}
	}
	return rated, nil
}

// Items reads a file that has an id or a title on each line, or a table whose header names the item's column.
func Items(ctx context.Context, file *source.File) ([]string, error) {
	rated, err := readPerson(ctx, file, itemsKind)
	if err != nil {
		return nil, err
	}
	items := make([]string, len(rated))
	for i, one := range rated {
		items[i] = one.Item
	}
	return items, nil
}

func readPerson(ctx context.Context, file *source.File, k *kind) ([]Rated, error) {
	var all []Rated
	read := func(t table.Table) error {
		l, err := k.readLayout(t, options{})
		if errors.Is(err, errEmpty) {
			return nil
		}
		if err != nil {
			return err
		}
		user := l.field(l.rows[0], userRole)
		return eachRecord(t, func(record table.Record) error {
			if strings.HasPrefix(record.Text, "# ") {
				return nil
			}
			if other := l.field(record, userRole); other != user {
				return fmt.Errorf("has the user %s after %s, but should hold one person's ratings", table.Quote(other),
					table.Quote(user))
			}
			one, err := l.readRated(record)
			if one.Value > 0 || !one.NoValue {
				all = append(all, one)
			}
			return err
		})
	}
	parts := reader{sheet: table.Sheet{Usual: []string{"ratings", "items"}}, table: read}
	return all, parts.readAll(ctx, file)
}

// personHead does not split titles at their spaces, unless every line has a number after its first word.
func personHead(t table.Table) table.Head {
	isHeader := func(fields []string) bool {
		hasIDAndTitle := keyRole.in(fields) != nil && titleRole.in(fields) != nil
		return hasIDAndTitle || ratingRole.in(fields) != nil || countRole.in(fields) != nil
	}
	hasValue := func(fields []string) bool { return slices.ContainsFunc(fields[1:], isNumber) || isHeader(fields) }
	head := t.Head(func(fields []string) bool { return len(fields) > 1 && (hasValue(fields) || isNumber(fields[0])) })
	if head.Separator != table.Spaces {
		return head
	}
	first := head.Records[0].Fields
	hasHeader := ratingRole.in(first) != nil && itemRole.in(first) != nil
	lacksValue := func(record table.Record) bool {
		return record.Fields[0] != "#" && !slices.ContainsFunc(record.Fields[1:], isNumber)
	}
	if hasHeader || !slices.ContainsFunc(head.Records, lacksValue) {
		return head
	}
	return t.Head(func([]string) bool { return false })
}

// placeItem takes the one column that a header leaves, or else the title or the id. Without a header, a line is an item.
func placeItem(l *layout, _ options) error {
	if l.names == nil {
		l.at[itemRole] = 0
		l.width = 1
		return nil
	}
	l.width = table.Filled(l.header)
	if l.at[itemRole] != absent {
		return nil
	}
	choices := slices.Concat(l.candidates(titleRole), l.candidates(keyRole))
	if len(l.spare()) == 1 {
		choices = l.spare()
	}
	if len(choices) > 0 {
		l.at[itemRole] = choices[0]
	}
	return nil
}

// placePerson takes columns without names as item and rating, or as user, item, rating and perhaps time.
// If no line has a number after its first field, the lines are a basket.
func placePerson(l *layout, o options) error {
	hasNumber := func(record table.Record) bool { return slices.ContainsFunc(record.Fields[1:], isNumber) }
	if l.names != nil || !slices.ContainsFunc(l.rows, hasNumber) {
		if err := placeItem(l, o); err != nil {
			return err
		}
		at := slices.IndexFunc(l.spare(), l.isUnknownNumber)
		if l.values() == absent && at >= 0 {
			return l.refuse(ratingRole, nil, "cannot tell whether "+l.name(l.spare()[at])+" is the rating")
		}
		return nil
	}
	l.rows = slices.DeleteFunc(slices.Clone(l.rows), l.kind.isNote)
	l.width = 2
	if l.startsWithUser() {
		l.at[userRole] = 0
		l.width = usualWidth(l.rows)
	}
	l.at[itemRole] = l.at[userRole] + 1
	l.at[ratingRole] = l.at[itemRole] + 1
	return nil
}

// startsWithUser tells user,item,rating from a title that holds the separator.
func (l *layout) startsWithUser() bool {
	width := usualWidth(l.rows)
	if width != 3 && (width != 4 || !profileOf(l.column(3)).times) {
		return false
	}
	first := l.column(0)
	itemsAreNumbers := profileOf(l.column(1)).numeric
	allNumbers := profileOf(first).numeric && itemsAreNumbers
	sameStart := len(first) > 1 && len(slices.Compact(slices.Clone(first))) == 1
	return allNumbers || first[0] == "me" || sameStart && (l.separator != table.Spaces || itemsAreNumbers)
}

// readRated reads one line. In a basket, Value is 0 for an item whose count is 0 or less.
func (l *layout) readRated(record table.Record) (Rated, error) {
	item, spelled, err := l.splitRated(record)
	if err != nil {
		return Rated{}, err
	}
	one := Rated{Line: record.Place.Number}
	one.Item, err = cleanID(item)
	if err != nil {
		return Rated{}, badID("item", err, record)
	}
	if l.values() != ratingRole {
		count, _ := quantity([]byte(spelled))
		one.NoValue = true
		if l.values() == absent || count > 0 {
			one.Value = 1
		}
		return one, nil
	}
	const form = "each line needs an item and a rating, as in 50,4"
	value, err := new(notation).rating([]byte(spelled))
	switch {
	case err != nil:
		return Rated{}, fmt.Errorf("%w; %s", err, form)
	case math.IsNaN(value):
		return Rated{}, fmt.Errorf("%s has no rating; %s", table.Quote(record.Text), form)
	case !usable(value):
		return Rated{}, outOfRange(value)
	}
	one.Value = float32(value)
	if l.separator == table.Spaces && l.header == nil {
		one.Whole = record.Text
	}
	return one, nil
}

// splitRated returns the item and the value of a line. Fields beyond the table's width belong to
// a title that holds the separator and was typed without quotes.
func (l *layout) splitRated(record table.Record) (item, value string, err error) {
	itemAt, valueAt := l.at[itemRole], max(l.at[ratingRole], l.at[countRole])
	extra := table.Filled(record.Fields) - l.width
	if extra <= 0 {
		return table.Field(record.Fields, itemAt), table.Field(record.Fields, valueAt), nil
	}
	last := record.Fields[itemAt+extra]
	if valueAt != absent && l.separator == table.Comma && len(last) == 1 && isNumber(last) {
		return "", "", fmt.Errorf("%s has too many commas; write a rating such as 4.5 with a point",
			table.Quote(record.Text))
	}
	if valueAt > itemAt {
		valueAt += extra
	}
	return record.Span(itemAt, itemAt+extra), table.Field(record.Fields, valueAt), nil
}
