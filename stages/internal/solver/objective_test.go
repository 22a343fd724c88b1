package solver

import (
	"math"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/random"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// textbook is J straight from its formula, in float64.
func textbook(p *Problem, f lowrank.Factors, o lowrank.Offsets) (j float64) {
	for u := range p.ByUser.Rows() {
		index, values := p.ByUser.Row(u)
		for n, i := range index {
			miss := float64(o.Mean) + float64(o.Users[u]) + float64(o.Items[i]) - float64(values[n])
			for k := range f.Rank {
				miss += float64(f.User(u)[k]) * float64(f.Item(int(i))[k])
			}
			j += miss * miss / 2
		}
	}
	penalise := func(m *ratings.Matrix, vector func(int) []float32, offsets []float32) {
		for r := range m.Rows() {
			w := math.Pow(float64(m.Count(r)*m.Rows())/float64(len(m.Index)), p.Exponent)
			for _, v := range vector(r) {
				j += p.Lambda / 2 * w * float64(v) * float64(v)
			}
			j += o.Damping / 2 * float64(offsets[r]) * float64(offsets[r])
		}
	}
	penalise(p.ByUser, f.User, o.Users)
	penalise(p.ByItem, f.Item, o.Items)
	return j
}

// slopes returns J and its gradient in the first item's and first user's vector and offset, in the ratings' scale.
func slopes(p *Problem) (j float64, item, user []float64) {
	l := newSolver(&Problem{ByUser: p.ByUser, ByItem: p.ByItem, Offsets: p.Offsets, Start: p.Start, Exponent: p.Exponent, Solver: "lbfgs"}, p.Lambda).(*lbfgs)
	j = l.inRatings(l.evaluate())
	read := func(row []float32, offset int) (slope []float64) {
		for _, v := range row[:l.rank] {
			slope = append(slope, float64(v)*math.Pow(l.unit, 1.5))
		}
		return append(slope, float64(row[offset])*l.unit)
	}
	return j, read(l.slope.Row(0), l.items.offset), read(l.slope.Row(l.items.vectors.Rows), l.users.offset)
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	p := problem(t, testkit.Shape{Users: 12, Items: 9, Density: 0.7, Noise: 1, Seed: 3}, "lbfgs", 4)
	random.New(1).Normal(p.Start.Users, 1)
	random.New(2).Normal(p.Start.Items, 1)
	j, item, user := slopes(p)
	testkit.Near(t, "J", j, textbook(p, p.Start, p.Offsets), 1e-5*j)
	check := func(what string, slope []float64, vector []float32, offset *float32) {
		for f, want := range slope {
			x := offset
			if f < len(vector) {
				x = &vector[f]
			}
			at := func(step float32) float64 {
				defer func(old float32) { *x = old }(*x)
				*x += step
				return textbook(p, p.Start, p.Offsets)
			}
			testkit.Near(t, what, (at(1./64)-at(-1./64))*32, want, 1e-3)
		}
	}
	check("the item's slope", item, p.Start.Item(0), &p.Offsets.Items[0])
	check("the user's slope", user, p.Start.User(0), &p.Offsets.Users[0])
}

func TestCourseCostsAndGradients(t *testing.T) {
	open := func(name string) *source.File {
		file := testkit.Must(source.Open(testkit.RealFile(t, name)))
		t.Cleanup(func() { file.Close() })
		return file
	}
	all := testkit.Must(input.Ratings(t.Context(), open("ex8/ex8_movies.mat"), input.Options{})).Table.ByUser
	given := testkit.Must(input.Factors(t.Context(), open("ex8/ex8_movieParams.mat")))
	corner := func(items, users, rank int, lambda float64) *Problem {
		byUser := ratings.Matrix{Columns: items, Start: []int32{0}}
		for u := range users {
			index, values := all.Row(u)
			n, _ := slices.BinarySearch(index, int32(items))
			byUser.Index, byUser.Value = append(byUser.Index, index[:n]...), append(byUser.Value, values[:n]...)
			byUser.Start = append(byUser.Start, int32(len(byUser.Index)))
		}
		cut := func(v *input.Vectors, rows int) (values []float32) {
			for r := range rows {
				values = append(values, v.Values[r*v.Columns:][:rank]...)
			}
			return values
		}
		byItem := byUser.Transposed()
		return &Problem{ByUser: &byUser, ByItem: &byItem, Offsets: lowrank.FitOffsets(lowrank.None, 0, &byUser, &byItem), Lambda: lambda,
			Start: lowrank.Factors{Rank: rank, Users: cut(given.Users, users), Items: cut(given.Items, items)}}
	}
	j, _, _ := slopes(corner(5, 4, 3, 0))
	testkit.Near(t, "J at λ = 0", j, 22.224603725685675, 2e-4)
	j, item, user := slopes(corner(5, 4, 3, 1.5))
	testkit.Near(t, "J at λ = 1.5", j, 31.34405624427422, 3e-4)
	for f := range 3 {
		testkit.Near(t, "the item's slope", item[f], []float64{-0.955963393433, 6.975355139747, -0.108611088785}[f], 1e-4)
		testkit.Near(t, "the user's slope", user[f], []float64{-10.139854781302, 2.101362561389, -6.765636277366}[f], 1e-4)
	}
	j, _, _ = slopes(corner(1682, 943, 10, 10))
	testkit.Near(t, "J of the whole", j, 73939.06338, 0.05)
}
