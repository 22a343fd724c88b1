package input

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
	"github.com/cofipipe/cofipipe/stages/internal/input/table"
)

// A listWorker turns batches into rows of a reading.
type listWorker struct {
	reading  *reading
	slots    [roleCount]int
	notation notation
	users    coder
	items    coder
	clock    clock
	titled   gather.Set // the items whose title this worker has passed on

	batch listBatch
}

// A listBatch is what a worker has made of its current batch.
type listBatch struct {
	gather.Rows
	leftOut []bool
	tally   tally

	fault      rowFault // ends the reading
	lostID     rowFault // ends it unless the data turn out to have no ratings
	unreadable int      // the first row whose time cannot be read, or absent
	signs      [signCount]int
	titles     []itemTitle
}

// A rowFault is the first fault of some kind in a batch.
type rowFault struct {
	row   int
	err   error
	whose string // "user" or "item", if it is the fault of an id
}

func (f *rowFault) keepFirst(other rowFault) {
	if f.err == nil || other.row < f.row {
		*f = other
	}
}

func (f rowFault) locate(b *table.Batch) error {
	record := b.Record(f.row)
	if f.whose != "" {
		return record.Place.Fault(badID(f.whose, f.err, record))
	}
	return record.Place.Fault(f.err)
}

type itemTitle struct {
	item int32
	titleEntry
}

func (r *reading) newListWorker(l *layout, slots [roleCount]int) *listWorker {
	// Among ids that are words, NA could be a name. Without ratings such a row is only left out, so there it is not.
	blankWords := func(id role) bool {
		isImplicit := l.at[ratingRole] == absent
		return r.kind == ratingsKind && (isImplicit && id == userRole || mostly(l.column(l.at[id]), isNumber))
	}
	return &listWorker{
		reading: r,
		slots:   slots,
		notation: notation{
			decimalComma: slices.ContainsFunc(l.column(l.at[ratingRole]), showsDecimalComma),
			missing:      r.options.missing,
		},
		users: coder{ids: &r.UserIDs, blankWords: blankWords(userRole)},
		items: coder{ids: &r.ItemIDs, blankWords: blankWords(itemRole)},
		clock: clock{order: r.dates.order},
	}
}

// column returns the batch's column for a role, or nil.
func (w *listWorker) column(b *table.Batch, r role) *table.Column {
	if w.slots[r] == absent {
		return nil
	}
	return &b.Columns[w.slots[r]]
}

// Convert reads one column after another, and then drops the rows that were left out.
func (w *listWorker) Convert(b *table.Batch) {
	times := w.column(b, timeRole)
	out := &w.batch
	out.reset(b.Rows, times != nil)
	if b.Rows == 0 {
		return
	}
	w.readValues(b)
	out.tally.noUser = w.readIDs(userRole, &w.users, w.column(b, userRole), out.Users)
	out.tally.noItem = w.readIDs(itemRole, &w.items, w.column(b, itemRole), out.Items)
	if out.fault.err != nil {
		return
	}
	if times != nil {
		w.readTimes(times)
	}
	if w.slots[itemTitleRole] != absent {
		w.readTitles(b)
	}
	if out.tally != (tally{}) {
		out.Drop(func(row int) bool { return out.leftOut[row] })
	}
}

func (b *listBatch) reset(rows int, hasTimes bool) {
	*b = listBatch{Rows: b.Rows, leftOut: slices.Grow(b.leftOut[:0], rows)[:rows], unreadable: absent}
	b.Resize(rows, hasTimes)
	clear(b.leftOut)
	for s := range b.signs {
		b.signs[s] = absent
	}
}

func (w *listWorker) readValues(b *table.Batch) {
	out := &w.batch
	column, read := w.column(b, ratingRole), w.rating
	if column == nil {
		column, read = w.column(b, countRole), w.count
	}
	if column == nil {
		for row := range out.Values {
			out.Values[row] = 1
		}
		return
	}
	isPlainText := column.Kind == table.Text && !w.notation.missing.given
	for row := range out.Values {
		if isPlainText {
			value, ok := stars(column.Text[row])
			if ok {
				out.Values[row] = float32(value)
				continue
			}
		}
		value, err := read(column, row)
		switch {
		case err != nil:
		case w.notation.missing.marks(value):
			out.leftOut[row] = true
			out.tally.skipped++
		case usable(value):
			out.Values[row] = float32(value)
		case math.IsNaN(value) && w.slots[ratingRole] != absent && w.reading.options.feedback == FeedbackImplicit:
			out.Values[row] = 1 // chosen, though not rated
		default:
			err = unusable(value, column.Spell(row))
		}
		if err != nil && !w.reading.kind.hasFlag { // the advice would name flags that do not apply
			err = fmt.Errorf("the prediction %s is not a number within ±%.0f", quoteField(column.Spell(row)), maxRating)
		}
		if err != nil {
			out.fault.keepFirst(rowFault{row: row, err: err})
			return
		}
	}
}

func (w *listWorker) rating(column *table.Column, row int) (float64, error) {
	if column.Kind == table.Real || column.Kind == table.Integer {
		return column.Number(row), nil
	}
	field := column.Spell(row)
	value, err := w.notation.rating(field)
	if err != nil {
		return 0, fmt.Errorf("%w; if the ratings are in another column, say which with --columns; "+
			"if it stands for no rating, give %s", err, missingFlag(field))
	}
	return value, nil
}

