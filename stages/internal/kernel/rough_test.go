package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestRoughProductsAreWithinTheirBound(t *testing.T) {
	if !HasRoughProducts() {
		t.Skip("this CPU has no rough products")
	}
	const count = 37
	rng := rand.New(rand.NewPCG(1, 0))
	for name, draw := range map[string]func(f int) float64{
		"normal":        func(int) float64 { return rng.NormFloat64() },
		"all equal":     func(int) float64 { return -3 }, // the largest sums
		"one pair":      func(f int) float64 { return float64(max(1-f/2, 0)) },
		"of every size": func(int) float64 { return rng.NormFloat64() * math.Exp(4*rng.NormFloat64()) },
		"zero":          func(int) float64 { return 0 },
	} {
		for _, columns := range []int{1, 2, 7, 64, 255, 2048} {
			vectors, longest := NewMatrix(count, columns), float32(0)
			vector := func(j int) []float32 { return vectors.Row(j)[:columns] }
			for j := range count {
				for f := range columns {
					vector(j)[f] = float32(draw(f))
				}
				longest = max(longest, Length(vector(j)))
			}
			items := NewRoughItems(count, columns, longest, func(j int) ([]float32, float32) { return vector(j), float32(j) })
			queries := NewRoughQueries(count, columns, vector)
			products := NewMatrix(Lanes, 2*roughItems)
			RoughProducts(products, queries, Lanes, items)
			for r := range Lanes {
				query, queryError := vector(Lanes+r), queries.Errors[Lanes+r]
				scale := Length(query) * longest
				bound := queryError*longest + (Length(query)+queryError)*items.Error + 1e-5*scale
				for j := range count {
					got, want := products.Row(r)[j], PlainDot(query, vector(j))+float32(j)
					if !(max(got-want, want-got) <= bound+1e-5) || bound > 0.35*scale {
						t.Fatalf("%s, %d columns: %v, want %v within %v", name, columns, got, want, bound)
					}
				}
			}
		}
	}
}
