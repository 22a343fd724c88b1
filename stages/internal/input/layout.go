package input

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

const matrixHint = "if it is a matrix, give --rows items or --rows users"

var (
	errEmpty          = errors.New("holds no ratings")
	errNothingToLearn = errors.New("has no column of ratings, so there is nothing to learn; a list needs a user, an item and a rating on each line")
)

// A layout says where the parts of a list of ratings are.
type layout struct {
	at           places
	width        int      // no row may fill more fields
	usual        int      // the fields that most rows fill
	header       []string // nil if there is none
	guessed      bool     // the places rest on convention alone
	decimalComma bool
	numberedIDs  [itemRole + 1]bool // most of the first users, or items, are numbers
}

// String lists the columns, as in "user=userId, item=movieId, rating=rating".
func (l layout) String() string {
	var parts []string
	for r, column := range l.at {
		if column == absent {
			continue
		}
		name := "column " + strconv.Itoa(column+1)
		if column < len(l.header) && l.header[column] != "" {
			name = l.header[column]
		}
		parts = append(parts, role(r).String()+"="+name)
	}
	return strings.Join(parts, ", ")
}

// findLayout works out a list whose roles go up to last, and moves text to its first row of data.
func findLayout(text *delimited.Text, flag columnsFlag, last role) (layout, error) {
	sample, ok := text.Choose(func(fields []string) bool {
		return len(fields) > int(last) && (last < ratingRole || slices.ContainsFunc(fields, isNumber))
	})
	if !ok {
		sample, _ = text.Choose(func(fields []string) bool { return len(fields) > 1 })
	}
	if len(sample) > 0 && jsonStart.MatchString(sample[0].Text) {
		return layout{}, errors.New("looks like JSON; save the ratings as CSV")
	}
	header, rows := splitHeader(sample, flag, last)
	if len(rows) == 0 {
		return layout{}, whyNoRows(text, sample)
	}
	text.StartAt(rows[0])
	width := usualWidth(rows)
	if len(header) > 0 && delimited.Filled(header) == width-1 && hasRowNames(rows) {
		header = append([]string{""}, header...)
	}
	l, err := placeColumns(header, rows, flag, last)
	if err != nil || last < ratingRole {
		return l, err
	}
	l.decimalComma = slices.ContainsFunc(column(rows, l.at[ratingRole]), showsDecimalComma)
	for r := range l.numberedIDs {
		l.numberedIDs[r] = 2*len(slices.DeleteFunc(column(rows, l.at[r]), isNumber)) < len(rows)
	}
	return l, nil
}

var jsonStart = regexp.MustCompile(`^(\[\s*)?\{\s*["']|^[\[{]$`)

// whyNoRows explains a sample that has no row of data.
func whyNoRows(text *delimited.Text, sample []delimited.Record) error {
	if err := text.Each(func(s *delimited.Scanner) error {
		if !s.Blank() && (len(sample) == 0 || s.Line > sample[len(sample)-1].Line) {
			return fmt.Errorf("no table starts in the lines above %s", quote(s.Record().Text))
		}
		return nil
	}); err != nil {
		return err
	}
	if len(sample) > 1 && delimited.Filled(sample[len(sample)-1].Fields) == 1 {
		return fmt.Errorf("lines such as %s have one field; separate the fields by tabs, commas, semicolons, :: or spaces", quote(sample[1].Text))
	}
	return errEmpty
}

// splitHeader drops the titles and notes above a table, and returns its header, if any, and its rows.
func splitHeader(sample []delimited.Record, flag columnsFlag, last role) (header []string, rows []delimited.Record) {
	width := usualWidth(sample)
	for i, record := range sample {
		fields := record.Fields
		if fields[0] == "#" && len(fields) > width { // NumPy's mark before a header
			fields = fields[1:]
		}
		if namesColumns(fields, flag) {
			return fields, sample[i+1:]
		}
		if !isNote(record) && delimited.Filled(fields) >= max(width, 3) && slices.ContainsFunc(fields, isNumber) {
			break
		}
	}
	rows = skipNotes(sample)
	switch {
	case len(rows) == 0:
	case strings.HasPrefix(sample[0].Text, "%%MatrixMarket"): // its first row holds the dimensions
		return nil, rows[1:]
	case hasMadeUpNames(rows), last == ratingRole && len(rows[0].Fields) > 2 && isWords(rows[0].Fields):
		return rows[0].Fields, rows[1:]
	}
	return nil, rows
}

// namesColumns reports whether a row is a header that names the columns which we look for.
func namesColumns(fields []string, flag columnsFlag) bool {
	if slices.ContainsFunc(fields, isNumber) || delimited.Filled(fields) < 2 {
		return false
	}
	named := 0
	for r := range ratingRole + 1 {
		if r.in(fields) != nil {
			named++
		}
	}
	return named >= 2 && !strings.HasSuffix(fields[0], ":") || flag.names(fields)
}

// isNote reports whether a row is a comment, or a lone piece of text such as a title.
func isNote(record delimited.Record) bool {
	first := record.Fields[0]
	return first == "#" || strings.HasPrefix(first, "# ") || strings.HasPrefix(first, "%") && !isNumber(record.Fields[len(record.Fields)-1]) ||
		strings.HasPrefix(first, "%%") || first == "%" || delimited.Filled(record.Fields) == 1 && !strings.ContainsAny(first[:1], "0123456789")
}

