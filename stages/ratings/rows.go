package ratings

// Rows are ratings with their times.
type Rows struct {
	Table *Table
	Times *Times
}

// NoRows returns an empty set of ratings.
func NoRows() Rows { return Rows{Table: &Table{}, Times: &Times{}} }

// Where returns the ratings whose mark is the one wanted.
func (r Rows) Where(marks []bool, wanted bool) Rows {
	table, times := r.Table.Select(r.Times, marks, wanted)
	return Rows{Table: table, Times: times}
}

// With adds ratings of other pairs of user and item.
func (r Rows) With(more Rows) Rows {
	if more.Table.Len() == 0 {
		return r
	}
	table, times := r.Table.Join(r.Times, more.Table, more.Times)
	return Rows{Table: table, Times: times}
}

// Rating is one rating held in memory.
type Rating struct {
	User, Item string
	Value      float32
	Seconds    uint32 // Unix time; zero if unknown
}
