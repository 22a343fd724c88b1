package commands

import "github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"

func resumeCommand() command {
	return command{
		name:  "resume",
		usage: "go on with a run from its last checkpoint",
		examples: []example{
			{purpose: "The latest run", line: "cofipipe resume"},
			{purpose: "Another run", line: "cofipipe resume 3"},
		},
		arguments:    "[RUN]",
		maxArguments: 1,
		action:       resumeRun,
	}
}

func resumeRun(c *call) error {
	progress := view.NewProgress(c.notes)
	run, err := c.project.Resume(c.ctx, c.Args().First(), progress.Show)
	progress.Clear()
	return printEnding(c, run, err)
}
