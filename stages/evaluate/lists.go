package evaluate

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/lists"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// scoreLists scores the run's lists: those of its ranking model, or else of its rating model.
// It returns nil if no test user has a hit.
func (s Settings) scoreLists(ctx context.Context, w *pipeline.Work, m models, breakdown *Breakdown) (*Ranked, error) {
	train, test := split.Train.Read(w), split.Test.Read(w)
	if err := w.Err(); err != nil {
		return nil, err
	}
	judge := lists.NewJudge(train, test, s.likedAfter(train), s.RankedUsers, m.catalogue().New...)
	return s.judgeLists(ctx, judge, m, breakdown)
}

// likedAfter returns the lowest rating that is a hit.
func (s Settings) likedAfter(train *ratings.Table) float32 {
	if s.Liked != nil {
		return float32(*s.Liked)
	}
	return lists.Liked(train)
}

func (s Settings) judgeLists(ctx context.Context, judge *lists.Judge, m models, breakdown *Breakdown) (*Ranked, error) {
	rating, ranking := m.rating, m.ranking
	if judge.Users() == 0 {
		return nil, nil
	}
	popular, err := judge.Popular(ctx, s.Top)
	if err != nil {
		return nil, err
	}

	var own *lists.Scores
	if ranking != nil {
		index := topn.NewIndex(ranking.Factors.Rank, ranking.Factors.Items, nil)
		own, err = judge.WithPopularity(ranking.Popularity).Score(ctx, index, ranking.Factors.User, s.Top)
	} else {
		index := topn.NewIndex(rating.Factors.Rank, rating.Factors.Items, rating.Offsets.Items)
		own, err = judge.Score(ctx, index, rating.Factors.User, s.Top)
	}
	if err != nil {
		return nil, err
	}
	for _, of := range metric.All {
		if sums, ok := own.Sums[of]; ok {
			breakdown.ByMetric = append(breakdown.ByMetric, MetricSums{Metric: of.Name, Sums: sums})
		}
	}
	return &Ranked{Top: s.Top, RankedUsers: judge.Users(), Hits: judge.Hits(), Lists: own.Lists, Popular: popular.Lists}, nil
}
