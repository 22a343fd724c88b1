package commands

import (
	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func compareCommand() command {
	return command{
		name:  "compare",
		usage: "rank runs by test RMSE, and say which differences are real",
		examples: []example{
			{purpose: "All runs, and the latest sweep", line: "cofipipe compare"},
			{purpose: "Two runs", line: "cofipipe compare 1 best"},
		},
		arguments:    "[RUN...]",
		maxArguments: anyNumber,
		flags:        []cli.Flag{csvFlag()},
		action:       compareRuns,
	}
}

func compareRuns(c *call) error {
	comparison, err := sweep.Compare(c.ctx, c.project, c.Args().Slice()...)
	if err != nil {
		return err
	}
	if c.Bool("csv") {
		return view.ComparisonCSV(c.out, comparison)
	}
	return c.print(comparison, func() { view.Comparison(c.out, comparison) })
}
