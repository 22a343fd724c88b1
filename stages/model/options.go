package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// Options shape a list of items. Filters apply inside the ranking, so a list is full whenever enough items pass them.
type Options struct {
	RankBy       Order // by default that of Model.Order
	Top          int   // most items to list; zero means 10 recommendations, or 5 similar items
	IncludeRated bool  // keep the items that the user has rows for
	Explain      bool  // fill in Pick.Because

	// Only, unless it is nil, and Except name items by id or whole title. Names that the model
	// lacks are passed over; see Unknown.
	Only, Except []string
	Genre        string // a genre or category of the titles, in any letter case
	// MinRatings leaves out items with fewer training rows. Zero means AnyRatings for recommendations,
	// and MinSimilarRatings for similar items.
	MinRatings int
}

// AnyRatings is the Options.MinRatings that lets all items pass, new ones too.
const AnyRatings = -1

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
		return m.checkGenre(o.Genre)
	case o.RankBy == ByInterest:
		return settings.Usagef("this run has no ranking model: fit one with --rank-by interest")
	case o.RankBy == ByRating:
		return settings.Usagef("this run's data have no ratings to rank by")
	}
	return settings.Usagef("--rank-by takes %s or %s, not %q", ByInterest, ByRating, o.RankBy)
}

func (m *Model) checkGenre(genre string) error {
	switch {
	case genre == "" || hasGenre(m.Genres(), genre):
		return nil
	case len(m.Genres()) == 0:
		return settings.Usagef("this run's titles have no genres or categories: give --titles when you fit it")
	}
	return settings.Usagef("no item has the genre %q; there are %s", genre, source.SomeOf(m.Genres()))
}

func hasGenre(genres []string, wanted string) bool {
	return slices.ContainsFunc(genres, func(genre string) bool { return strings.EqualFold(genre, wanted) })
}

func (m *Model) ranker(o Options) *ranker { return m.rankers[cmp.Or(o.RankBy, m.Order())] }
