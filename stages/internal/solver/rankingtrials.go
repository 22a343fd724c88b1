package solver

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/lists"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

const (
	validationShare = 0.15
	// validationTop is longer than most lists that people see, since a longer list's NDCG is less noisy.
	validationTop = 20
	// validationUsers tell apart two candidates whose NDCG differs by about half a percent.
	validationUsers = 5000
	// A large set is searched on a sample of its users that keeps this many rows, and this many for each item.
	searchRows        = 1 << 20
	searchRowsPerItem = 100
)

// rankingTrials scores settings by their NDCG on validation rows. Every trial is a fit from the start, so its
// score depends on its settings alone. A search that is resumed runs again, and finds its first trials done.
type rankingTrials struct {
	loop  *loop
	fit   ratings.Rows // what the trials learn from
	judge *lists.Judge // nil if the rows are too few to validate on
	seed  int
	// lambdaScale turns a λ for all the users into one for the sample of them. Setting the validation rows
	// aside needs no such factor: on real sets it leaves the best λ where it was.
	lambdaScale float64
}

func newRankingTrials(l *loop, p *RankingProblem) *rankingTrials {
	train := p.Train.Table
	sample := tune.SampleUsers(p.Train, float64(max(searchRows, searchRowsPerItem*len(train.Items)))/float64(train.Len()))
	fit, validation := tune.Cut(sample, p.Rule, validationShare)
	t := &rankingTrials{loop: l, fit: fit, seed: p.Seed}
	if fit.Table.Len() == 0 {
		return t
	}
	t.lambdaScale = NoiseLambda(&sample.Table.ByUser, 1) / NoiseLambda(&train.ByUser, 1)
	judge := lists.NewJudge(fit.Table, validation.Table, lists.Liked(fit.Table), validationUsers)
	if judge.Users() > 0 {
		t.judge = judge
	}
	return t
}

// oneHit is about what a single hit adds to the NDCG.
func (t *rankingTrials) oneHit() float64 {
	const toItsUser = 0.25
	return toItsUser / float64(t.judge.Users())
}

// gains says whether one NDCG is above another by a share of it, and by more than one lucky hit.
func (t *rankingTrials) gains(ndcg, than, share float64) bool {
	return ndcg > than+max(share*than, t.oneHit())
}

// clearlyAbove says whether one NDCG is above another by a standard error, which is the root of the number of hits.
// Unlike two close candidates, lists of different kinds share little of their luck.
func (t *rankingTrials) clearlyAbove(ndcg, than float64) bool {
	return ndcg > than+math.Sqrt(ndcg/t.oneHit())*t.oneHit()
}

// isChance says whether an NDCG rests on too few hits to tell one candidate from another.
func (t *rankingTrials) isChance(ndcg float64) bool {
	const fewestHits = 10
	return ndcg < fewestHits*t.oneHit()
}

// ndcg returns the score of some settings, from a new trial unless they have had one.
func (t *rankingTrials) ndcg(ctx context.Context, settings RankingSettings) (float64, error) {
	progress := &t.loop.Ranking
	done := slices.IndexFunc(progress.Trials, func(trial RankingTrial) bool { return trial.RankingSettings == settings })
	if done >= 0 {
		return progress.Trials[done].NDCG, nil
	}
	scores, err := t.run(ctx, settings)
	if err != nil {
		return 0, errors.Join(err, t.loop.save(state{}))
	}
	progress.Trials = append(progress.Trials, RankingTrial{RankingSettings: settings, NDCG: scores.NDCG})
	t.loop.Report(&t.loop.Progress)
	return scores.NDCG, t.loop.saveIfDue(state{})
}

func (t *rankingTrials) run(ctx context.Context, settings RankingSettings) (*lists.Scores, error) {
	if settings.Features == 0 {
		return t.judge.WithPopularity(recentCounts(t.fit, settings.HalfLife)).Popular(ctx, validationTop)
	}
	settings.Lambda *= t.lambdaScale
	m, _, err := fitRanking(t.fit, settings, t.seed, func(s solver) error {
		for iteration := 0; iteration < RankingIterations && ctx.Err() == nil; iteration++ {
			s.step(iteration)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	index := topn.NewIndex(m.Factors.Rank, m.Factors.Items, nil)
	return t.judge.WithPopularity(m.Popularity).Score(ctx, index, m.Factors.User, validationTop)
}
