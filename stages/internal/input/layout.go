package input

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// absent stands for the column of a role that has none.
const absent = -1

var errEmpty = errors.New("holds no ratings")

// A kind is a kind of table, such as ratings or titles. It says what assignRoles looks for.
type kind struct {
	// head chooses the separator of text.
	head       func(table.Table) table.Head
	leastWidth int

	// headerRoles are those whose names show that a row is the header.
	headerRoles []role
	// isHeader, if set, reports whether the first row is a header although it has none of those names.
	isHeader func(rows []table.Record) bool

	// roles are looked for by name, in this order.
	roles []role
	// byPosition gives the roles that are still open the columns that docs/input.md states.
	byPosition func(*layout, options) error
	needs      []role
	hasFlag    bool // --columns applies
}

// A layout says where the parts of a table are.
type layout struct {
	kind      *kind
	format    string
	separator table.Separator

	header []string       // the file's own; nil if it has none
	names  []string       // what the columns are called, by the header or the flag; nil if nothing says what they hold
	rows   []table.Record // the first rows of data
	width  int            // no row may fill more fields

	at      [roleCount]int // each role's column, or absent
	ignored []int
}

// readLayout works out a table of this kind, and moves it to its first row of data.
// It returns errEmpty if there is none.
func (k *kind) readLayout(t table.Table, o options) (*layout, error) {
	head := k.head(t)
	header, rows := k.findHeader(head, o.columns)
	if len(rows) == 0 {
		return nil, whyNoRows(t, head)
	}
	t.StartAt(rows[0])
	l := &layout{kind: k, format: head.Format, separator: head.Separator, header: header, rows: rows}
	usual := usualWidth(rows)
	if header != nil && table.Filled(header) == usual-1 && hasRowNames(rows) {
		l.header = append([]string{""}, header...)
	}
	l.width = len(l.header)
	if header == nil {
		l.width = max(usual, len(rows[0].Fields))
	}
	return l, l.assignRoles(o)
}

// assignRoles is the one place where columns get their roles: from the flag, then from usual names,
// and then from documented positions.
func (l *layout) assignRoles(o options) error {
	for r := range l.at {
		l.at[r] = absent
	}
	if !countColumns(l.header) {
		l.names = l.header
	}
	for _, entry := range o.ignore {
		l.ignored = append(l.ignored, findColumn(entry, l.header))
	}
	if err := o.columns.apply(l); err != nil {
		return err
	}
	for _, r := range l.kind.roles {
		if err := l.assignByName(r, o); err != nil {
			return err
		}
	}
	if !o.columns.given() {
		if err := l.kind.byPosition(l, o); err != nil {
			return err
		}
	}
	for _, r := range l.kind.needs {
		if l.at[r] == absent {
			return l.refuse(r, l.idsFirst(l.spare()), fmt.Sprintf("cannot tell which column is the %s", r))
		}
	}
	for r, at := range l.at {
		if at >= l.width || at != absent && slices.Index(l.at[:], at) != r {
			return fmt.Errorf("cannot take the %s from column %d of %d; %s", role(r), at+1, l.width, columnsHint)
		}
	}
	return nil
}

// assignByName gives a role that is still open the free column with the best name for it.
func (l *layout) assignByName(r role, o options) error {
	hasValues := l.at[ratingRole] != absent || l.at[countRole] != absent
	if l.at[r] != absent || hasValues && (r == ratingRole || r == countRole) {
		return nil
	}
	candidates := l.candidates(r)
	if r == ratingRole && len(candidates) == 1 && isVagueRating(l.names[candidates[0]]) {
		candidates = append(candidates, l.candidates(countRole)...) // beside a quantity, "value" is as likely a price
	}
	switch {
	case len(candidates) == 0:
		return nil
	case len(candidates) == 1, !mustBeClear(r):
		l.at[r] = candidates[0]
		return nil
	case o.feedback == FeedbackImplicit && (r == ratingRole || r == countRole): // neither is needed
		return nil
	}
	first, second := table.Quote(l.names[candidates[0]]), table.Quote(l.names[candidates[1]])
	return l.refuse(r, candidates, fmt.Sprintf("both %s and %s could be the %s", first, second, r))
}

// mustBeClear reports whether two candidates for a role are a reason to refuse. Other roles take the first.
func mustBeClear(r role) bool {
	return r == userRole || r == itemRole || r == ratingRole || r == countRole
}

// candidates returns the free columns that have the best name for a role, of those whose values could play it.
func (l *layout) candidates(r role) []int {
	names := slices.Clone(l.names)
	for at, name := range names {
		if !l.isFree(at) || !r.isNamed(name) || !l.couldHold(at, r) {
			names[at] = ""
		}
	}
	columns := r.in(names)
	if r != ratingRole || len(columns) < 2 {
		return columns
	}
	// A "rating" such as PG-13 gives way to a "score" of numbers.
	numeric := slices.DeleteFunc(slices.Clone(columns), func(at int) bool { return !holdsQuantities(l.column(at)) })
	if len(numeric) == 0 {
		return columns
	}
	return numeric
}

