package commands

import (
	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages"
)

func pruneCommand() command {
	return command{
		name:  "prune",
		usage: "remove runs and what only they need, and shrink the store",
		examples: []example{
			{purpose: "Remove only waste, and no run", line: "cofipipe prune"},
			{purpose: "Remove two runs", line: "cofipipe prune 3 4"},
			{purpose: "See what keeping the best two would free", line: "cofipipe prune --keep-best 2 --dry-run"},
			{purpose: "After a nightly run", line: "cofipipe prune --keep-last 2 --exports"},
		},
		remarks:      "With --keep-best and --keep-last, a run stays if either keeps it.",
		arguments:    "[RUN...]",
		maxArguments: anyNumber,
		flags: []cli.Flag{
			countFlag("keep-best", "remove all but the best `N` scored runs of each set of test rows", "all"),
			countFlag("keep-last", "remove all but the `N` runs that were asked for last", "all"),
			switchFlag("exports", "also remove those runs' default export folders, if they are unchanged"),
			switchFlag("tagged", "remove tagged runs too"),
			switchFlag("dry-run", "say what would go, and change nothing"),
		},
		action: pruneStore,
	}
}

func pruneStore(c *call) error {
	request := stages.Pruning{
		Runs:     c.Args().Slice(),
		KeepBest: c.Int("keep-best"),
		KeepLast: c.Int("keep-last"),
		Exports:  c.Bool("exports"),
		Tagged:   c.Bool("tagged"),
		DryRun:   c.Bool("dry-run"),
		Waiting:  func() { c.notef("Waiting for the runs in progress to finish.") },
	}
	plan, err := c.project.Prune(c.ctx, request)
	if err != nil {
		return err
	}
	for _, number := range plan.Spared {
		c.notef("Run %d stays, because it has a tag; --tagged overrides that.", number)
	}
	for _, folder := range plan.KeptExports {
		c.notef("%s stays, because it is not as the export left it.", folder)
	}
	return c.print(plan, func() { view.Prune(c.out, plan, request.DryRun) })
}
