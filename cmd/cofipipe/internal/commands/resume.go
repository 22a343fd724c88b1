package commands

import (
	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func resumeCommand() command {
	return command{
		name:  "resume",
		usage: "go on with a run or a sweep from where it stopped",
		examples: []example{
			{purpose: "The latest run, or the sweep that was stopped since", line: "cofipipe resume"},
			{purpose: "Another run", line: "cofipipe resume 3"},
		},
		arguments:    "[RUN]",
		maxArguments: 1,
		flags:        []cli.Flag{countFlag("sweep", "go on with unfinished sweep `N`, as runs lists them", "none")},
		action:       resume,
	}
}

func resume(c *call) error {
	unfinished, err := sweepToResume(c)
	if err != nil {
		return err
	}
	progress := view.NewProgress(c.notes)
	if unfinished != nil {
		result, err := sweep.Resume(c.ctx, c.project, unfinished, progress.Show)
		progress.Clear()
		return printSweep(c, result, err)
	}
	run, err := c.project.Resume(c.ctx, c.Args().First(), progress.Show)
	progress.Clear()
	return printEnding(c, run, err)
}

// sweepToResume returns nil if a run is meant.
func sweepToResume(c *call) (*sweep.Unfinished, error) {
	number := c.Int("sweep")
	if c.NArg() > 0 && number > 0 {
		return nil, settings.Usagef("give a run or --sweep, not both")
	}
	if c.NArg() > 0 {
		return nil, nil
	}
	sweeps, err := sweep.ListUnfinished(c.ctx, c.project)
	switch {
	case err != nil:
		return nil, err
	case number > len(sweeps):
		return nil, settings.Usagef("there is no unfinished sweep %d; list them with: cofipipe runs", number)
	case number > 0:
		return sweeps[number-1], nil
	case len(sweeps) > 0 && sweeps[0].IsLatest:
		return sweeps[0], nil
	}
	return nil, nil
}
