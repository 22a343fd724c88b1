package svd

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
)

func TestResidualsMatchADenseDecomposition(t *testing.T) {
	tall := testkit.Shape{Users: 90, Items: 60, Density: 0.8, Noise: 0.1}
	wide := testkit.Shape{Users: 40, Items: 70, Density: 0.8, Noise: 0.1}
	for _, shape := range []testkit.Shape{tall, wide} {
		const rank = 3
		table := shape.Data().Table
		offsets := lowrank.FitOffsets(lowrank.Baseline, 3, &table.ByUser, table.ByItem())
		dense := mat.NewDense(shape.Users, shape.Items, nil)
		for u := range shape.Users {
			index, values := table.ByUser.Row(u)
			for j, i := range index {
				dense.Set(u, int(i), float64(values[j]-offsets.Mean-offsets.Users[u]-offsets.Items[i]))
			}
		}
		var want mat.SVD
		var left, right mat.Dense
		want.Factorize(dense, mat.SVDThin)
		want.UTo(&left)
		want.VTo(&right)
		wanted := want.Values(nil)

		factors, values, err := Residuals(t.Context(), &table.ByUser, table.ByItem(), &offsets, rank, 1)
		if err != nil {
			t.Fatal(err)
		}
		for f := range rank {
			testkit.Near(t, "a singular value", values[f], wanted[f], 0.002*wanted[f])
		}
		for u := range 10 {
			var got, exact float64
			for f := range rank {
				got += float64(factors.User(u)[f] * factors.Item(u)[f])
				exact += left.At(u, f) * wanted[f] * right.At(u, f)
			}
			testkit.Near(t, "a cell of the product", got, exact, 0.05)
		}
	}
}
