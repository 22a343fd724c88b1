package solver

import (
	"math"
	"os"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/cofipipe/cofipipe/stages/internal/random"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// textbook is J straight from its formula, in float64.
func textbook(p *Problem, f lowrank.Factors, o lowrank.Offsets) (j float64) {
	for u := range p.ByUser.Rows() {
		index, values := p.ByUser.Row(u)
		for n, i := range index {
			residual := float64(o.Mean) + float64(o.Users[u]) + float64(o.Items[i]) - float64(values[n])
			for k := range f.Rank {
				residual += float64(f.User(u)[k]) * float64(f.Item(int(i))[k])
			}
			j += residual * residual / 2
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

// gradients returns J, and its gradient in the first item's and the first user's vector and offset.
func gradients(p *Problem) (j float64, item, user []float64) {
	o := newObjective(p, p.Offsets.Dampings())
	o.setLambda(p.Lambda)
	l := newLBFGS(o)
	j = l.inRatingScale(l.evaluate())
	inRatingScale := func(row []float32, offsetColumn int) (gradient []float64) {
		for _, v := range row[:l.rank] {
			gradient = append(gradient, float64(v)*math.Pow(l.unit, 1.5))
		}
		return append(gradient, float64(row[offsetColumn])*l.unit)
	}
	item = inRatingScale(l.gradient.Row(0), l.items.offsetColumn)
	user = inRatingScale(l.gradient.Row(l.items.vectors.Rows), l.users.offsetColumn)
	return j, item, user
}

// centralDifference estimates the derivative of a function in one of the numbers that it reads.
func centralDifference(x *float32, f func() float64) float64 {
	const step = 1.0 / 64
	here := *x
	*x = here + step
	above := f()
	*x = here - step
	below := f()
	*x = here
	return (above - below) / (2 * step)
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	const rank = 4
	p := problem(t, testkit.Shape{Users: 12, Items: 9, Density: 0.7, Noise: 1, Seed: 3}, "lbfgs", rank)
	random.New(1).Normal(p.Start.Users, 1)
	random.New(2).Normal(p.Start.Items, 1)
	j, item, user := gradients(p)
	testkit.Near(t, "J", j, textbook(p, p.Start, p.Offsets), 1e-5*j)
	derivative := func(x *float32) float64 {
		return centralDifference(x, func() float64 { return textbook(p, p.Start, p.Offsets) })
	}
	for f := range rank {
		testkit.Near(t, "the item's gradient", item[f], derivative(&p.Start.Items[f]), 1e-3)
		testkit.Near(t, "the user's gradient", user[f], derivative(&p.Start.Users[f]), 1e-3)
	}
	testkit.Near(t, "the item offset's gradient", item[rank], derivative(&p.Offsets.Items[0]), 1e-3)
	testkit.Near(t, "the user offset's gradient", user[rank], derivative(&p.Offsets.Users[0]), 1e-3)
}

// courseMatrices returns the variables of a file of the course, each as its rows.
func courseMatrices(t *testing.T, name string) map[string][][]float32 {
	file := testkit.Must(os.Open(testkit.RealFile(t, name)))
	defer file.Close()
	matrices := map[string][][]float32{}
	err := matfile.Walk(file, func(v *matfile.Variable) error {
		rows := slices.Collect(slices.Chunk(make([]float32, v.Rows*v.Columns), v.Columns))
		matrices[v.Name] = rows
		return v.Values(func(row, column int, value float64) error {
			rows[row][column] = float32(value)
			return nil
		})
	})
	return testkit.Must(matrices, err)
}

func TestCourseCostsAndGradients(t *testing.T) {
	all := courseMatrices(t, "ex8/ex8_movies.mat")["Y"]
	given := courseMatrices(t, "ex8/ex8_movieParams.mat")
	corner := func(items, users, rank int, lambda float64) *Problem {
		byUser := ratings.Matrix{Columns: items, Start: []int32{0}}
		for u := range users {
			for i, byItem := range all[:items] {
				if byItem[u] != 0 {
					byUser.Index = append(byUser.Index, int32(i))
					byUser.Value = append(byUser.Value, byItem[u])
				}
			}
			byUser.Start = append(byUser.Start, int32(len(byUser.Index)))
		}
		cut := func(rows [][]float32) (values []float32) {
			for _, row := range rows {
				values = append(values, row[:rank]...)
			}
			return values
		}
		byItem := byUser.Transposed()
		return &Problem{
			ByUser:  &byUser,
			ByItem:  &byItem,
			Offsets: lowrank.FitOffsets(lowrank.None, 0, &byUser, &byItem),
			Lambda:  lambda,
			Start:   lowrank.Factors{Rank: rank, Users: cut(given["Theta"][:users]), Items: cut(given["X"][:items])},
		}
	}
	j, _, _ := gradients(corner(5, 4, 3, 0))
	testkit.Near(t, "J at λ = 0", j, 22.224603725685675, 2e-4)
	j, item, user := gradients(corner(5, 4, 3, 1.5))
	testkit.Near(t, "J at λ = 1.5", j, 31.34405624427422, 3e-4)
	wantItem := []float64{-0.955963393433, 6.975355139747, -0.108611088785}
	wantUser := []float64{-10.139854781302, 2.101362561389, -6.765636277366}
	for f := range 3 {
		testkit.Near(t, "the item's gradient", item[f], wantItem[f], 1e-4)
		testkit.Near(t, "the user's gradient", user[f], wantUser[f], 1e-4)
	}
	j, _, _ = gradients(corner(1682, 943, 10, 10))
	testkit.Near(t, "J of the whole", j, 73939.06338, 0.05)
}
