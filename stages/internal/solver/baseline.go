package solver

import (
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
)

const (
	// dampingDoubt is the share by which better dampings may seem worse on the validation rows.
	dampingDoubt = 0.01
	// vanishingShare times the first λ leaves nothing of the factors but their directions.
	vanishingShare = 1e4
	// vanishingRank of them are kept, so that similar has something to go by.
	vanishingRank = 6
)

// chooseDampings returns any clearly better dampings than the problem's, unless the newest rows disagree,
// as they can when offsets drift.
func chooseDampings(p *Problem) lowrank.Dampings {
	usual := p.Offsets.Dampings()
	better := p.Offsets.BetterDampings(p.ByUser, p.ByItem)
	hasNewestRows := p.Search != nil && p.Search.ByTime && !p.Search.Held.IsEmpty()
	if better == usual || !hasNewestRows {
		return better
	}
	rmse := func(dampings lowrank.Dampings) float64 {
		offsets := p.Offsets.Refit(dampings, p.ByUser, p.ByItem, p.Search.Held)
		return offsets.Spread(p.Search.Held.ByUser.Matrix)
	}
	if rmse(better) > (1+dampingDoubt)*rmse(usual) {
		return usual
	}
	return better
}

// withDampings returns the problem with the offsets that the dampings give.
func (p Problem) withDampings(dampings lowrank.Dampings) *Problem {
	if dampings != p.Offsets.Dampings() {
		p.Offsets = p.Offsets.Refit(dampings, p.ByUser, p.ByItem, tune.Held{})
	}
	return &p
}

// keepBaseline makes the fit end at the baseline. It fixes the offsets, and shrinks the vectors to about where
// a λ of vanishingShare leaves them. The sampler is free to find more, as far as it is trusted.
func (o *objective) keepBaseline() {
	for _, s := range o.learnedSides() {
		if o.problem.Solver != "gibbs" {
			s.isLearned[s.offsetColumn] = 0
		}
		s.vectors.EachRow(func(_ int, row []float32) {
			for f := range o.rank {
				row[f] /= vanishingShare
			}
		})
	}
}
