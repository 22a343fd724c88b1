package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
	"github.com/cofipipe/cofipipe/stages/internal/input/table"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// A reading is the rows of a file in the file's order, with what was learned on the way.
type reading struct {
	gather.List
	kind    *kind // ratingsKind or pairsKind
	options options

	part        *source.File // the one being read
	done, parts int
	maxRows     int

	format, columns string
	variable        string
	firstList       *layout // of the first part that is a list
	unnamed         bool    // some part's columns have their roles by position alone
	values          role    // ratingRole, countRole, or absent if the rows have no values

	tally     tally
	titles    titleSet
	dates     dates
	lostID    error // the first row that has no user or no item
	timeFault error // the first time that could not be read; its Seconds are 0
}

// A tally counts the rows that were left out.
type tally struct{ skipped, noUser, noItem int }

func (t *tally) add(more tally) {
	t.skipped += more.skipped
	t.noUser += more.noUser
	t.noItem += more.noItem
}

// dates is what a file's dates have shown about the order of day and month.
type dates struct {
	order     string // assumed
	switched  bool   // a date has refuted the order that was first assumed
	confirmed bool   // a date can be read only in this order
	unclear   error  // the first date that can be read in both
	mixed     error  // the first that refutes this order too
}

// doubt returns why the dates cannot be trusted, or nil.
func (d *dates) doubt(given string) error {
	if d.mixed != nil || d.confirmed || given != "" {
		return d.mixed
	}
	return d.unclear
}

// read reads every part of a file. It starts again if a date shows that day and month come in the other order.
func read(ctx context.Context, file *source.File, k *kind, flags Options) (*reading, error) {
	o, err := flags.parse()
	if err != nil {
		return nil, err
	}
	order := cmp.Or(o.dateOrder, monthFirst)
	r := &reading{kind: k, options: o, dates: dates{order: order}}
	err = r.readParts(ctx, file)
	if errors.Is(err, errOtherOrder) {
		r = &reading{kind: k, options: o, dates: dates{order: otherOrder(order), switched: true}}
		err = r.readParts(ctx, file)
	}
	return r, err
}

func (r *reading) readParts(ctx context.Context, file *source.File) error {
	parts := reader{
		sheet: table.Sheet{Given: r.options.variable, Usual: []string{"ratings", "data"}},
		table: r.readList,
		mat:   r.readMAT,
	}
	if r.options.rows != "" {
		parts.table = r.readGrid
	}
	r.parts = len(file.Parts())
	r.maxRows = int(source.RowLimit(file.Size()))
	r.values = ratingRole
	for done, part := range file.Parts() {
		r.done = done
		r.part = part
		err := parts.read(ctx, part)
		if err != nil && !errors.Is(err, errEmpty) { // a part may be empty
			return err
		}
	}
	if len(r.Seconds) > 0 {
		r.padTimes()
	}
	if r.parts > 1 {
		r.format = fmt.Sprintf("%s (the first of %d files)", r.format, r.parts)
	}
	return nil
}

// blame names the current part in a fault that is kept for later.
func (r *reading) blame(err error) error { return source.Blame(r.part.Name, err) }

// describe keeps what was understood about the first part.
func (r *reading) describe(format, columns string) {
	if r.format == "" {
		r.format = format
		r.columns = columns
	}
}

// startList takes note of a part's layout, and checks it against the parts before.
func (r *reading) startList(l *layout) error {
	r.describe(l.format+" list", l.String())
	if err := l.checkPartitions(r.part.Name); err != nil {
		return err
	}
	byPosition := l.names == nil && !r.options.columns.given()
	r.unnamed = r.unnamed || byPosition
	if r.firstList == nil && r.Len() == 0 {
		r.firstList = l
		r.values = l.values()
	}
	if l.values() != r.values {
		return fmt.Errorf("has %s, but the files before it have %s", describeValues(l.values()), describeValues(r.values))
	}
	if byPosition && r.firstList != nil && !slices.Equal(l.at[:timeRole], r.firstList.at[:timeRole]) {
		return fmt.Errorf("has no header, and the first file has its columns in another order (%s); "+
			"give each file a header", r.firstList)
	}
	if l.at[timeRole] != absent {
		r.padTimes()
	}
	return nil
}

// values returns the role of the list's values, or absent.
func (l *layout) values() role {
	for _, r := range []role{ratingRole, countRole} {
		if l.at[r] != absent {
			return r
		}
	}
	return absent
}

func describeValues(r role) string {
	if r == absent {
		return "no ratings"
	}
	return r.String() + "s"
}

// checkPartitions refuses a part whose ratings stand in the name of its folder, as in rating=5/part-0.parquet.
func (l *layout) checkPartitions(path string) error {
	if l.kind != ratingsKind || l.values() != absent {
		return nil
	}
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		name, _, isPartition := strings.Cut(folder, "=")
		if isPartition && ratingRole.isNamed(name) {
			return fmt.Errorf("has its rating in the name of the folder %s; save the table without that partition",
				folder)
		}
	}
	return nil
}

// padTimes gives the time 0 to the rows of parts that have no times, where other parts do.
func (r *reading) padTimes() {
	lacking := r.Len() - len(r.Seconds)
	if lacking == 0 {
		return
	}
	r.Seconds = append(r.Seconds, make([]uint32, lacking)...)
	if r.timeFault == nil {
		r.timeFault = r.blame(errors.New("some of the files have times, and some do not"))
	}
}

func tooMany(limit int) error {
	if limit == maxRatings {
		return fmt.Errorf("holds more ratings than the limit of %d", limit)
	}
	return fmt.Errorf("holds more ratings than the limit of %d for a file of its size; save it uncompressed", limit)
}

// add appends rows. The share of the part that has been read tells how much room the rest needs.
func (r *reading) add(rows *gather.Rows, shareOfPart float64) error {
	const (
		earlyShare = 1.0 / 64 // too little to judge a large file by
		large      = 1 << 20  // rows
		margin     = 1.125
	)
	count := r.Len() + rows.Len()
	if count > r.maxRows {
		return tooMany(r.maxRows)
	}
	if rows.Len() == 0 {
		return nil
	}
	share := (float64(r.done) + shareOfPart) / float64(r.parts)
	expected := float64(count) / share
	if share < earlyShare && expected > large {
		expected *= 2 * earlyShare // look again before the large allocation
	}
	r.Append(rows, int(min(expected*margin, float64(r.maxRows))))
	return nil
}
