package commands

import (
	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
)

func runsCommand() command {
	return command{
		name:  "runs",
		usage: "list the runs",
		examples: []example{
			{purpose: "A line for each run", line: "cofipipe runs"},
			{purpose: "Every setting and figure, for a spreadsheet", line: "cofipipe runs --csv > runs.csv"},
		},
		flags:  []cli.Flag{csvFlag()},
		action: listRuns,
	}
}

func listRuns(c *call) error {
	runs, err := c.project.Runs(c.ctx)
	if err != nil {
		return err
	}
	if c.Bool("csv") {
		return view.RunsCSV(c.out, runs)
	}
	return c.print(view.ByNumber(runs), func() { view.Runs(runs).Write(c.out) })
}
