package lowrank

import (
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
)

// Ranking is the ranking model. A list is ordered by
//
//	score(u, i) = user vector · item vector
//
// The vectors minimise, over all cells of the users × items matrix (Hu, Koren and Volinsky, 2008),
//
//	L = Σ_observed (1 + w) (score − t)² + Σ_unobserved score² + λ Σ ‖vector‖²
//
// where Loss gives w, t and λ. If older rows count for less, each item's vector is then multiplied by its Trend.
type Ranking struct {
	Users, Items []string // sorted by ratings.CompareIDs
	Counts       []int32  `msgpack:"-" array:"Counts"` // training rows of each item
	Factors      Factors

	// Popularity orders the list of a user without training rows. It is each item's training rows,
	// with older ones counted for less if the model has a half-life.
	Popularity []float32 `msgpack:"-" array:"Popularity"`
	// Popular says that nothing beat that list. Every user's vector is then 1, and an item's is its Popularity.
	Popular bool

	Loss Loss
	// Gram is Σ q qᵀ over the items' vectors q before their Trend. The vectors are rotated to make that
	// matrix diagonal, so only its diagonal is kept.
	Gram  []float32 `msgpack:"-" array:"Gram"`
	Trend []float32 `msgpack:"-" array:"Trend"` // of each item; empty without a half-life
}

// Loss holds the constants of the ranking model's L.
type Loss struct {
	Lambda, Confidence           float64
	MeanUserCount, MeanItemCount float64 // training rows per user and per item
	// The mean and the standard deviation of the training ratings. The second is zero for data without ratings.
	Mean, Deviation float32
}

// The target of a rating is a straight line in its standard score, cut off at 0 and 1. These values did
// best on validation rows of real sets, and better than a target of 1 for every row or for each liked row.
const (
	targetOfMean       = 0.55
	targetPerDeviation = 0.25
)

// Target is t for a row with the given value.
func (l *Loss) Target(value float32) float32 {
	if l.Deviation == 0 {
		return 1
	}
	return min(max(targetOfMean+targetPerDeviation*(value-l.Mean)/l.Deviation, 0), 1)
}

// Rarity is a user's or an item's factor in the weight of a row: w = Confidence · the rarities of both.
// It keeps busy users and popular items from deciding everything.
func Rarity(count int, meanCount float64) float64 { return math.Sqrt(meanCount / float64(count)) }

// FoldIn returns the vector of a new user who has rows for the given distinct items, or nil if there are none.
// Values are their ratings, or nil for a plain basket. It solves the regression that the fit solves for each user.
func (m *Ranking) FoldIn(items []int32, values []float32) []float32 {
	if len(items) == 0 {
		return nil
	}
	if m.Popular {
		return []float32{1}
	}
	r := m.newUserRegression(items, values)
	vector := kernel.NewVector(m.Factors.Rank)
	kernel.Gather(vector, r.rows, r.index, r.targets)
	kernel.Substitute(r.hessian, m.Factors.Rank, vector)
	return vector[:m.Factors.Rank]
}

// Explain splits each pick's score, for the user whom FoldIn gives, into a share for each of that user's items.
// The result has a row for each pick. All shares are zero if the model is the popular list.
func (m *Ranking) Explain(items []int32, values []float32, picks []int32) [][]float32 {
	shares := make([][]float32, len(picks))
	for p := range shares {
		shares[p] = make([]float32, len(items))
	}
	if m.Popular || len(items) == 0 {
		return shares
	}
	r := m.newUserRegression(items, values)
	solved := kernel.NewVector(m.Factors.Rank)
	for p, pick := range picks {
		copy(solved, m.Factors.Item(int(pick)))
		kernel.Substitute(r.hessian, m.Factors.Rank, solved)
		for j := range items {
			shares[p][j] = r.targets[j] * kernel.Dot(r.rows.Row(j), solved)
		}
	}
	return shares
}

// userRegression is a user's part of L. Its minimum solves hessian · vector = rowsᵀ · targets.
type userRegression struct {
	rows    kernel.Matrix // √w q for each of the user's items
	targets []float32     // (1 + w) t / √w
	index   []int32       // of all the rows
	hessian kernel.Matrix // rowsᵀ·rows + Gram + λ, after kernel.Eliminate
}

func (m *Ranking) newUserRegression(items []int32, values []float32) userRegression {
	rank := m.Factors.Rank
	r := userRegression{
		rows:    kernel.NewMatrix(len(items), rank),
		targets: make([]float32, len(items)),
		index:   kernel.Sequence(len(items)),
		hessian: kernel.NewMatrix(kernel.Padded(rank), rank),
	}
	userWeight := m.Loss.Confidence * Rarity(len(items), m.Loss.MeanUserCount)
	for j, item := range items {
		weight := userWeight * Rarity(int(m.Counts[item]), m.Loss.MeanItemCount)
		scale := float32(math.Sqrt(weight))
		r.targets[j] = float32(1+weight) / scale
		if values != nil {
			r.targets[j] *= m.Loss.Target(values[j])
		}
		if len(m.Trend) > 0 {
			scale /= m.Trend[item]
		}
		row := r.rows.Row(j)
		copy(row, m.Factors.Item(int(item)))
		kernel.Scale(row, scale, row)
	}
	kernel.AddGram(r.hessian, r.rows, r.index)
	lambda := float32(m.Loss.Lambda)
	for f, gram := range m.Gram {
		r.hessian.Row(f)[f] += gram + lambda
	}
	kernel.Eliminate(r.hessian, lambda, kernel.Sequence(rank), kernel.NewVector(rank))
	return r
}
