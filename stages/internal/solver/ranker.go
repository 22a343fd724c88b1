package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/large"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// On validation rows of real sets, a second step of conjugate gradients added nothing while the sides alternate.
var (
	// From zeros, overshooting would only make the vectors too long.
	firstRanking = schedule{lightSteps: 1, heavySteps: 1, relaxation: 1}
	laterRanking = schedule{lightSteps: 1, heavySteps: 1, relaxation: 1.4}
	// The users' last update brings them close to what FoldIn gives for the same rows.
	lastRanking = schedule{lightSteps: 2, heavySteps: 1, relaxation: 1}
)

// startLength is that of an average item's random vector. It matters little, as long as the ridge does not dwarf it.
const startLength = 3

// negligibleColumn is the share of the longest column's squared length below which another's is mostly rounding.
const negligibleColumn = 1e-4

// ranker minimises the L of lowrank.Ranking by alternating least squares. A row's weight is w = c a_u b_i, for the
// confidence c and the rarities a and b. With the items' vectors q fixed, and G = Σ q qᵀ over all items, the terms
// of L that hold a user's vector p are, but for a constant,
//
//	Σ_observed w (p·q − t (1 + w) / w)² + pᵀ (G + λ) p
//
// Two changes of variables make that one of the regressions that als solves. Vectors are kept multiplied by the
// roots of their rarities, as p′ and q′, which takes the weights out of the sum. And both sides are rotated onto
// the eigenvectors of G, which changes no score and makes G diagonal. The terms are then c times
//
//	Σ_observed (p′·q′ − t (1 + w) / √(c w))² + p′ᵀ (G + λ) p′ / (c a_u)
//
// The same holds for an item, with the sides swapped. In the code, p′ and q′ are vectors, √a and √b are scales,
// and t (1 + w) / √(c w) is the values of targets.
type ranker struct {
	loss         lowrank.Loss
	users, items rankerSide
	constant     float64 // the part of L that no regression holds, less the fixed side's penalty
}

type rankerSide struct {
	targets               ratings.Matrix
	vectors               kernel.Matrix
	scales, inverseScales []float32
}

// newLoss returns the constants of L for some rows.
func newLoss(train *ratings.Table, lambda, confidence float64) lowrank.Loss {
	loss := lowrank.Loss{
		Lambda:        lambda,
		Confidence:    confidence,
		MeanUserCount: float64(train.Len()) / float64(len(train.Users)),
		MeanItemCount: float64(train.Len()) / float64(len(train.Items)),
	}
	summary := train.ByUser.Summarize()
	if summary.Min == summary.Max {
		return loss
	}
	squares := train.ByUser.Sum(func(u int) float64 {
		_, values := train.ByUser.Row(u)
		sum := 0.0
		for _, value := range values {
			deviation := float64(value) - summary.Mean
			sum += deviation * deviation
		}
		return sum
	})
	loss.Mean = float32(summary.Mean)
	loss.Deviation = float32(math.Sqrt(squares / float64(train.Len())))
	return loss
}

// newRanker starts with random items, and users at zero.
func newRanker(train *ratings.Table, loss lowrank.Loss, features, seed int) *ranker {
	r := &ranker{
		loss:  loss,
		users: newRankerSide(&train.ByUser, features, loss.MeanUserCount),
		items: newRankerSide(train.ByItem(), features, loss.MeanItemCount),
	}
	r.constant = r.setTargets(&r.users, &r.items)
	r.setTargets(&r.items, &r.users)
	deviation := startLength / math.Sqrt(float64(features))
	newStream := func() *random.Stream { return random.New() }
	parallel.EachWith(parallel.Tasks(r.items.targets.Start), newStream, func(stream *random.Stream, i int) {
		// Popular items start longer, as they will end.
		stream.At(seed, i).Normal(r.items.vectors.Row(i)[:features], deviation*float64(r.items.inverseScales[i]))
	})
	return r
}

func newRankerSide(rows *ratings.Matrix, features int, meanCount float64) rankerSide {
	s := rankerSide{
		targets:       *rows,
		vectors:       kernel.NewMatrix(rows.Rows(), features),
		scales:        make([]float32, rows.Rows()),
		inverseScales: make([]float32, rows.Rows()),
	}
	for r := range s.scales {
		s.scales[r] = float32(math.Sqrt(lowrank.Rarity(rows.Count(r), meanCount)))
		s.inverseScales[r] = 1 / s.scales[r]
	}
	return s
}

