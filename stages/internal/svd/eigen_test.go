package svd

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
)

func TestRotatingOntoPrincipalAxesGivesGonumsEigenvalues(t *testing.T) {
	// With fewer rows than columns, many eigenvalues are zero.
	for _, size := range []struct{ rows, columns int }{{rows: 9, columns: 1}, {rows: 301, columns: 37}, {rows: 5, columns: 48}} {
		m := kernel.NewMatrix(size.rows, size.columns)
		m.EachRow(func(r int, row []float32) { random.New(r).Normal(row[:size.columns], 1+float64(r%3)) })
		gram := Gram(m, m.Rows, nil)
		var eigen mat.EigenSym
		eigen.Factorize(gram, false)
		want := eigen.Values(nil)
		slices.Reverse(want)

		axes := PrincipalAxes(gram)
		axes.Rotate(m)
		rotated := Gram(m, m.Rows, nil)
		tolerance := 3e-4 * want[0]
		for r := range size.columns {
			testkit.Near(t, "an eigenvalue", axes.Values[r], want[r], tolerance)
			testkit.Near(t, "the rotated diagonal", rotated.At(r, r), want[r], tolerance)
			for c := range r {
				testkit.Near(t, "off the rotated diagonal", rotated.At(r, c), 0, tolerance)
			}
		}
	}
}
