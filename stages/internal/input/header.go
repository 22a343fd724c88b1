package input

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
)

// findHeader drops the titles and notes above a table, and returns its header, if any, and its first rows.
func (k *kind) findHeader(head table.Head, flag columnsFlag) (header []string, rows []table.Record) {
	records := head.Records
	if head.Named {
		return records[0].Fields, records[1:]
	}
	width := usualWidth(records)
	first := len(records) - len(k.skipNotes(records))
	for i, record := range records {
		fields := headerFields(record, width)
		if k.namesColumns(fields, i == first) || flag.namesColumnsOf(fields) {
			return fields, records[i+1:]
		}
		isData := !k.isNote(record) && table.Filled(record.Fields) >= width &&
			slices.ContainsFunc(record.Fields, isNumber)
		if isData && (width > 2 || isNumber(record.Fields[0])) {
			break
		}
	}
	rows = records[first:]
	switch {
	case len(rows) == 0:
		return nil, nil
	case strings.HasPrefix(records[0].Text, "%%MatrixMarket"): // its first row holds the dimensions
		return nil, rows[1:]
	case hasMadeUpNames(rows), k.isHeader != nil && k.isHeader(rows):
		return rows[0].Fields, rows[1:]
	}
	return nil, rows
}

// headerFields returns the names that a record would give the columns of a table so wide.
func headerFields(record table.Record, width int) []string {
	fields := record.Fields
	if table.Filled(fields) == 1 && width > 1 { // perhaps a header typed with another separator than the rows have
		split := strings.FieldsFunc(record.Text, func(r rune) bool { return strings.ContainsRune("# \t,;|", r) })
		if len(split) == width && userRole.in(split) != nil && itemRole.in(split) != nil {
			return split
		}
	}
	if fields[0] == "#" && len(fields) > width { // NumPy's mark before a header
		return fields[1:]
	}
	return fields
}

// namesColumns reports whether a row is a header that has usual names. One is enough only in the table's first row.
func (k *kind) namesColumns(fields []string, isFirst bool) bool {
	filled := table.Filled(fields)
	if filled < k.leastWidth || slices.ContainsFunc(fields, isNumber) || strings.HasSuffix(fields[0], ":") {
		return false
	}
	var named []int
	for _, r := range k.headerRoles {
		for _, column := range r.in(fields) {
			if !slices.Contains(named, column) {
				named = append(named, column)
				break
			}
		}
	}
	if len(named) == 1 && isFirst {
		return filled == 1 && len(fields[0]) > 1 || !couldBeData(fields[named[0]])
	}
	return len(named) > 1
}

var itemWord = lazyPattern(`^` + itemWords + `$`)

// couldBeData reports whether a usual name could as well be an id or a title, as "u" and "Game" could.
func couldBeData(name string) bool {
	plain := plainName(name)
	return len(plain) == 1 || plain != "item" && itemWord().MatchString(plain)
}

// hasWordsAboveNumbers reports whether the first row holds only words, one of them above a column of numbers.
func hasWordsAboveNumbers(rows []table.Record) bool {
	top := rows[0].Fields[:table.Filled(rows[0].Fields)]
	if len(top) < 2 || slices.ContainsFunc(top, isQuantity) || slices.ContainsFunc(top[1:], isBlank) {
		return false
	}
	for at, name := range top {
		isWord := name == "" || !isDigit(name[0])
		if isWord && holdsQuantities(column(rows[1:], at)) {
			return true
		}
	}
	return false
}

// isNote reports whether a row is a comment, or a lone piece of text such as a title above the table.
func (k *kind) isNote(record table.Record) bool {
	first, last := record.Fields[0], record.Fields[len(record.Fields)-1]
	switch {
	case first == "#", strings.HasPrefix(record.Text, "# "), strings.HasPrefix(first, "# "):
		return true
	case strings.HasPrefix(record.Text, "sep="), first == "sep=":
		return true
	case k.leastWidth == 1: // anything else may be an item
		return false
	case strings.HasPrefix(first, "%"):
		return first == "%" || strings.HasPrefix(first, "%%") || !isNumber(last)
	}
	return table.Filled(record.Fields) == 1 && !isDigit(first[0])
}

func (k *kind) skipNotes(rows []table.Record) []table.Record {
	for len(rows) > 0 && k.isNote(rows[0]) {
		rows = rows[1:]
	}
	return rows
}

var madeUpName = lazyPattern(`^(?i:v|x|c|_c|var|col|column|field|)[ _]?\d+$`)

// countColumns reports whether names only count the columns, as pandas' 0,1,2 and R's V1,V2,V3 do.
// An index without a name may come first.
func countColumns(names []string) bool {
	names = names[:table.Filled(names)]
	if len(names) > 0 && names[0] == "" {
		names = names[1:]
	}
	if len(names) < 2 || !madeUpName().MatchString(names[0]) {
		return false
	}
	prefix := strings.TrimRight(names[0], "01")
	from, err := strconv.Atoi(names[0][len(prefix):])
	if err != nil {
		return false
	}
	for i, name := range names {
		if name != prefix+strconv.Itoa(from+i) {
			return false
		}
	}
	return true
}

// hasMadeUpNames reports whether the first row counts the columns and is no row of data.
func hasMadeUpNames(rows []table.Record) bool {
	const fewRows = 10
	top := rows[0].Fields
	if !countColumns(top) {
		return false
	}
	if !isNumber(top[0]) {
		return true
	}
	// Bare numbers are also what a row looks like, and a user 0 further down says that it is one.
	width := table.Filled(top)
	hasUserZero := slices.Contains(column(rows[1:], 0), "0")
	return top[0] == "0" && len(rows) > fewRows && (width > 3 || width == 3 && !hasUserZero)
}

// hasRowNames reports whether the first column is one that R writes without a name in the header.
func hasRowNames(rows []table.Record) bool {
	const manyRows = 50 // too many to differ by chance
	names := column(rows, 0)
	writtenByR := strings.HasPrefix(rows[0].Text, `"`) && !strings.Contains(rows[0].Text, ",")
	return distinct(names) && (countsFrom(1, names) || writtenByR || len(rows) >= manyRows)
}

// whyNoRows explains a head that has no row of data. It returns errEmpty if the table has none either.
func whyNoRows(t table.Table, head table.Head) error {
	records := head.Records
	if head.Named {
		return errEmpty
	}
	err := eachRecord(t, func(record table.Record) error {
		if len(records) == 0 || record.Place.Number > records[len(records)-1].Place.Number {
			return fmt.Errorf("no table starts in the lines above %s", table.Quote(record.Text))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(records) > 1 && table.Filled(records[len(records)-1].Fields) == 1 {
		return fmt.Errorf("lines such as %s have one field; "+
			"separate the fields by tabs, commas, semicolons, :: or spaces",
			table.Quote(records[1].Text))
	}
	return errEmpty
}
