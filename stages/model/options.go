package model

import (
	"cmp"

	"github.com/cofipipe/cofipipe/pipeline/settings"
)

// Options shape a list of items.
type Options struct {
	RankBy       Order // by default that of Model.Order
	Top          int   // most items to list; zero means 10 recommendations, or 5 similar items
	MinRatings   int   // leave out items with fewer training rows; zero means none, or MinSimilarRatings
	IncludeRated bool  // keep the items that the user has rated
	Explain      bool  // fill in Pick.Because
}

// The lengths of lists whose Options give none.
const (
	defaultTop     = 10
	defaultSimilar = 5
)

// Check refuses options that the model cannot serve. The error is settings.ErrUsage.
func (m *Model) Check(o Options) error {
	switch {
	case o.Top < 0:
		return settings.Usagef("a list cannot have %d items", o.Top)
	case m.ranker(o) != nil:
		return nil
	case o.RankBy == ByInterest:
		return settings.Usagef("this run has no ranking model: fit one with --rank-by interest")
	case o.RankBy == ByRating:
		return settings.Usagef("this run's data have no ratings to rank by")
	}
	return settings.Usagef("--rank-by takes %s or %s, not %q", ByInterest, ByRating, o.RankBy)
}

func (m *Model) ranker(o Options) *ranker { return m.rankers[cmp.Or(o.RankBy, m.Order())] }

// allowed returns the items that may be listed, in rising order, or nil if all may.
func (m *Model) allowed(o Options) []int32 {
	if o.MinRatings <= 1 {
		return nil
	}
	allowed := []int32{}
	for item, count := range m.counts {
		if int(count) >= o.MinRatings {
			allowed = append(allowed, int32(item))
		}
	}
	return allowed
}
