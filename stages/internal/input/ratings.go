package input

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Data is a set of ratings, and what was understood about their file.
type Data struct {
	Table           *ratings.Table
	Times           ratings.Times
	Format, Columns string // in a few words, for people
	Duplicates      int    // rows that gave way to a newer or later one for the same user and item
	Skipped         int    // rows of a list that Options.Missing left out
}

// Ratings reads a list or a matrix of ratings, from text or a MAT file.
func Ratings(ctx context.Context, s *source.File, o Options) (*Data, error) {
	r, err := readRows(ctx, s, o, ratingRole)
	if err != nil {
		return nil, err
	}
	data, err := r.data(ctx, s.Name)
	return data, source.Blame(s.Name, err)
}

// readRows reads the roles up to last.
func readRows(ctx context.Context, s *source.File, flags Options, last role) (*reading, error) {
	o, err := flags.parse()
	if err != nil {
		return nil, err
	}
	r := new(reading)
	return r, readEither(ctx, s, func(text *delimited.Text, c *source.Content) error {
		if o.rows != "" {
			return r.readGrid(text, o)
		}
		return r.readList(text, c, o, last)
	}, func(w *workspace) error { return r.readMAT(w, o, last) })
}

// data uses the reading up.
func (r *reading) data(ctx context.Context, name string) (*Data, error) {
	count := len(r.Users)
	if count == 0 && r.skipped > 0 {
		return nil, errors.New("holds no ratings but those that --missing leaves out")
	} else if count == 0 {
		return nil, errEmpty
	}
	if r.timeFault != nil {
		r.Seconds = nil
	}
	table, seconds, err := r.Table(ctx)
	if err != nil {
		return nil, err
	}
	data := &Data{Table: table, Format: r.format, Columns: r.columns, Duplicates: count - table.Len(), Skipped: r.skipped}
	if fault := errors.Join(r.timeFault, settleNumericDates(seconds)); fault != nil {
		data.Times.Problem = source.Blame(name, fault).Error()
	} else if len(seconds) > 0 {
		data.Times.Seconds = seconds
	}
	if r.guessed {
		if err := checkConvention(data); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// Build makes Data from ratings held in memory, by the rules for a file. seconds may be nil.
func Build(users, items []string, values []float32, seconds []uint32) (*Data, error) {
	const name = "ratings in memory"
	r := &reading{format: "memory"}
	if err := r.fill(users, items, values, seconds); err != nil {
		return nil, source.Blame(name, err)
	}
	data, err := r.data(context.Background(), name)
	return data, source.Blame(name, err)
}

func (r *reading) fill(users, items []string, values []float32, seconds []uint32) error {
	n := len(values)
	if len(users) != n || len(items) != n || len(seconds) != n && len(seconds) != 0 {
		return fmt.Errorf("%d users, %d items, %d values and %d times do not match", len(users), len(items), n, len(seconds))
	}
	if n > maxRatings {
		return errTooMany
	}
	r.Users, r.Items, r.Values, r.Seconds = make([]int32, n), make([]int32, n), slices.Clone(values), slices.Clone(seconds)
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
		r.Users[i], r.Items[i] = r.UserIDs.Code(users[i]), r.ItemIDs.Code(items[i])
	}
	return nil
}

// A Pair asks for a prediction.
type Pair struct {
	User, Item string
	Seconds    uint32 // Unix time; 0 if there is none or it cannot be read
}

// Pairs reads the users and items of a list, in its order. The list needs no ratings, and may be empty.
func Pairs(ctx context.Context, s *source.File, o Options) ([]Pair, error) {
	r, err := readRows(ctx, s, o, itemRole)
	if ignoreEmpty(err) != nil {
		return nil, err
	}
	if settleNumericDates(r.Seconds) != nil {
		r.Seconds = nil
	}
	users, items := r.UserIDs.Rank(r.Users), r.ItemIDs.Rank(r.Items)
	pairs := make([]Pair, len(r.Users))
	for i := range pairs {
		pairs[i] = Pair{User: users[r.Users[i]], Item: items[r.Items[i]]}
	}
	for i, seconds := range r.Seconds {
		pairs[i].Seconds = seconds
	}
	return pairs, nil
}
