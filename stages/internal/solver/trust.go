package solver

import (
	"context"
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
)

const (
	// trialSamples are enough to tell whether the sampler does harm.
	trialSamples = 20
	// leastTrust keeps the vectors' directions, which similar needs.
	leastTrust = 1e-4
)

// isUnusual says whether the search has seen signs that the sampler's assumptions may fail.
func (s *search) isUnusual() bool {
	dampings := s.loop.Dampings
	return s.loop.Baseline || s.problem.Search.ByTime || dampings.Users != dampings.Items
}

// samplerTrust says how far a prediction should move from the baseline towards the sampler's. The sampler has no λ to
// raise where its assumptions fail, as they do when tastes drift or the noise has long tails. So a short chain
// runs without the validation rows, and the result is the share that gives them the least squared error.
func (s *search) samplerTrust(ctx context.Context) (float64, error) {
	p := *s.problem
	p.ByUser = new(s.users.held.Others(p.ByUser))
	p.ByItem = new(p.ByUser.Transposed())
	p.Seconds = nil
	p.Offsets = s.baseline
	o := newObjective(&p, s.loop.Dampings)
	o.copyRows(s.objective)
	g := newGibbs(o, s.loop.unexplained(o.unit), 1)
	for iteration := range trialSamples {
		if ctx.Err() != nil {
			return 0, s.loop.interrupt(ctx, s.state())
		}
		g.step(iteration)
	}
	sampled := g.average.model(g)
	baseline := &lowrank.Model{Offsets: s.baseline}

	var agreement, variance, squares float64
	for u := range s.held.Rows() {
		user := u
		if s.users.isAllHeld(u) {
			user = lowrank.Unknown
		}
		items, values := s.held.Row(u)
		for j, i := range items {
			item := int(i)
			if s.items.isAllHeld(item) {
				item = lowrank.Unknown
			}
			plain := baseline.Score(baseline.User(user), item)
			move := float64(sampled.Score(sampled.User(user), item) - plain)
			product := move * float64(values[j]-plain)
			agreement += product
			variance += product * product
			squares += move * move
		}
	}
	if s.loop.Baseline { // no trial found anything, so the sampler must show more than chance would
		agreement -= math.Sqrt(variance)
	}
	return min(max(agreement/(squares+tiny), leastTrust), 1), nil
}
