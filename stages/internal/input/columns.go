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

const (
	columnsHint = "name or number the user, item and rating columns with --columns, such as --columns 2,1,3"
	matrixHint  = "if it is a matrix, give --rows items or --rows users"
)

// flagRoles are those that --columns can place. Without "role=", it lists the first four in this order.
var flagRoles = []role{userRole, itemRole, ratingRole, timeRole, countRole}

const mostInOrder = 4

// columnsFlag is the value of --columns. Each entry is the name of a column, or its number from 1.
type columnsFlag struct {
	inOrder []string        // as in 2,1,3 or who,what,grade
	byRole  map[role]string // as in rating=grade
}

func parseColumns(flag string) (columnsFlag, error) {
	if flag == "" {
		return columnsFlag{}, nil
	}
	f, err := splitColumns(flag)
	if err == nil {
		err = f.check()
	}
	if err != nil {
		return f, fmt.Errorf("--columns %s: %w; give the user, item, rating and perhaps time columns by name or number, "+
			"as in 2,1,3 or user=2,item=1,rating=3", flag, err)
	}
	return f, nil
}

func splitColumns(flag string) (columnsFlag, error) {
	f := columnsFlag{byRole: map[role]string{}}
	for entry := range strings.SplitSeq(flag, ",") {
		if !strings.Contains(flag, "=") {
			f.inOrder = append(f.inOrder, strings.TrimSpace(entry))
			continue
		}
		word, column, _ := strings.Cut(entry, "=")
		at := slices.IndexFunc(flagRoles, func(r role) bool { return r.isNamed(word) })
		if at < 0 || f.byRole[flagRoles[at]] != "" || strings.TrimSpace(column) == "" {
			return f, errors.New("cannot use " + table.Quote(entry))
		}
		f.byRole[flagRoles[at]] = strings.TrimSpace(column)
	}
	return f, nil
}

func (f columnsFlag) check() error {
	switch {
	case len(f.inOrder) == 1, slices.Contains(f.inOrder, ""):
		return errors.New("a column is missing")
	case len(f.inOrder) > mostInOrder && !f.couldBeHeader():
		return errors.New("too many columns")
	case f.byRole[ratingRole] != "" && f.byRole[countRole] != "":
		return errors.New("a rating or a count will do, but not both")
	}
	entries := f.entries()
	for i, entry := range entries {
		n, err := strconv.Atoi(entry)
		if err == nil && n < 1 {
			return errors.New("columns count from 1")
		}
		if plainName(entry) != "" && slices.Contains(entries[:i], entry) {
			return errors.New(table.Quote(entry) + " is there twice")
		}
	}
	return nil
}

func (f columnsFlag) entries() []string {
	entries := slices.Clone(f.inOrder)
	for _, r := range flagRoles {
		if f.byRole[r] != "" {
			entries = append(entries, f.byRole[r])
		}
	}
	return entries
}

func (f columnsFlag) given() bool { return len(f.inOrder)+len(f.byRole) > 0 }

// couldBeHeader reports whether the flag could be the header that a file lacks, as item,user,-,rating is.
func (f columnsFlag) couldBeHeader() bool {
	return userRole.in(f.inOrder) != nil && itemRole.in(f.inOrder) != nil
}

// findColumn returns the column that an entry of a flag means, or absent.
func findColumn(entry string, header []string) int {
	n, err := strconv.Atoi(entry)
	if err == nil {
		return n - 1
	}
	if slices.Contains(header, entry) || plainName(entry) == "" {
		return slices.Index(header, entry)
	}
	return slices.IndexFunc(header, func(name string) bool { return plainName(name) == plainName(entry) })
}

// namesColumnsOf reports whether a row is a header with a name that the flag gives.
func (f columnsFlag) namesColumnsOf(row []string) bool {
	if table.Filled(row) < 2 || slices.ContainsFunc(row, isNumber) {
		return false
	}
	return slices.ContainsFunc(f.entries(), func(entry string) bool {
		return !isNumber(entry) && findColumn(entry, row) != absent
	})
}

// apply places the roles that the flag gives, or lends the layout its names if it is a header.
func (f columnsFlag) apply(l *layout) error {
	if f.couldBeHeader() && (len(f.inOrder) > mostInOrder || !f.namesColumnsOf(l.header)) {
		l.names = f.inOrder
		return nil
	}
	for _, r := range flagRoles {
		entry := f.entryFor(r)
		if entry == "" || !slices.Contains(l.kind.roles, r) {
			continue
		}
		l.at[r] = findColumn(entry, l.header)
		if l.at[r] != absent {
			continue
		}
		if l.header == nil {
			return fmt.Errorf("--columns names %s, but there is no header with that name; "+
				"give numbers, such as --columns 2,1,3",
				table.Quote(entry))
		}
		return fmt.Errorf("--columns names %s, but the columns are %s", table.Quote(entry), source.SomeOf(l.header))
	}
	// The third place is for whatever value the file has. Only "rating=" makes a rating of a count.
	if f.inOrder != nil && countRole.isNamed(table.Field(l.header, l.at[ratingRole])) {
		l.move(ratingRole, countRole)
	}
	return nil
}

// entryFor returns the entry that says where a role is, if there is one.
func (f columnsFlag) entryFor(r role) string {
	if f.inOrder == nil {
		return f.byRole[r]
	}
	// In a flag that spells the roles out, as item,user,rating does, each word means its own role.
	spellsRoles := slices.Contains(f.inOrder, userRole.String()) && slices.Contains(f.inOrder, itemRole.String())
	if spellsRoles && slices.Contains(f.inOrder, r.String()) {
		return r.String()
	}
	entry := table.Field(f.inOrder, int(r))
	if spellsRoles && slices.ContainsFunc(flagRoles, func(other role) bool { return other.String() == entry }) {
		return ""
	}
	return entry
}
