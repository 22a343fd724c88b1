package solver

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

var medium = testkit.Shape{Users: 1200, Items: 150, Density: 0.15, Noise: 0.5, Seed: 1}

func started(t *testing.T, p Problem, byUser ratings.Matrix, rank int) *Problem {
	byItem := byUser.Transposed()
	p.ByUser, p.ByItem, p.Offsets = &byUser, &byItem, lowrank.FitOffsets(lowrank.Baseline, 3, &byUser, &byItem)
	var err error
	if p.Start, _, err = svd.Residuals(t.Context(), p.ByUser, p.ByItem, &p.Offsets, rank, 1); err != nil {
		t.Fatal(err)
	}
	return &p
}

func problem(t *testing.T, shape testkit.Shape, solver string, rank int) *Problem {
	return started(t, Problem{Solver: solver, Lambda: 4, Exponent: 0.5, Seed: 1, Iterations: 9}, shape.Data().Table.ByUser, rank)
}

// fitted stops the fit, and resumes it from its checkpoint, after each of the given steps.
func fitted(t *testing.T, p *Problem, from *Checkpoint, stops ...int) *Result {
	for steps := 0; ; {
		ctx, cancel := context.WithCancel(t.Context())
		result, err := Fit(ctx, p, Driver{From: from, Save: func(c *Checkpoint) error { from = c; return nil }, Report: func(*Progress) {
			if steps++; len(stops) > 0 && steps == stops[0] {
				stops = stops[1:]
				cancel()
			}
		}})
		if cancel(); err == nil {
			return result
		} else if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
}

func TestEverySolverGivesTheSameBytesHoweverItIsRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	data := medium.Data()
	for name, change := range map[string]func(*Problem){
		"als":              func(*Problem) {},
		"lbfgs":            func(p *Problem) { p.Solver = "lbfgs" },
		"sgd":              func(p *Problem) { p.Solver = "sgd" },
		"gibbs":            func(p *Problem) { p.Solver = "gibbs" },
		"gibbs with times": func(p *Problem) { p.Solver, p.Seconds = "gibbs", data.Times.Seconds },
		"frozen lbfgs":     func(p *Problem) { p.Solver, p.Freeze = "lbfgs", "items" },
		"als with search": func(p *Problem) {
			p.Holdout = func() (*Problem, *ratings.Matrix, error) {
				marks := ratings.Rule{Order: ratings.Random}.Mark(data.Table, nil, 0, 0.1)
				return started(t, *p, p.ByUser.Select(marks, false), 5), new(p.ByUser.Select(marks, true)), nil
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			on := func(threads int) *Problem {
				runtime.GOMAXPROCS(threads)
				p := problem(t, medium, "als", 5)
				change(p)
				return p
			}
			want := fitted(t, on(1), nil)
			short := on(2)
			short.Iterations = 4
			for how, got := range map[string]*Result{
				"on 7 threads":            fitted(t, on(7), nil),
				"interrupted three times": fitted(t, on(3), nil, 1, 2, 7),
				"with its budget raised":  fitted(t, on(2), fitted(t, short, nil).Unfinished),
			} {
				if !reflect.DeepEqual(got, want) {
					t.Errorf("%s: objectives %v, want %v", how, got.Objectives, want.Objectives)
				}
			}
		})
	}
}

func TestSolversReachTheSameMinimumOfTheTextbookObjective(t *testing.T) {
	for _, freeze := range []string{"", "items", "users"} {
		var minimum float64
		for _, c := range []struct {
			solver string
			within float64
		}{{"lbfgs", 0}, {"als", 1e-4}, {"sgd", 1e-2}} {
			p := problem(t, medium, c.solver, 3)
			p.Iterations, p.Tolerance, p.Freeze = 150, 1e-8, freeze
			r := fitted(t, p, nil)
			what := c.solver + " with " + freeze + " frozen"
			testkit.Near(t, what+": J by the formula", textbook(p, r.Model.Factors, r.Model.Offsets), r.Objective, 1e-5*r.Objective)
			testkit.Near(t, what+": the last J reported", r.Objectives[len(r.Objectives)-1], r.Objective, max(1e-5, c.within)*r.Objective)
			if minimum == 0 {
				minimum = r.Objective
			}
			testkit.Near(t, what+": J", r.Objective, minimum, c.within*minimum)
			if freeze == "items" && !reflect.DeepEqual(r.Model.Factors.Items, p.Start.Items) {
				t.Errorf("%s: the items moved", what)
			}
		}
	}
}

func TestGibbsRecoversTheNoise(t *testing.T) {
	for _, noise := range []float64{0.3, 0.9} {
		p := problem(t, testkit.Shape{Users: 300, Items: 200, Density: 0.4, Noise: noise, Seed: 2}, "gibbs", 8)
		p.Iterations = 60
		testkit.Near(t, "the noise", fitted(t, p, nil).Model.Noise, noise, 0.04*noise)
	}
}
