package input

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
	"github.com/cofipipe/cofipipe/stages/internal/input/table"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// PairSet reads the distinct pairs of a list as a table, whose values mean nothing.
func PairSet(ctx context.Context, file *source.File, o Options) (*ratings.Table, error) {
	r, err := read(ctx, file, pairsKind, o)
	if err != nil {
		return nil, err
	}
	r.Values = make([]float32, r.Len())
	return r.plainTable(ctx, file.Name)
}

// predictionsKind is a list of users, items and what another tool predicts for them.
var predictionsKind = &kind{
	head:        listHead,
	leastWidth:  2,
	headerRoles: []role{userRole, itemRole, ratingRole},
	isHeader:    hasWordsAboveNumbers,
	roles:       []role{userRole, itemRole},
	byPosition:  placePredictions,
	needs:       []role{userRole, itemRole},
}

// Predictions reads a list of user, item and prediction.
func Predictions(ctx context.Context, file *source.File) (*ratings.Table, error) {
	r, err := read(ctx, file, predictionsKind, Options{})
	if err != nil {
		return nil, err
	}
	rows := r.Len()
	predicted, err := r.plainTable(ctx, file.Name)
	if err == nil && predicted.Len() < rows {
		return nil, source.Badf("%s: %d of its rows repeat a user and an item; give each pair once",
			file.Name, rows-predicted.Len())
	}
	return predicted, err
}

// plainTable sorts the rows without their times, and asks none of the questions that ratings raise.
func (r *reading) plainTable(ctx context.Context, name string) (*ratings.Table, error) {
	if r.lostID != nil {
		return nil, r.lostID
	}
	if r.Len() == 0 {
		return nil, source.Badf("%s has no row with a user and an item", name)
	}
	r.Seconds = nil
	sorted, err := r.Sort(ctx, gather.Newest)
	if err != nil {
		return nil, err
	}
	return sorted.Table, nil
}

var predictionName = lazyPattern(`^(y?pred(s|icted|ictions?)?(rating|score)?|est|estimate|yhat)$`)

// placePredictions takes the column that is named for predictions, or else the only one beside the ids.
// Many tools write the true rating too, and taking that would give a perfect score.
func placePredictions(l *layout, _ options) error {
	if l.names == nil {
		if _, err := l.placeIDs(); err != nil {
			return err
		}
	}
	spare := l.spare()
	named := slices.DeleteFunc(slices.Clone(spare), func(at int) bool {
		return !predictionName().MatchString(plainName(table.Field(l.names, at)))
	})
	switch {
	case l.at[userRole] == absent || l.at[itemRole] == absent: // assignRoles says so
	case len(named) == 1:
		l.at[ratingRole] = named[0]
	case len(spare) == 1:
		l.at[ratingRole] = spare[0]
	case len(spare) == 0:
		return errors.New("has no column of predictions; it needs a user, an item and a prediction on each line")
	default:
		return fmt.Errorf(`cannot tell which column is the prediction; the columns are %s; `+
			`name that one "prediction" in a header`, l.describe())
	}
	return nil
}