// count reads a count. Only its sign will matter, so it may be of any size, and a blank counts as 0.
func (w *listWorker) count(column *table.Column, row int) (float64, error) {
	const largest = maxRating - 1
	var value float64
	if column.Kind == table.Real || column.Kind == table.Integer {
		value = column.Number(row)
	} else {
		field := column.Spell(row)
		var ok bool
		value, ok = quantity(field)
		if !ok { // perhaps with separators between thousands
			value, ok = quantity(bytes.ReplaceAll(field, []byte(","), nil))
		}
		if !ok && !w.notation.missing.isWord(field) {
			return 0, fmt.Errorf("the count %s is not a number; to do without that column, give it to --ignore",
				quoteField(field))
		}
	}
	if math.IsNaN(value) {
		return 0, nil
	}
	return min(max(value, -largest), largest), nil
}

// readIDs finds the code of each row's id. It leaves out the rows that have none, and returns their number.
func (w *listWorker) readIDs(whose role, c *coder, column *table.Column, codes []int32) (lost int) {
	out := &w.batch
	for row := range codes {
		if column.Kind == table.Text { // most ids are small numbers, which are their own codes
			field := column.Text[row]
			n, ok := eightDigits(field)
			if ok && n < gather.SmallIDs && (field[0] != '0' || len(field) == 1) {
				codes[row] = int32(n)
				continue
			}
		}
		if out.leftOut[row] {
			continue
		}
		code, err := c.code(column, row)
		codes[row] = code
		if err == nil {
			continue
		}
		fault := rowFault{row: row, err: err, whose: whose.String()}
		if !isLost(err) {
			out.fault.keepFirst(fault)
			break
		}
		out.lostID.keepFirst(fault)
		out.leftOut[row] = true
		lost++
	}
	return lost
}

// readTimes gives 0 to a row whose time cannot be read.
func (w *listWorker) readTimes(column *table.Column) {
	const maxFailures = 100 // in a batch; the column then holds something else, and failing is slow
	out := &w.batch
	failures := 0
	for row := range out.Seconds {
		if column.Kind == table.Text { // most times are Unix seconds
			n, ok := digits(column.Text[row])
			if ok && n <= math.MaxUint32 {
				out.Seconds[row] = uint32(n)
				continue
			}
		}
		out.Seconds[row] = 0
		if out.leftOut[row] || failures > maxFailures {
			continue
		}
		seconds, sign, ok := w.clock.at(column, row)
		out.Seconds[row] = seconds
		if out.signs[sign] == absent {
			out.signs[sign] = row
		}
		if ok {
			continue
		}
		if out.unreadable == absent {
			out.unreadable = row
		}
		if !isBlank(string(column.Spell(row))) {
			failures++
		}
	}
}

// readTitles takes the title of each item from the first row that has one.
func (w *listWorker) readTitles(b *table.Batch) {
	out := &w.batch
	text := func(r role, row int) string {
		if w.slots[r] == absent {
			return ""
		}
		return table.Decode(w.column(b, r).Spell(row))
	}
	for row, item := range out.Items {
		if out.leftOut[row] || w.titled.Has(item) {
			continue
		}
		title := text(itemTitleRole, row)
		if title == "" {
			continue
		}
		w.titled.Add(item)
		entry := newTitleEntry(title, text(genresRole, row), text(yearRole, row))
		out.titles = append(out.titles, itemTitle{item: item, titleEntry: entry})
	}
}

// errOtherOrder ends a reading that assumed the wrong order of day and month.
var errOtherOrder = errors.New("the dates are in the other order")

// Finish adds the batch to the reading.
func (w *listWorker) Finish(b *table.Batch) error {
	r := w.reading
	out := &w.batch
	if out.fault.err != nil {
		return out.fault.locate(b)
	}
	if out.lostID.err != nil && r.lostID == nil {
		r.lostID = r.blame(out.lostID.locate(b))
	}
	if err := w.finishTimes(b); err != nil {
		return err
	}
	for _, title := range out.titles {
		r.titles.add(r.ItemIDs.Name(title.item), title.titleEntry)
	}
	r.tally.add(out.tally)
	return r.add(&out.Rows, b.Share)
}

func (w *listWorker) finishTimes(b *table.Batch) error {
	r := w.reading
	out := &w.batch
	dates := &r.dates
	spell := func(row int) []byte { return w.column(b, timeRole).Spell(row) }
	fault := func(row int, err error) error { return r.blame(rowFault{row: row, err: err}.locate(b)) }
	if row := out.signs[refutesOrder]; row != absent {
		if !dates.switched {
			return errOtherOrder
		}
		if dates.mixed == nil {
			dates.mixed = fault(row, fmt.Errorf("the time %s has its day and month in the other order "+
				"than an earlier one; write all dates one way, best as 2024-01-31", quoteField(spell(row))))
		}
	}
	if row := out.signs[eitherOrder]; row != absent && dates.unclear == nil {
		dates.unclear = fault(row, fmt.Errorf("the time %s could have the day or the month first; "+
			"give --date-order dmy or --date-order mdy", quoteField(spell(row))))
	}
	dates.confirmed = dates.confirmed || out.signs[confirmsOrder] != absent
	if out.unreadable != absent && r.timeFault == nil {
		r.timeFault = fault(out.unreadable, unreadableTime(spell(out.unreadable)))
	}
	return nil
}
