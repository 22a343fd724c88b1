package commands

import (
	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func runsCommand() command {
	return command{
		name:  "runs",
		usage: "list the runs, and any unfinished sweeps",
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
	sweeps, err := sweep.ListUnfinished(c.ctx, c.project)
	if err != nil {
		return err
	}
	if !c.Bool("csv") && !c.Bool("json") {
		view.Runs(c.out, runs)
		view.UnfinishedSweeps(c.out, sweeps, c.shell)
		return nil
	}
	view.UnfinishedSweeps(c.notes, sweeps, c.shell) // programs expect runs alone
	if c.Bool("csv") {
		return view.RunsCSV(c.out, runs)
	}
	return c.printJSON(view.ByNumber(runs))
}
