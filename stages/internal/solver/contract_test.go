package solver

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

var medium = testkit.Shape{Users: 1200, Items: 150, Density: 0.15, Noise: 0.5, Seed: 1}

// started returns the problem on the given ratings, with their offsets and SVD start.
func started(t *testing.T, p Problem, byUser ratings.Matrix, rank int) *Problem {
	p.ByUser = &byUser
	p.ByItem = new(byUser.Transposed())
	p.Offsets = lowrank.FitOffsets(lowrank.Baseline, 3, p.ByUser, p.ByItem)
	start, _, err := svd.Residuals(t.Context(), p.ByUser, p.ByItem, &p.Offsets, rank, 1)
	if err != nil {
		t.Fatal(err)
	}
	p.Start = start
	return &p
}

func problem(t *testing.T, shape testkit.Shape, solver string, rank int) *Problem {
	p := Problem{Solver: solver, Lambda: 4, Exponent: 0.5, Seed: 1, Iterations: 9}
	return started(t, p, shape.Data().Table.ByUser, rank)
}

// fitFunc runs a fit with a budget of iterations. It returns the result and the result's Unfinished.
type fitFunc func(ctx context.Context, iterations int, driver Driver) (any, *Checkpoint, error)

// drive runs a fit to its end. After each step whose number is among the stops, it cancels the fit and
// resumes it from its checkpoint.
func drive(t *testing.T, fit fitFunc, iterations int, from *Checkpoint, stops ...int) (any, *Checkpoint) {
	steps := 0
	for {
		ctx, cancel := context.WithCancel(t.Context())
		result, unfinished, err := fit(ctx, iterations, Driver{
			From: from,
			Save: func(c *Checkpoint) error {
				from = c
				return nil
			},
			Report: func(*Progress) {
				steps++
				if slices.Contains(stops, steps) {
					cancel()
				}
			},
		})
		cancel()
		if err == nil {
			return result, unfinished
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
}

// checkContract checks that a fit gives the same bytes however it is run. A fit that continues must also
// leave a checkpoint from which a larger budget goes on.
func checkContract(t *testing.T, fit fitFunc, continues bool) {
	const iterations, tooFew = 9, 4
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want, _ := drive(t, fit, iterations, nil)
	check := func(how string, threads int, from *Checkpoint, stops ...int) {
		runtime.GOMAXPROCS(threads)
		got, _ := drive(t, fit, iterations, from, stops...)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the result differs %s", how)
		}
	}
	check("on 7 threads", 7, nil)
	check("after interruptions", 3, nil, 1, 2, 4, 5, 6, 7, 10, 15, 22)
	if !continues {
		return
	}
	_, unfinished := drive(t, fit, tooFew, nil)
	if unfinished == nil {
		t.Fatal("a fit that used up its budget left no checkpoint")
	}
	check("with its budget raised", 2, unfinished)
}

func fitted(t *testing.T, p *Problem) *Result {
	return testkit.Must(Fit(t.Context(), p, silent))
}

var silent = Driver{Save: func(*Checkpoint) error { return nil }, Report: func(*Progress) {}}

func TestEverySolverGivesTheSameBytesHoweverItIsRun(t *testing.T) {
	shape := medium
	if testing.Short() { // as under an emulator
		shape.Items = 30
	}
	data := shape.Data()
	for name, c := range map[string]struct {
		solver, freeze string
		seconds        []uint32
		search         bool
	}{
		"als":               {solver: "als"},
		"als with search":   {solver: "als", search: true},
		"gibbs with search": {solver: "gibbs", search: true},
		"lbfgs":             {solver: "lbfgs"},
		"frozen lbfgs":      {solver: "lbfgs", freeze: "items"},
		"sgd":               {solver: "sgd"},
		"gibbs":             {solver: "gibbs"},
		"gibbs with times":  {solver: "gibbs", seconds: data.Times.Seconds},
	} {
		t.Run(name, func(t *testing.T) {
			checkContract(t, func(ctx context.Context, iterations int, driver Driver) (any, *Checkpoint, error) {
				p := problem(t, shape, c.solver, 8)
				p.Freeze = c.freeze
				p.Seconds = c.seconds
				p.Iterations = iterations
				if c.search {
					held := tune.Hold(ratings.Rows{Table: data.Table}, ratings.Rule{Order: ratings.Random}, 0.1)
					p.Search = &Search{Held: held, FromSVD: true, ByTime: true}
					p.ChooseDampings = true
				}
				result, err := Fit(ctx, p, driver)
				if err != nil {
					return nil, nil, err
				}
				return result, result.Unfinished, nil
			}, true)
		})
	}
}

func TestSolversReachTheSameMinimumOfTheTextbookObjective(t *testing.T) {
	const rounding = 1e-5
	for _, freeze := range []string{"", "items", "users"} {
		var minimum float64
		for _, c := range []struct {
			solver string
			within float64
		}{{solver: "lbfgs"}, {solver: "als", within: 1e-4}, {solver: "sgd", within: 1e-2}} {
			p := problem(t, medium, c.solver, 3)
			p.Iterations = 150
			p.Tolerance = 1e-8
			p.Freeze = freeze
			r := fitted(t, p)
			j := r.Objective
			if c.solver == "lbfgs" {
				minimum = j
			}
			what := c.solver + " with " + freeze + " frozen"
			testkit.Near(t, what+": J by the formula", textbook(p, r.Model.Factors, r.Model.Offsets), j, rounding*j)
			testkit.Near(t, what+": the last J reported", r.Objectives[len(r.Objectives)-1], j, max(rounding, c.within)*j)
			testkit.Near(t, what+": J", j, minimum, c.within*minimum)
			if freeze == "items" && !slices.Equal(r.Model.Factors.Items, p.Start.Items) {
				t.Errorf("%s: the items moved", what)
			}
		}
	}
}

func TestGibbsRecoversTheNoise(t *testing.T) {
	for _, noise := range []float64{0.3, 0.9} {
		p := problem(t, testkit.Shape{Users: 300, Items: 200, Density: 0.4, Noise: noise, Seed: 2}, "gibbs", 8)
		p.Iterations = 60
		testkit.Near(t, "the noise", fitted(t, p).Model.Noise, noise, 0.04*noise)
	}
}

func TestTheSearchDropsTheFactorsThatFitOnlyNoise(t *testing.T) {
	const rank, features = 3, 12
	train := testkit.Tabulate(testkit.World{Users: 500, Items: 300, Count: 20000, Rank: rank, Noise: 0.3, Seed: 1}.Ratings())
	for _, solver := range []string{"als", "lbfgs", "sgd"} {
		p := started(t, Problem{Solver: solver, Exponent: 0.5, Iterations: 20}, train.Table.ByUser, features)
		p.Search = &Search{Held: tune.Hold(train, ratings.Rule{Order: ratings.Random}, 0.1), FromSVD: true}
		r := fitted(t, p)
		dropped := r.Model.Factors.Item(0)[rank:]
		if r.Rank != rank || slices.Max(dropped) != 0 || slices.Min(dropped) != 0 {
			t.Errorf("%s kept %d factors, and has %v in the others", solver, r.Rank, dropped)
		}
	}
}

func TestOnlyVisitsThatRatingsShareAreKept(t *testing.T) {
	const week = 7 * 86400
	p := problem(t, medium, "gibbs", 3)
	p.Iterations = 2
	for j := range p.ByUser.Index {
		p.Seconds = append(p.Seconds, uint32(j%1000)*week)
	}
	if visits := fitted(t, p).Model.Visits; len(visits) > 0 {
		t.Errorf("ratings a week apart have visits of %d lengths", len(visits))
	}
	clear(p.Seconds[:p.ByUser.Count(0)])
	visits := fitted(t, p).Model.Visits
	if len(visits) != len(windowSeconds) || len(visits[0].Shift) != 1 {
		t.Errorf("with one user's ratings all at once, the visits are of %d lengths", len(visits))
	}
}