// setTargets replaces a side's ratings by the targets of its regressions. It returns what those regressions
// leave out of L: −Σ t² (1 + w) / w.
func (r *ranker) setTargets(s, other *rankerSide) float64 {
	values := s.targets.Value
	s.targets.Value = large.Make[float32](len(values))
	confidence := float32(r.loss.Confidence)
	return s.targets.Sum(func(row int) float64 {
		index, targets := s.targets.Row(row)
		values := values[s.targets.Start[row]:]
		leftOut := 0.0
		for j, column := range index {
			scale := s.scales[row] * other.scales[column]
			target := r.loss.Target(values[j])
			raised := target * (1 + 1/(confidence*scale*scale))
			targets[j] = raised * scale
			leftOut -= float64(raised * target)
		}
		return leftOut
	})
}

func (r *ranker) state() state {
	return state{matrices: []kernel.Matrix{r.users.vectors, r.items.vectors}}
}

// step returns L.
func (r *ranker) step(iteration int) float64 {
	schedule := laterRanking
	if iteration == 0 {
		schedule = firstRanking
	}
	r.improve(&r.users, &r.items, schedule)
	loss, _ := r.improve(&r.items, &r.users, schedule)
	return loss
}

// improve updates one side. It returns L, and the diagonal of the fixed side's G.
func (r *ranker) improve(s, fixed *rankerSide, schedule schedule) (loss float64, gram []float32) {
	axes := svd.PrincipalAxes(svd.Gram(fixed.vectors, fixed.vectors.Rows, fixed.inverseScales))
	axes.Rotate(s.vectors)
	axes.Rotate(fixed.vectors)
	gram = axes.Values
	balance(s, fixed, gram)
	ridge := slices.Clone(gram)
	fixedPenalty := 0.0
	for f := range ridge {
		ridge[f] += float32(r.loss.Lambda)
		fixedPenalty += r.loss.Lambda * float64(gram[f])
	}
	confidence := float32(r.loss.Confidence)
	all := regressions{
		ratings: &s.targets,
		vectors: s.vectors,
		fixed:   fixed.vectors,
		targets: func(index []int32, values []float32) kernel.Targets {
			return kernel.Targets{Index: index, Values: values, Scale: 1}
		},
		setRidge: func(dst []float32, row int) {
			kernel.Scale(dst, 1/(confidence*s.scales[row]*s.scales[row]), ridge)
		},
		meanCurvature: meanSquares(fixed.vectors, &fixed.targets),
		schedule:      schedule,
	}
	value, _ := all.improve()
	loss = 2*r.loss.Confidence*value + fixedPenalty + r.constant
	return loss, gram[:fixed.vectors.Columns]
}

// balance scales each column up on one side and down on the other, until it has the same length on both, and
// keeps the fixed side's gram up to date. That changes no score and lowers the penalty, as the alternation
// alone would do only slowly.
func balance(s, fixed *rankerSide, gram []float32) {
	squares := columnSquares(s.vectors, func(r int) float32 { return s.inverseScales[r] * s.inverseScales[r] })
	if slices.Max(squares) == 0 { // as at the start
		return
	}
	floor := negligibleColumn*gram[0] + tiny
	scales := kernel.NewVector(len(gram))
	for f := range scales {
		ratio := sqrt32((squares[f] + floor) / (gram[f] + floor))
		gram[f] *= ratio
		scales[f] = sqrt32(ratio)
	}
	s.vectors.EachRow(func(_ int, row []float32) { kernel.Divide(row, row, scales) })
	fixed.vectors.EachRow(func(_ int, row []float32) { kernel.Multiply(row, row, scales) })
}

// finish updates the users once more, and returns the vectors, the diagonal of the items' G, and L.
func (r *ranker) finish() (factors lowrank.Factors, gram []float32, loss float64) {
	loss, gram = r.improve(&r.users, &r.items, lastRanking)
	return lowrank.Factors{Rank: r.users.vectors.Columns, Users: r.users.unscale(), Items: r.items.unscale()}, gram, loss
}

// unscale turns the side's vectors back into p or q, and returns them end to end.
func (s *rankerSide) unscale() []float32 {
	s.vectors.EachRow(func(r int, row []float32) { kernel.Scale(row, s.inverseScales[r], row) })
	return s.vectors.Compact(s.vectors.Columns)
}
