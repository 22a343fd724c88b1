package evaluate

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/internal/lists"
	"github.com/cofipipe/cofipipe/stages/normalize"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/rank"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// Exam is rows from outside the store, and one way to score any stored run on them.
type Exam struct {
	rows     ratings.Rows
	implicit bool
	seen     *ratings.Table
	settings Settings
	liked    float32
}

// NewExam takes the stage's settings, and the ratings whose mean a hit must beat by default, from one run.
// No list holds a pair that is among those seen, so that no model loses a place to what another has learned from.
func NewExam(rows ratings.Rows, implicit bool, seen *ratings.Table, values settings.Values, train *ratings.Table) *Exam {
	e := &Exam{rows: rows, implicit: implicit, seen: seen, settings: settings.Fill[Settings](Definition.Settings, values)}
	e.liked = e.settings.likedAfter(train)
	if implicit {
		e.liked = lists.Liked(rows.Table)
	}
	return e
}

// Score scores the models of a stored run's chain, as they answer queries.
func (e *Exam) Score(ctx context.Context, chain *pipeline.Chain) (*Metrics, *Breakdown, error) {
	m, err := storedModels(ctx, chain)
	if err != nil {
		return nil, nil, err
	}
	metrics, breakdown := &Metrics{}, &Breakdown{}
	if m.rating != nil && !e.implicit {
		offsets, err := normalize.Offsets.Get(ctx, chain)
		if err != nil {
			return nil, nil, err
		}
		metrics.HeldOut = scoreErrors(m.rating, offsets, e.rows, breakdown)
	}
	train, err := split.Train.Get(ctx, chain)
	if err != nil {
		return nil, nil, err
	}
	judge := lists.NewJudge(train, e.rows.Table, e.liked, e.settings.RankedUsers, m.catalogue().New...)
	judge.Skip(e.seen, m.catalogue())
	metrics.Ranked, err = e.settings.judgeLists(ctx, judge, m, breakdown)
	return metrics, breakdown, err
}

func storedModels(ctx context.Context, chain *pipeline.Chain) (m models, err error) {
	added, err := NewItems.Get(ctx, chain)
	if err != nil {
		return m, err
	}
	m.rating, err = optimize.Model.Get(ctx, chain)
	if err != nil {
		return m, err
	}
	m.ranking, err = rank.Model.Get(ctx, chain)
	return models{rating: m.rating.With(added), ranking: m.ranking.With(added)}, err
}
