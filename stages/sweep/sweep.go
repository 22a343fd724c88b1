// Package sweep compares settings by held-out RMSE, and says which differences are real.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/storage"
)

// Limits of a sweep.
const (
	mostCells = 10_000
	mostFolds = 100
)

// Request asks for a sweep.
type Request struct {
	// Settings are those of a run, where a []any lists values to try. With no list, the sweep
	// chooses some for whichever of "lambda" and "features" are not given.
	Settings stages.Settings
	Ratings  []stages.Rating // in place of the "input" setting

	Folds         int // to cross-validate; otherwise a fifth of the training rows validates
	Shard, Shards int // do only share Shard, from 1, of Shards, and fit no winner
	Tag           string
	Progress      func(stages.Event)
}

// Result is a sweep's grid, with validation RMSE.
type Result struct {
	Verdict
	Folds  int         `json:"folds"`
	Fitted int         `json:"fitted"`         // fits of cells made now, one for each fold
	Best   *stages.Run `json:"best,omitempty"` // the best cell, fitted on all training rows and scored on the test rows
}

// Run scores a grid on validation rows, and then runs its best cell. It fits only what is not stored.
func Run(ctx context.Context, project *stages.Project, request Request) (*Result, error) {
	data, axes, err := request.axes()
	if err != nil {
		return nil, err
	}
	result := &Result{Folds: max(request.Folds, 1)}
	v, err := project.Validator(ctx, stages.Request{Settings: data, Ratings: request.Ratings, Tag: request.Tag, Progress: request.Progress}, result.Folds)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	if err := addDefaultAxes(ctx, v, axes); err != nil {
		return nil, err
	}
	params, err := v.Add(ctx, combinations(axes))
	if err != nil {
		return nil, err
	}
	var record storage.Sweep
	inShard := func(cell int) bool { return request.Shards == 0 || cell%request.Shards == request.Shard-1 }
	scores, fitted, err := v.Score(ctx, inShard, func(keys []storage.Key) error {
		record = storage.Sweep{Identity: storage.KeyOf(fmt.Sprint(slices.Sorted(slices.Values(keys)))), Cells: keys}
		return keep(ctx, project, record)
	})
	if err != nil {
		return nil, err
	}
	grid, cells, pools := []*Cell{}, []*Cell{}, []stages.Pools{}
	for cell, score := range scores {
		if grid = append(grid, &Cell{Params: params[cell]}); score != nil {
			cells = append(cells, &Cell{Params: params[cell], Converged: score.Converged, Failed: score.Problem, Objectives: score.Objectives})
			pools = append(pools, score.Errors)
		}
	}
	if result.Fitted, result.Verdict = fitted, judge(cells, pools); request.Shards > 0 {
		result.Axes = newVerdict(grid).Axes
		return result, nil
	}
	best := slices.IndexFunc(cells, func(c *Cell) bool { return c.Best })
	if best < 0 {
		return nil, pipeline.Mark(stages.ErrDiverged, errors.New("every cell failed: "+cells[0].Failed))
	}
	if record.Body, err = msgpack.Marshal(result); err != nil {
		return nil, err
	}
	if result.Best, err = v.Run(ctx, best); err != nil {
		return nil, err
	}
	record.Winner = result.Best.Identity()
	return result, project.Store.PutSweep(ctx, record)
}

// keep makes a prune spare an unfinished sweep's cells, without undoing a finished one.
func keep(ctx context.Context, project *stages.Project, record storage.Sweep) error {
	stored, err := project.Store.Sweeps(ctx)
	if err != nil || slices.ContainsFunc(stored, func(s storage.Sweep) bool { return s.Identity == record.Identity }) {
		return err
	}
	return project.Store.PutSweep(ctx, record)
}

// latest returns the most recent finished sweep that one of the runs won, or nil.
func latest(ctx context.Context, project *stages.Project, runs []*stages.Run) (*Result, error) {
	stored, err := project.Store.Sweeps(ctx)
	for _, record := range stored {
		if at := slices.IndexFunc(runs, func(r *stages.Run) bool { return r.Identity() == record.Winner }); at >= 0 {
			result := &Result{}
			err := msgpack.Unmarshal(record.Body, result)
			result.Best, result.Fitted = runs[at], 0
			return result, err
		}
	}
	return nil, err
}

// axes parts the settings into those of the data, and lists of values for all the others.
func (request *Request) axes() (data stages.Settings, axes map[string][]any, err error) {
	if request.Folds < 0 || request.Folds > mostFolds {
		return nil, nil, pipeline.Usagef("--folds takes a whole number from 2 to %d, not %d", mostFolds, request.Folds)
	} else if request.Shard > request.Shards || request.Shard < min(1, request.Shards) || request.Shards < 0 {
		return nil, nil, pipeline.Usagef("--shard takes I/N, where I is from 1 to N")
	}
	data, axes = stages.Settings{}, map[string][]any{}
	cells := 1
	for _, name := range slices.Sorted(maps.Keys(request.Settings)) {
		setting, err := stages.Schema.Lookup(name)
		if err != nil {
			return nil, nil, err
		}
		list, isList := request.Settings[name].([]any)
		if !isList {
			list = []any{request.Settings[name]}
		}
		for _, value := range list {
			if _, err := setting.Canonical(fmt.Sprint(value)); err != nil {
				return nil, nil, err
			}
		}
		if len(list) == 0 || len(list) > 1 && !Sweeps(setting) {
			return nil, nil, pipeline.Usagef("a sweep takes one --%s: its cells must share their rows, and only the winner is exported", name)
		} else if cells *= len(list); cells > mostCells {
			return nil, nil, pipeline.Usagef("the grid has more than %d cells", mostCells)
		}
		if setting.Stage == "ingest" || setting.Stage == "split" {
			data[name] = list[0]
		} else {
			axes[name] = list
		}
	}
	return data, axes, nil
}

// Sweeps says whether a sweep can try several values of a setting.
func Sweeps(s pipeline.Setting) bool {
	return slices.Contains([]string{"normalize", "init", "optimize"}, s.Stage)
}

func addDefaultAxes(ctx context.Context, v *stages.Validator, axes map[string][]any) error {
	for _, list := range axes {
		if len(list) > 1 {
			return nil
		}
	}
	if axes["features"] == nil {
		axes["features"] = []any{10, 20, 50, 100}
	}
	if solver := axes["solver"]; axes["lambda"] != nil || solver != nil && strings.EqualFold(fmt.Sprint(solver[0]), "gibbs") {
		return nil
	}
	typical, err := v.TypicalLambda(ctx)
	for _, share := range []float64{0.35, 0.5, 0.7, 1, 1.4, 2} {
		axes["lambda"] = append(axes["lambda"], strconv.FormatFloat(share*typical, 'g', 2, 64))
	}
	return err
}

func combinations(axes map[string][]any) []stages.Settings {
	all := []stages.Settings{{}}
	for _, setting := range stages.Schema.Settings {
		var longer []stages.Settings
		for _, combination := range all {
			for _, value := range axes[setting.Name] {
				longer = append(longer, maps.Clone(combination))
				longer[len(longer)-1][setting.Name] = value
			}
		}
		if longer != nil {
			all = longer
		}
	}
	return all
}
