package solver

import (
	"context"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
)

// Offsets or a start that had seen the validation rows would make a small λ look better than it is, and for many
// iterations. So the search makes both again. But where the mean counts of users and items multiply to more than
// denseCounts, a rating has too little sway to survive fitting each side anew to the other, which is quicker.
const denseCounts = 5000

func (o *objective) isDense() bool { return o.users.meanCount()*o.items.meanCount() > denseCounts }

// begin holds the validation rows out.
func (s *search) begin(ctx context.Context, lambda float64) error {
	p, held := s.problem, s.problem.Search.Held
	s.users.held = held.ByUser
	s.items.held = held.ByItem
	isDense := s.isDense()
	if isDense {
		s.baseline = p.Offsets.Alternate(s.loop.Dampings, p.ByUser, p.ByItem, held)
	} else {
		s.baseline = p.Offsets.Refit(s.loop.Dampings, p.ByUser, p.ByItem, held)
	}
	if s.loop.resume(s.state()) {
		return nil
	}
	start := p.Start
	if p.Search.FromSVD && !isDense {
		again := svd.Problem{ByUser: p.ByUser, ByItem: p.ByItem, Held: held, Offsets: &s.baseline, Rank: s.rank, Seed: p.Seed}
		if _, err := again.Decompose(ctx, s.users.vectors, s.items.vectors); err != nil {
			return err
		}
		start = lowrank.Factors{Rank: s.users.vectors.Stride, Users: s.users.vectors.Data, Items: s.items.vectors.Data}
	}
	s.place(start, s.baseline)
	s.setLambda(lambda)
	for _, side := range s.learnedSides() {
		if p.Search.FromSVD && isDense {
			s.fitAnew(side)
		}
		side.vectors.EachRow(func(r int, row []float32) {
			if side.isAllHeld(r) { // or it would predict with its start
				clear(row[:s.rank])
			}
		})
	}
	return nil
}

func (s *side) isAllHeld(r int) bool { return s.held.Count(r) == s.ratings.Count(r) }

func (s *search) fitAnew(of *side) {
	of.vectors.EachRow(func(_ int, row []float32) { clear(row[:s.rank]) })
	all := s.regressions(of)
	all.relaxation = 1 // from zeros, overshooting would only make the vectors too long
	all.improve()
}

// end takes the validation rows back in. The fit goes on from the trials' vectors, unless the best trial
// had other factors than the last.
func (s *search) end() {
	p, l := s.problem, s.loop
	keepsVectors := !l.Baseline && l.bestTrial().Rank == s.rank && len(s.learnedSides()) > 1
	l.Rank = l.bestTrial().Rank
	if l.Baseline && len(s.learnedSides()) > 1 {
		l.Rank = min(p.Start.Rank, vanishingRank)
	}
	if p.Solver == "gibbs" { // its priors learn which factors matter
		l.Rank = p.Start.Rank
	}
	s.resize(l.Rank)
	if !keepsVectors {
		s.place(p.Start, p.Offsets)
	}
	if !p.Offsets.Learned() {
		s.items.vectors.EachRow(func(i int, row []float32) { s.placeOffset(&s.items, row, p.Offsets.Items[i]) })
	}
	s.users.held = tune.HeldRows{}
	s.items.held = tune.HeldRows{}
}
