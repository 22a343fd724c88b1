package input

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Data is a set of ratings, and what was understood about their file.
type Data struct {
	Table *ratings.Table
	Times ratings.Times

	// Implicit says that a row only means that the user chose the item. Every value is then 1,
	// and a pair that was there several times has its earliest time.
	Implicit bool
	// Titles are those of a title column beside the ratings; nil if there is none.
	Titles *ratings.Titles

	Format, Columns string // in a few words, for people
	Variable        string // of a MAT file
	DateOrder       string // "dmy" or "mdy", if the file's own dates have shown it
	Rounded         int    // ratings whose user or item has an id that a spreadsheet has rounded; never more than 1%

	// The rows that are not in the table.
	Duplicates     int // gave way to another for the same user and item
	Skipped        int // hold the value of Options.Missing
	NoUser, NoItem int // have no id; only in implicit data, since otherwise they are a fault
	NotPositive    int // have a count of 0 or less
}

// Ratings reads a list or a matrix of ratings, or of clicks and purchases.
func Ratings(ctx context.Context, file *source.File, o Options) (*Data, error) {
	r, err := read(ctx, file, ratingsKind, o)
	if err != nil {
		return nil, err
	}
	data, err := r.data(ctx, file.Name)
	return data, source.Blame(file.Name, err)
}

// data uses the reading up.
func (r *reading) data(ctx context.Context, name string) (*Data, error) {
	data := &Data{
		Format:   r.format,
		Columns:  r.columns,
		Variable: r.variable,
		Titles:   r.titles.sorted(),
		Skipped:  r.tally.skipped,
		NoUser:   r.tally.noUser,
		NoItem:   r.tally.noItem,
	}
	if err := r.settleFeedback(data); err != nil {
		return nil, err
	}
	if r.Len() == 0 {
		return nil, whyEmpty(data)
	}
	if r.dates.confirmed {
		data.DateOrder = r.dates.order
	}
	if err := r.makeTable(ctx, name, data); err != nil {
		return nil, err
	}
	if r.part == nil { // the ratings came from memory, where nothing can be misread
		return data, nil
	}
	if err := r.checkDoubts(data); err != nil {
		return nil, err
	}
	return data, nil
}

func (r *reading) checkDoubts(data *Data) error {
	if r.unnamed {
		if err := checkColumnOrder(data, r.values != absent); err != nil {
			return err
		}
	}
	if !data.Implicit && !r.options.missing.settlesMarkers() {
		if err := checkNoMarker(data.Table.ByUser.Value); err != nil {
			return err
		}
	}
	return countRounded(data)
}

// settleFeedback decides whether the rows are ratings, and if not, keeps those in which the user chose the item.
func (r *reading) settleFeedback(data *Data) error {
	values := r.Values
	allEqual := len(values) > 0 && !slices.ContainsFunc(values, func(value float32) bool { return value != values[0] })
	switch r.options.feedback {
	case FeedbackRatings:
	case FeedbackImplicit:
		data.Implicit = true
	default:
		if allEqual && values[0] <= 0 && r.values == ratingRole {
			return fmt.Errorf("every rating is %v, so there is nothing to learn; "+
				"if each row says that the user chose the item, give --feedback implicit", values[0])
		}
		data.Implicit = allEqual || r.values != ratingRole
	}
	if !data.Implicit {
		return r.lostID
	}
	// Any rating shows that the user chose the item. But "ratings" that go up to 1 only say yes or no.
	isYesOrNo := len(values) > 0 && slices.Max(values) == 1 && !slices.ContainsFunc(values, isFraction)
	if r.values == countRole || isYesOrNo {
		r.Drop(func(row int) bool { return values[row] <= 0 })
		data.NotPositive = len(values) - r.Len()
	}
	for row := range r.Values {
		r.Values[row] = 1
	}
	return nil
}

func isFraction(value float32) bool { return !isWhole(float64(value)) }

func whyEmpty(data *Data) error {
	switch {
	case data.Skipped > 0:
		return errors.New("holds no ratings but those that --missing leaves out")
	case data.NoUser+data.NoItem+data.NotPositive > 0:
		return fmt.Errorf("has no row with a user, an item and a count above 0 (it was read as %s)", data.Columns)
	}
	return errEmpty
}