// couldHold reports whether the values of a column allow the role that its name suggests.
func (l *layout) couldHold(at int, r role) bool {
	values := l.column(at)
	switch r {
	case ownerRole: // a feature may be called "game" or "student"
		return at == 0 || distinct(values) && profileOf(values).whole
	case titleRole: // "movie" may hold the ids
		return !itemWord().MatchString(plainName(l.names[at])) || !profileOf(values).numeric
	case itemTitleRole: // beside a review's text, these are the review's own
		isBare := plainName(l.names[at]) == "title"
		isDescription := plainName(l.names[at]) == "description"
		return !(isBare && reviewRole.in(l.names) != nil || isDescription && l.at[ratingRole] != absent)
	case countRole: // "duration" may be "90 min"
		return holdsQuantities(values) || countIf(values, isBlank) == len(values)
	}
	return true
}

func (l *layout) column(at int) []string { return column(l.rows, at) }

// field returns a record's field for a role, which is empty if the role has no column.
func (l *layout) field(record table.Record, r role) string {
	return table.Field(record.Fields, l.at[r])
}

func (l *layout) isFree(at int) bool {
	return !slices.Contains(l.at[:], at) && !slices.Contains(l.ignored, at)
}

// isIndex reports whether the header marks a column as one that only numbers the rows.
func (l *layout) isIndex(at int) bool { return at < len(l.header) && isIndexName(l.header[at]) }

// spare lists the columns that are free and not an index.
func (l *layout) spare() []int {
	var columns []int
	for at := range l.width {
		if l.isFree(at) && !l.isIndex(at) {
			columns = append(columns, at)
		}
	}
	return columns
}

// idsFirst puts the columns that are named like ids before the others.
func (l *layout) idsFirst(columns []int) []int {
	var ids, others []int
	for _, at := range columns {
		if endsAsID(table.Field(l.names, at)) {
			ids = append(ids, at)
		} else {
			others = append(others, at)
		}
	}
	return append(ids, others...)
}

// move gives one role's column to another.
func (l *layout) move(from, to role) {
	l.at[to] = l.at[from]
	l.at[from] = absent
}

// name is what a message calls a column.
func (l *layout) name(at int) string {
	if table.Field(l.header, at) == "" {
		return "column " + strconv.Itoa(at+1)
	}
	return tidy(l.header[at])
}

// String lists the columns, as in "user=userId, item=movieId, rating=rating".
func (l *layout) String() string {
	var parts []string
	for _, r := range []role{userRole, itemRole, ratingRole, countRole, timeRole, itemTitleRole} {
		if l.at[r] != absent {
			parts = append(parts, r.String()+"="+l.name(l.at[r]))
		}
	}
	return strings.Join(parts, ", ")
}

// refuse says why a role has no column, shows the columns, and gives a flag that makes one of the candidates its column.
func (l *layout) refuse(r role, candidates []int, why string) error {
	if !l.kind.hasFlag {
		return fmt.Errorf("%s; the columns are %s; name that one %q in a header", why, l.describe(), r.String())
	}
	advice := "say which, as in " + l.exampleFlag(r, candidates)
	if r == userRole || r == itemRole {
		advice += "; " + matrixHint
	}
	return fmt.Errorf("%s; the columns are %s; %s", why, l.describe(), advice)
}

// describe lists the columns, each with its first values.
func (l *layout) describe() string {
	const shown = 3
	columns := make([]string, l.width)
	for at := range columns {
		var values []string
		for _, value := range column(l.rows[:min(shown, len(l.rows))], at) {
			values = append(values, shorten(tidy(value)))
		}
		columns[at] = fmt.Sprintf("%s (%s)", shorten(l.name(at)), strings.Join(values, ", "))
	}
	return source.SomeOf(columns)
}

func shorten(text string) string {
	const most = 24 // characters
	letters := []rune(text)
	if len(letters) <= most {
		return text
	}
	return string(letters[:most]) + "…"
}

var needsNoQuotes = lazyPattern(`^[A-Za-z_][\w.-]*$`)

// exampleFlag is a --columns that can be pasted: it gives r the first candidate, and says where the
// user and the item are if no name does.
func (l *layout) exampleFlag(r role, candidates []int) string {
	if len(candidates) == 0 {
		return "--columns"
	}
	free := slices.DeleteFunc(l.spare(), func(at int) bool { return at == candidates[0] })
	var entries []string
	for _, each := range []role{userRole, itemRole, ratingRole, countRole} {
		at := l.at[each]
		switch {
		case each == r:
			at = candidates[0]
		case at != absent && each.isNamed(table.Field(l.header, at)):
			continue
		case at == absent && each <= itemRole && len(free) > 0 && each.in(l.header) == nil:
			at, free = free[0], free[1:]
		case at == absent:
			continue
		}
		entry := table.Field(l.header, at)
		if !needsNoQuotes().MatchString(entry) || slices.Index(l.header, entry) != at {
			entry = strconv.Itoa(at + 1)
		}
		entries = append(entries, each.String()+"="+entry)
	}
	return "--columns " + strings.Join(entries, ",")
}
