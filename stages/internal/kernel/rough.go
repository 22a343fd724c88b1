package kernel

import "math"

// This file takes products of vectors rounded to bytes. AVX2 multiplies four times as many of those at once as it
// does floats, which no other instruction set here can. A vector x becomes unit · x̂, so that
//
//	|q·x − the rough product| ≤ q's error · ‖x‖ + (‖q‖ + q's error) · x's error
//
// where an error is the length of x − unit · x̂. The sums have only 16 bits. They cannot overflow, since by the
// Cauchy–Schwarz inequality none exceeds ‖q̂‖ ‖x̂‖.

// The kernel takes this many queries and items at once.
const (
	roughQueries = 4
	roughItems   = 32
)

const (
	// bias makes a query's bytes unsigned, as the instruction wants them.
	bias = 128
	// itemLength is the most that ‖x̂‖ may be, for two products with biased bytes to add up within 16 bits.
	itemLength = 89
)

// roughKernel fills roughQueries rows of dst with roughItems products each. See RoughQueries and RoughItems.
type roughKernel func(dst []float32, dstStride int, queries []uint32, items []int8, starts []int16, units, offsets []float32)

// HasRoughProducts says whether this CPU has RoughProducts.
func HasRoughProducts() bool { return active.rough != nil }

// roundToBytes sets dst to x in units, and returns the error.
func roundToBytes(dst []int8, x []float32, unit float32) float32 {
	const toNearest = 1 << 9 // makes every value positive, so that cutting off a fraction rounds down
	clear(dst)
	if !(unit > leastUnit) {
		return Length(x)
	}
	perUnit := 1 / unit
	var squares float32
	for f, value := range x {
		dst[f] = int8(int32(value*perUnit+(toNearest+0.5)) - toNearest)
		lost := value*perUnit - float32(dst[f])
		squares += lost * lost
	}
	return unit * float32(math.Sqrt(float64(squares)))
}

// leastUnit can still be divided by. Shorter vectors become zeros.
const leastUnit = 1e-30

func pairsIn(columns int) int { return (columns + 1) / 2 }

// RoughItems are items that share one unit. For each group of roughItems, and each pair of columns, they
// have each item's two bytes.
type RoughItems struct {
	Error float32 // the largest

	pairs   int
	unit    float32
	bytes   []int8
	starts  []int16 // what takes a query's bias out of each product again
	offsets []float32
}

// NewRoughItems rounds count items, none of whose vectors is longer than longest.
func NewRoughItems(count, columns int, longest float32, item func(j int) (vector []float32, offset float32)) RoughItems {
	padded, pairs := (count+roughItems-1)/roughItems*roughItems, pairsIn(columns)
	all := RoughItems{
		pairs:   pairs,
		unit:    longest / itemLength,
		bytes:   make([]int8, 2*pairs*padded),
		starts:  make([]int16, padded),
		offsets: make([]float32, padded),
	}
	rounded := make([]int8, 2*pairs)
	for j := range count {
		var vector []float32
		vector, all.offsets[j] = item(j)
		all.Error = max(all.Error, roundToBytes(rounded, vector, all.unit))
		column := all.bytes[2*(j/roughItems*roughItems*pairs+j%roughItems):]
		for pair := range pairs {
			first, second := rounded[2*pair], rounded[2*pair+1]
			column[2*pair*roughItems], column[2*pair*roughItems+1] = first, second
			all.starts[j] -= bias * (int16(first) + int16(second)) // it may wrap round, as the sums do
		}
	}
	return all
}

// RoughQueries have a unit each. For each group of roughQueries, and each pair of columns, they have each
// query's two biased bytes twice over, ready to fill a register.
type RoughQueries struct {
	Errors []float32

	words []uint32
	units []float32
}

// NewRoughQueries rounds count vectors. A nil one stands for zeros.
func NewRoughQueries(count, columns int, query func(q int) []float32) RoughQueries {
	padded, pairs := Padded(count), pairsIn(columns)
	all := RoughQueries{Errors: make([]float32, count), words: make([]uint32, pairs*padded), units: make([]float32, padded)}
	mostError := float32(math.Sqrt(float64(columns))) / 2 // in units
	queryLength := math.MaxInt16/(itemLength+mostError) - mostError - 1
	rounded := make([]int8, 2*pairs)
	for q := range count {
		vector := query(q)
		var largest float32
		for _, value := range vector {
			if value > largest || -value > largest {
				largest = max(value, -value)
			}
		}
		all.units[q] = max(Length(vector)/queryLength, largest/math.MaxInt8)
		all.Errors[q] = roundToBytes(rounded, vector, all.units[q])
		column := all.words[q/roughQueries*roughQueries*pairs+q%roughQueries:]
		for pair := range pairs {
			both := uint32(int32(rounded[2*pair])+bias) | uint32(int32(rounded[2*pair+1])+bias)<<8
			column[pair*roughQueries] = both | both<<16
		}
	}
	return all
}

// RoughProducts fills Lanes rows of dst with each item's offset plus its rough product with a query, from the
// first on, which is a multiple of Lanes. The vectors have at least one column.
func RoughProducts(dst Matrix, queries RoughQueries, first int, items RoughItems) {
	_ = dst.Data[(Lanes-1)*dst.Stride+len(items.starts)-1] // the assembly checks no bounds
	var units [Lanes]float32
	for q := range units {
		units[q] = queries.units[first+q] * items.unit
	}
	for j := 0; j < len(items.starts); j += roughItems {
		for q := 0; q < Lanes; q += roughQueries {
			words := queries.words[(first+q)*items.pairs:][:roughQueries*items.pairs]
			active.rough(dst.Data[q*dst.Stride+j:], dst.Stride, words, items.bytes[2*j*items.pairs:],
				items.starts[j:], units[q:], items.offsets[j:])
		}
	}
}
