// Package tune holds what is common to choosing any setting on validation rows.
package tune

import (
	"math"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Cut sets a share of the training rows aside for validation, as the rule of the split sets test rows aside:
// by time, for one, they are the newest. Either part may be empty if the rows are very few.
func Cut(train ratings.Rows, rule ratings.Rule, share float64) (fit, validation ratings.Rows) {
	marks := mark(train, rule, share)
	return train.Where(marks, false), train.Where(marks, true)
}

func mark(train ratings.Rows, rule ratings.Rule, share float64) []bool {
	if rule.Order == ratings.ByTime && len(train.Times.Seconds) == 0 { // as can be beside a test file
		rule.Order = ratings.Random
	}
	return rule.Mark(train.Table, train.Times, 1-share, 1)
}

// SampleUsers returns all the rows of about a share of the users, who are chosen by their ids alone.
func SampleUsers(rows ratings.Rows, share float64) ratings.Rows {
	const seed = 0x7a9e // any, but not that of another sample of users
	if share >= 1 {
		return rows
	}
	byUser := &rows.Table.ByUser
	marks := make([]bool, rows.Table.Len())
	for u, id := range rows.Table.Users {
		if float64(xxh3.HashStringSeed(id, seed)) >= share*math.MaxUint64 {
			continue
		}
		for j := byUser.Start[u]; j < byUser.Start[u+1]; j++ {
			marks[j] = true
		}
	}
	return rows.Where(marks, true)
}

// Round keeps three significant digits, so that a chosen value can be printed in full and given again.
func Round(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 2, 64), 64) // it parses whatever it formats
	return rounded
}

// Walk looks for the best value of a positive setting, along a logarithmic scale.
type Walk struct {
	Ratio     float64 // of one value to the one before. Below 1, the walk looks downwards first
	MostSteps int
	// Better says whether a score is enough of a gain on another to be worth a step.
	Better func(score, than float64) bool
}

// From starts at a value and steps whichever way the score gets better, for as long as it does. It returns
// the last value that was a gain, so neither neighbour of that is better unless the steps ran out.
func (w Walk) From(first float64, score func(value float64) (float64, error)) (float64, error) {
	best := first
	bestScore, err := score(first)
	if err != nil {
		return 0, err
	}
	for _, ratio := range []float64{w.Ratio, 1 / w.Ratio} {
		for range w.MostSteps {
			next := best * ratio
			nextScore, err := score(next)
			if err != nil {
				return 0, err
			}
			if !w.Better(nextScore, bestScore) {
				break
			}
			best, bestScore = next, nextScore
		}
		if best != first {
			break
		}
	}
	return best, nil
}

// Refine returns the top of the parabola through the scores of a value and its two neighbours.
// If the value's score is not the highest of the three, it returns the value.
func (w Walk) Refine(value float64, score func(value float64) (float64, error)) (float64, error) {
	var scores [3]float64
	for j, neighbour := range []float64{value / w.Ratio, value, value * w.Ratio} {
		var err error
		scores[j], err = score(neighbour)
		if err != nil {
			return 0, err
		}
	}
	before, here, after := scores[0], scores[1], scores[2]
	curvature := before - 2*here + after
	if here < max(before, after) || curvature == 0 {
		return value, nil
	}
	steps := (before - after) / (2 * curvature)
	return value * math.Pow(w.Ratio, steps), nil
}