func skipNotes(rows []delimited.Record) []delimited.Record {
	for len(rows) > 0 && isNote(rows[0]) {
		rows = rows[1:]
	}
	return rows
}

// isWords reports whether a row holds only words. The name of an index column may be empty.
func isWords(fields []string) bool {
	fields = fields[:max(delimited.Filled(fields), min(len(fields), 3))]
	return !isNumber(fields[0]) && !slices.ContainsFunc(fields[1:], func(field string) bool { return isBlank(field) || isNumber(field) })
}

var madeUpName = regexp.MustCompile(`^(?i:v|x|c|_c|var|col|column|field|)[ _]?(\d+)$`)

// hasMadeUpNames reports whether the first row only counts the columns, as pandas' 0,1,2 and R's V1,V2,V3 do.
func hasMadeUpNames(rows []delimited.Record) bool {
	names := rows[0].Fields[:delimited.Filled(rows[0].Fields)]
	indexed := names[0] == ""
	if indexed {
		names = names[1:]
	}
	prefix := strings.TrimRight(names[0], "01")
	from, err := strconv.Atoi(names[0][len(prefix):])
	if err != nil || len(names) < 2 || !madeUpName.MatchString(names[0]) {
		return false
	}
	for i, name := range names {
		if name != prefix+strconv.Itoa(from+i) {
			return false
		}
	}
	// Bare numbers are also what a row looks like, and a user 0 further down says that it is one.
	return prefix != "" || indexed || from == 0 && len(names) > 2 && len(rows) > 10 && (len(names) > 3 || !slices.Contains(column(rows[1:], 0), "0"))
}

// usualWidth is the commonest number of fields, empty ones at the end aside.
func usualWidth(rows []delimited.Record) (usual int) {
	counts := map[int]int{}
	for _, row := range rows {
		width := delimited.Filled(row.Fields)
		if counts[width]++; counts[width] > counts[usual] || counts[width] == counts[usual] && width > usual {
			usual = width
		}
	}
	return usual
}

// column returns one field of each row.
func column(rows []delimited.Record, at int) []string {
	fields := make([]string, len(rows))
	for i, row := range rows {
		fields[i] = field(row.Fields, at)
	}
	return fields
}

// field returns one field of a row, which is empty if the row is too short or the column absent.
func field[T string | []byte](fields []T, at int) (found T) {
	if uint(at) < uint(len(fields)) {
		found = fields[at]
	}
	return found
}

// hasRowNames reports whether the first column is one that R writes without a name in the header.
func hasRowNames(rows []delimited.Record) bool {
	counts := true
	for i, row := range rows {
		counts = counts && row.Fields[0] == strconv.Itoa(i+1)
	}
	return distinct(column(rows, 0)) && (counts || rows[0].Text[0] == '"' && !strings.Contains(rows[0].Text, ",") || len(rows) >= 50)
}

func distinct(fields []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(fields)))) == len(fields)
}

// placeColumns finds the roles up to last, and the time, from the flag, the header or the rows.
func placeColumns(header []string, rows []delimited.Record, flag columnsFlag, last role) (l layout, err error) {
	l = layout{header: header, width: len(header), usual: usualWidth(rows)}
	if header == nil {
		l.width = max(l.usual, len(rows[0].Fields))
	}
	switch {
	case flag != nil:
		l.at, err = flag.places(header, last)
	case header == nil || hasMadeUpNames([]delimited.Record{{Fields: header}}) || isNumber(header[0]):
		l.guessed = true
		first := 0
		if header != nil && header[0] == "" {
			first = 1
		}
		l.at, err = byConvention(rows, first, l.width, last)
	default:
		if l.at, err = byUsualNames(header, last); err == nil {
			l.takeLeftover(last)
		}
	}
	if err != nil {
		return l, err
	}
	if last < ratingRole {
		l.at[ratingRole], l.width = absent, math.MaxInt
	}
	for r, at := range l.at {
		switch {
		case at >= l.width || at != absent && slices.Index(l.at[:], at) != r:
			return l, fmt.Errorf("cannot take the %s from column %d of %d; %s", role(r), at+1, l.width, columnsHint)
		case at != absent || role(r) > last:
		case role(r) == ratingRole && l.spare() == nil:
			return l, errNothingToLearn
		case header == nil:
			return l, fmt.Errorf("--columns does not say where the %s is", role(r))
		default:
			return l, fmt.Errorf("cannot tell which of the columns %s is the %s; %s; %s", source.SomeOf(header), role(r), columnsHint, matrixHint)
		}
	}
	return l, nil
}

// spare lists the columns that have no role and are not an index.
func (l *layout) spare() (columns []int) {
	for column := range l.width {
		name := plainName(field(l.header, column))
		if !slices.Contains(l.at[:], column) && (l.header == nil || name != "" && name != "index" && !strings.HasPrefix(name, "unnamed")) {
			columns = append(columns, column)
		}
	}
	return columns
}

// takeLeftover gives the one role that has no usual name the one column that is left.
func (l *layout) takeLeftover(last role) {
	open := slices.Index(l.at[:last+1], absent)
	if spare := l.spare(); open >= 0 && len(spare) == 1 && !slices.Contains(l.at[open+1:last+1], absent) {
		l.at[open] = spare[0]
	}
}
