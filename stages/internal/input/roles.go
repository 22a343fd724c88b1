package input

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// A role is what a column holds.
type role int

const (
	userRole role = iota
	itemRole
	ratingRole
	timeRole
	titleRole
	genresRole
)

var roleWords = []string{"user", "item", "rating", "time", "title", "genres"}

func (r role) String() string { return roleWords[r] }

// places holds the column of each role in a list of ratings, or absent.
type places [timeRole + 1]int

const absent = -1

var nowhere = places{absent, absent, absent, absent}

// usualNames holds, for each role, patterns for the names of its column. An earlier one beats a later one.
var usualNames = sync.OnceValue(func() (patterns [genresRole + 1][]*regexp.Regexp) {
	const (
		users = `(user|usr|customer|cust|client|reviewer|rater|critic|member|reader|viewer|visitor|person|profile|account|student)s?`
		items = `(item|movie|film|product|prod|book|anime|game|app|song|track|artist|album|joke|business|recipe|beer|place|hotel|restaurant|article|show|video|course|content)s?`
		id    = `(ids?|idx|index|no|nr|num|number|key|code)`
	)
	for r, names := range [...][]string{
		userRole:   {users + id + `|uid`, users + `|u`, users + `name`},
		itemRole:   {items + id + `|iid|mid|isbn|asin|sku`, items + `|i|parentasin`, `(` + items + `)?title|` + items + `name`},
		ratingRole: {`ratings?`, `(` + items + `|user|my|your|star|review|overall)(rating|score)|ratingvalue|stars?|score|overall|rate|r`, `value|grade|vote|weight|(play|listen)?count|plays`},
		timeRole:   {`(unix|rating|review)?timestamp|unix(review)?time|epoch|ts|tstamp`, `(rating|review)?date(time)?|daterated|(rated|created)(at|on)?`, `(rating|review)?time|t`},
		titleRole:  {`(` + items + `)?titles?`, `(` + items + `)?name`, items},
		genresRole: {`genres?`, `category|categories`},
	} {
		for _, name := range names {
			patterns[r] = append(patterns[r], regexp.MustCompile(`^(?:`+name+`)$`))
		}
	}
	return patterns
})

// plainName drops case, punctuation and a type such as ":token" from a column's name.
func plainName(name string) string {
	if at := strings.LastIndexByte(name, ':'); at > 0 {
		name = name[:at]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func isPlainID(name string) bool { return plainName(name) == "id" }

// in returns the columns of header that have the best name for the role.
func (r role) in(header []string) (columns []int) {
	for _, pattern := range usualNames()[r] {
		for column, name := range header {
			if pattern.MatchString(plainName(name)) {
				columns = append(columns, column)
			}
		}
		if columns != nil {
			break
		}
	}
	return columns
}

// first is in for a role that takes the first of several columns.
func (r role) first(header []string) int {
	return append(r.in(header), absent)[0]
}

// byUsualNames finds the roles up to last, and the time, in a header.
func byUsualNames(header []string, last role) (places, error) {
	at := nowhere
	for r := range last + 1 {
		columns := r.in(header)
		if len(columns) > 1 {
			return at, fmt.Errorf("both %s and %s could be the %s; %s", quote(header[columns[0]]), quote(header[columns[1]]), r, columnsHint)
		}
		at[r] = append(columns, absent)[0]
	}
	at[timeRole] = timeRole.first(header)
	return at, nil
}

const columnsHint = "name or number the user, item and rating columns with --columns, such as --columns 2,1,3"

// columnsFlag is the value of --columns: for each role in turn a name, a number or nothing.
type columnsFlag []string

func parseColumns(flag string) (columnsFlag, error) {
	if flag == "" {
		return nil, nil
	}
	wrong := func(why string) (columnsFlag, error) {
		return nil, fmt.Errorf("--columns %s: %s; give the user, item, rating and perhaps time columns by name or number, as in 2,1,3 or user=2,item=1,rating=3", flag, why)
	}
	entries := strings.Split(flag, ",")
	if strings.Contains(flag, "=") {
		byRole := make([]string, len(nowhere))
		for _, entry := range entries {
			word, column, _ := strings.Cut(entry, "=")
			r := slices.IndexFunc([]role{userRole, itemRole, ratingRole, timeRole}, func(r role) bool { return r.in([]string{word}) != nil })
			if r < 0 || byRole[r] != "" || strings.TrimSpace(column) == "" {
				return wrong("cannot use " + quote(entry))
			}
			byRole[r] = column
		}
		entries = byRole
	} else if len(entries) < 2 || slices.Contains(entries, "") {
		return wrong("a column is missing")
	}
	for i, entry := range entries {
		entries[i] = strings.TrimSpace(entry)
		if n, err := strconv.Atoi(entries[i]); err == nil && n < 1 {
			return wrong("columns count from 1")
		}
		if plainName(entry) != "" && slices.Contains(entries[:i], entries[i]) {
			return wrong(quote(entry) + " is there twice")
		}
	}
	if len(entries) > len(nowhere) && !columnsFlag(entries).isHeader() {
		return wrong("too many columns")
	}
	return entries, nil
}

// isHeader reports whether the flag could be the header that a file lacks, as item,user,-,rating is.
func (f columnsFlag) isHeader() bool {
	return userRole.in(f) != nil && itemRole.in(f) != nil && !slices.Contains(f, "")
}

// find returns the column that an entry of the flag means.
func (columnsFlag) find(entry string, header []string) int {
	if n, err := strconv.Atoi(entry); err == nil {
		return n - 1
	}
	if at := slices.Index(header, entry); at >= 0 {
		return at
	}
	return slices.IndexFunc(header, func(name string) bool { return plainName(name) != "" && plainName(name) == plainName(entry) })
}

// names reports whether a row holds a name that the flag gives.
func (f columnsFlag) names(row []string) bool {
	return slices.ContainsFunc(f, func(entry string) bool { return entry != "" && !isNumber(entry) && f.find(entry, row) != absent })
}

// places applies the flag to a header, which may be nil. What it leaves open is found by its usual name.
func (f columnsFlag) places(header []string, last role) (places, error) {
	inHeader := !slices.ContainsFunc(f, func(entry string) bool { return f.find(entry, header) == absent })
	if f.isHeader() && (len(f) > len(nowhere) || !inHeader && !f.names(header)) {
		return byUsualNames(f, last)
	}
	at := nowhere
	for r, entry := range f {
		if entry == "" {
			continue
		}
		// The role's own word means that role, wherever it stands in the flag.
		if own := slices.Index(roleWords[:len(at)], entry); own >= 0 && f.isHeader() && slices.Contains(f, "user") && slices.Contains(f, "item") {
			r = own
		}
		if at[r] = f.find(entry, header); at[r] == absent {
			if header == nil {
				return at, fmt.Errorf("--columns names %s, but there is no header with that name; give numbers, such as --columns 2,1,3", quote(entry))
			}
			return at, fmt.Errorf("--columns names %s, but the columns are %s", quote(entry), source.SomeOf(header))
		}
	}
	for r := range at {
		if columns := role(r).in(header); at[r] == absent && len(columns) == 1 && !slices.Contains(at[:], columns[0]) {
			at[r] = columns[0]
		}
	}
	return at, nil
}