// makeTable sorts the rows into data's table and times. Times that are not all known are left out, with the reason.
func (r *reading) makeTable(ctx context.Context, name string, data *Data) error {
	timeFault := r.timeFault
	if doubt := r.dates.doubt(r.options.dateOrder); doubt != nil {
		timeFault = doubt
		clear(r.Seconds)
	}
	keep := gather.Newest
	if data.Implicit {
		keep = gather.Earliest
	}
	rows := r.Len()
	sorted, err := r.Sort(ctx, keep)
	if err != nil {
		return err
	}
	if timeFault != nil && sorted.Undecided > 0 {
		return fmt.Errorf("%w (the times are needed, since a user has given an item different ratings "+
			"and the newest counts)", timeFault)
	}
	data.Table = sorted.Table
	data.Duplicates = rows - sorted.Table.Len()
	if timeFault == nil {
		timeFault = source.Blame(name, settleNumericDates(sorted.Seconds))
	}
	if timeFault != nil {
		data.Times.Problem = timeFault.Error()
	} else if len(sorted.Seconds) > 0 {
		data.Times.Seconds = sorted.Seconds
	}
	return nil
}

// Build makes Data from ratings held in memory, by the rules for a file. seconds may be nil.
// The values are ratings even if they are all equal.
func Build(users, items []string, values []float32, seconds []uint32) (*Data, error) {
	return BuildAs(FeedbackRatings, users, items, values, seconds)
}

// BuildAs is Build with a value of Options.Feedback.
func BuildAs(feedback string, users, items []string, values []float32, seconds []uint32) (*Data, error) {
	const name = "ratings in memory"
	r := &reading{format: "memory", values: ratingRole, options: options{feedback: feedback}}
	if err := r.fill(users, items, values, seconds); err != nil {
		return nil, source.Blame(name, err)
	}
	data, err := r.data(context.Background(), name)
	return data, source.Blame(name, err)
}

func (r *reading) fill(users, items []string, values []float32, seconds []uint32) error {
	n := len(values)
	if len(users) != n || len(items) != n || len(seconds) != n && len(seconds) != 0 {
		return fmt.Errorf("%d users, %d items, %d values and %d times do not match", len(users), len(items), n,
			len(seconds))
	}
	if n > maxRatings {
		return tooMany(maxRatings)
	}
	r.Resize(n, len(seconds) > 0)
	copy(r.Values, values)
	copy(r.Seconds, seconds)
	for i, value := range values {
		if !usable(float64(value)) {
			return fmt.Errorf("index %d: %w", i, outOfRange(float64(value)))
		}
		if err := checkID(users[i]); err != nil {
			return fmt.Errorf("index %d: the user %w", i, err)
		}
		if err := checkID(items[i]); err != nil {
			return fmt.Errorf("index %d: the item %w", i, err)
		}
		r.Users[i] = r.UserIDs.Code(users[i])
		r.Items[i] = r.ItemIDs.Code(items[i])
	}
	return nil
}

// A Pair asks for a prediction.
type Pair struct {
	User, Item string
	Seconds    uint32 // Unix time; 0 if there is none or it cannot be read
}

// Pairs reads the users and items of a list, in its order. The list needs no ratings, and may be empty.
func Pairs(ctx context.Context, file *source.File, o Options) ([]Pair, error) {
	r, err := read(ctx, file, pairsKind, o)
	if err != nil {
		return nil, err
	}
	if r.lostID != nil {
		return nil, r.lostID
	}
	if r.dates.doubt(o.DateOrder) != nil || settleNumericDates(r.Seconds) != nil {
		r.Seconds = nil
	}
	users := r.UserIDs.Rank(r.Users)
	items := r.ItemIDs.Rank(r.Items)
	pairs := make([]Pair, r.Len())
	for i := range pairs {
		pairs[i] = Pair{User: users[r.Users[i]], Item: items[r.Items[i]]}
	}
	for i, seconds := range r.Seconds {
		pairs[i].Seconds = seconds
	}
	return pairs, nil
}
