package input

import (
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
)

// readList reads a table that has a row for each rating, or for each pair.
func (r *reading) readList(t table.Table) error {
	l, err := r.kind.readLayout(t, r.options)
	if err != nil {
		return err
	}
	if r.kind == ratingsKind {
		if err := l.settleValues(r.options); err != nil {
			return err
		}
	}
	if err := r.startList(l); err != nil {
		return err
	}
	selection, slots := l.selection()
	start := r.Len()
	err = t.Batches(selection, func() table.Worker { return r.newListWorker(l, slots) })
	if err != nil {
		return err
	}
	if r.kind == ratingsKind && r.Len() > start+1 {
		last := r.Len() - 1
		return checkNoTotals(r.UserIDs.Name(r.Users[last]), r.ItemIDs.Name(r.Items[last]))
	}
	return nil
}

// selection lists the columns to read. slots holds each role's place among them, or absent.
func (l *layout) selection() (selection table.Selection, slots [roleCount]int) {
	for r, at := range l.at {
		slots[r] = absent
		describesTitle := role(r) == genresRole || role(r) == yearRole
		if at != absent && (!describesTitle || l.at[itemTitleRole] != absent) {
			slots[r] = len(selection.Columns)
			selection.Columns = append(selection.Columns, at)
		}
	}
	selection.Usual = usualWidth(l.rows)
	selection.Least = max(l.at[userRole], l.at[itemRole], l.at[ratingRole], l.at[countRole]) + 1
	selection.Most = l.width
	switch {
	case l.kind == pairsKind:
		selection.Most = math.MaxInt
	case l.separator == table.Spaces: // an empty field leaves no trace, so a short row has shifted
		selection.Least = l.width
	}
	return selection, slots
}
