package attributes

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ridge is the pull of each attribute's effect towards zero, in items of average weight.
const ridge = 5

// regression predicts rows of numbers from attributes, by weighted ridge regression. An item weighs
// by a power of its training rows, since those are what its numbers were learned from.
type regression struct {
	trained [][]int // each trained item's attributes
	weights []float64
	normal  mat.Cholesky // of Aᵀ W A + ridge, where A has a row of 0s and 1s for each item
}

func newRegression(attributes int, trained [][]int, counts []int32, exponent float64) *regression {
	r := &regression{trained: trained, weights: make([]float64, len(counts))}
	total := 0.0 // added up here, since the last bit of gonum's sums depends on the address
	for item, count := range counts {
		r.weights[item] = math.Pow(float64(count), exponent)
		total += r.weights[item]
	}
	floats.Scale(float64(len(counts))/total, r.weights)

	normal := make([]float64, attributes*attributes)
	for item, own := range trained {
		for _, a := range own {
			for _, b := range own {
				normal[a*attributes+b] += r.weights[item]
			}
		}
	}
	for a := 1; a < attributes; a++ { // the constant is free
		normal[a*attributes+a] += ridge
	}
	r.normal.Factorize(mat.NewSymDense(attributes, normal))
	return r
}

// effects has a row for each attribute. An item's estimate is the sum of its attributes' rows.
type effects struct{ *mat.Dense }

// fit regresses the trained items' rows, which lie end to end.
func (r *regression) fit(rows []float32) effects {
	width := len(rows) / len(r.trained)
	sums := mat.NewDense(r.normal.SymmetricDim(), width, nil)
	row := make([]float64, width)
	for item, own := range r.trained {
		widen(row, rows[item*width:])
		for _, a := range own {
			floats.AddScaled(sums.RawRowView(a), r.weights[item], row)
		}
	}
	_ = r.normal.SolveTo(sums, sums) // the error only warns of a large condition number
	return effects{sums}
}

// estimate returns the rows of some items, end to end.
func (e effects) estimate(items [][]int) []float32 {
	_, width := e.Dims()
	rows := make([]float32, 0, len(items)*width)
	row := make([]float64, width)
	for _, own := range items {
		e.sum(row, own)
		for _, value := range row {
			rows = append(rows, float32(value))
		}
	}
	return rows
}

func (e effects) sum(row []float64, attributes []int) {
	clear(row)
	for _, a := range attributes {
		floats.Add(row, e.RawRowView(a))
	}
}

// scaleToAverageItem scales the effects so that they fit the trained rows best if every item weighs the same.
func (r *regression) scaleToAverageItem(e effects, rows []float32) {
	var agreement, size float64
	estimate := make([]float64, len(rows)/len(r.trained))
	for item, own := range r.trained {
		e.sum(estimate, own)
		for f, value := range estimate {
			agreement += value * float64(rows[item*len(estimate)+f])
			size += value * value
		}
	}
	if size > 0 {
		e.Scale(max(agreement, 0)/size, e.Dense)
	}
}

func widen(wide []float64, values []float32) {
	for f := range wide {
		wide[f] = float64(values[f])
	}
}
