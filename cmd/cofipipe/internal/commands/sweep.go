package commands

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func sweepCommand() command {
	return command{
		name:  "sweep",
		usage: "try lists of settings on validation rows, and run the best",
		examples: []example{
			{purpose: "A lambda × features grid that suits the data", line: "cofipipe sweep"},
			{
				purpose: "Your own grid, cross-validated",
				line:    "cofipipe sweep --input u.data --lambda 3,10,30 --features 10,50 --folds 5",
			},
			{
				purpose: "Two solvers, on folds that you have",
				line:    "cofipipe sweep --input u.data --fold u1.test --fold u2.test --solver als,gibbs",
			},
			{purpose: "One machine's share", line: "cofipipe sweep --input u.data --shard 2/8 --db shard-2.db"},
		},
		remarks: "Any setting of normalize, init or optimize takes a list, and RMSE chooses; or any of rank, and NDCG does.\n" +
			"Repeating a sweep fits only what is missing.",
		flags: append([]cli.Flag{
			countFlag("folds", "cross-validate over `N` folds of the training rows", "one cut of a fifth"),
			filesFlag("fold", "a `FILE` of the pairs that one fold holds out; give it once for each fold. "+
				"There are then no test rows, unless you ask for some"),
			textFlag("shard", "fit only share `I/N` of the cells, and no winner; see merge"),
			tagFlag(),
			csvFlag(),
		}, settingFlags()...),
		action: runSweep,
	}
}

func runSweep(c *call) error {
	request, err := sweepRequest(c)
	if err != nil {
		return err
	}
	progress := view.NewProgress(c.notes)
	request.Progress = progress.Show
	result, err := sweep.Run(c.ctx, c.project, request)
	progress.Clear()
	return printSweep(c, result, err)
}

// printSweep prints a sweep that has ended, or returns an error that says how to go on.
func printSweep(c *call, result *sweep.Result, err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return settings.Mark(err, errors.New("interrupted; the finished cells are saved. Give the same command to go on"))
	case err != nil:
		return err
	case c.Bool("csv"):
		return view.SweepCSV(c.out, result)
	}
	return c.print(result, func() { view.Sweep(c.out, result, c.shell) })
}

func sweepRequest(c *call) (sweep.Request, error) {
	given, err := c.sweepSettings()
	if err != nil {
		return sweep.Request{}, err
	}
	request := sweep.Request{Settings: given, Folds: c.Int("folds"), Tag: c.String("tag")}
	request.FoldFiles, err = c.paths("fold")
	if err != nil {
		return sweep.Request{}, err
	}
	if c.IsSet("shard") {
		request.Shard, request.Shards, err = parseShard(c.String("shard"))
	}
	return request, err
}

// parseShard reads "I/N". The library checks that I is from 1 to N.
func parseShard(text string) (shard, shards int, err error) {
	_, err = fmt.Sscanf(text+"\n", "%d/%d\n", &shard, &shards) // the line's end refuses anything after N
	if err != nil || shards == 0 {
		return 0, 0, settings.Usagef("--shard takes I/N, where I is from 1 to N, not %q", text)
	}
	return shard, shards, nil
}
