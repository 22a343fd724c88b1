// Package testkit makes and finds data for tests.
//
// It leaves the readers of files out, so that the numerical packages' tests are quick to compile for another CPU.
package testkit

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// RealFile returns a file of the real data, and skips the test if there are none.
func RealFile(t testing.TB, name string) string {
	folder := os.Getenv("COFIPIPE_TEST_DATA")
	if folder == "" {
		t.Skip("COFIPIPE_TEST_DATA is not set")
	}
	return filepath.Join(folder, name)
}

// Must returns the value, and panics on an error, which fails the test with its place.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Near fails the test unless got is within tolerance of want.
func Near[F float32 | float64](t testing.TB, what string, got F, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s is %v, want %v within %v", what, got, want, tolerance)
	}
}

// Shape describes generated ratings: offsets and three factors, plus normal noise.
type Shape struct {
	Users, Items   int
	Density, Noise float64
	Seed           uint64
}

// Each passes on the ratings, with times that fall in a few visits for each user.
func (s Shape) Each(do func(user, item string, value float32, seconds uint32)) {
	rng := rand.New(rand.NewPCG(s.Seed, 0))
	vector := func() [4]float64 {
		return [4]float64{0.7 * rng.NormFloat64(), 0.6 * rng.NormFloat64(), 0.5 * rng.NormFloat64(), 0.4 * rng.NormFloat64()}
	}
	items := make([][4]float64, s.Items)
	for i := range items {
		items[i] = vector()
	}
	for u := range s.Users {
		user := vector()
		for i, item := range items {
			if rng.Float64() < s.Density {
				value := 3 + user[3] + item[3] + user[0]*item[0] + user[1]*item[1] + user[2]*item[2] + s.Noise*rng.NormFloat64()
				do(strconv.Itoa(u+1), strconv.Itoa(i+1), float32(value), 1e9+rng.Uint32N(4)*1e6+rng.Uint32N(300))
			}
		}
	}
}

// Data returns the ratings as a table.
func (s Shape) Data() ratings.Rows { return Tabulate(s.Ratings()) }

// Tabulate turns a list of ratings into a table.
func Tabulate(all []ratings.Rating) ratings.Rows {
	var list gather.List
	for _, r := range all {
		list.Add(list.UserIDs.Code(r.User), list.ItemIDs.Code(r.Item), r.Value)
		list.Seconds = append(list.Seconds, r.Seconds)
	}
	sorted := Must(list.Sort(context.Background(), gather.Newest))
	return ratings.Rows{Table: sorted.Table, Times: &ratings.Times{Seconds: sorted.Seconds}}
}

// Ratings returns the ratings as a list.
func (s Shape) Ratings() (all []ratings.Rating) {
	s.Each(func(user, item string, value float32, seconds uint32) {
		all = append(all, ratings.Rating{User: user, Item: item, Value: value, Seconds: seconds})
	})
	return all
}

// Pairs returns the value of each user and item in a table.
func Pairs(table *ratings.Table) map[[2]string]float32 {
	pairs := map[[2]string]float32{}
	for u, user := range table.Users {
		items, values := table.ByUser.Row(u)
		for j, item := range items {
			pairs[[2]string{user, table.Items[item]}] = values[j]
		}
	}
	return pairs
}
