package commands

import "github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"

func showCommand() command {
	return command{
		name:  "show",
		usage: "show a run's settings, stages and results",
		examples: []example{
			{purpose: "The latest run", line: "cofipipe show"},
			{purpose: "The best run, for a program", line: "cofipipe show best --json"},
		},
		arguments:    "[RUN]",
		maxArguments: 1,
		action:       showRun,
	}
}

func showRun(c *call) error {
	run, err := c.project.Find(c.ctx, c.Args().First())
	if err != nil {
		return err
	}
	return c.print(run, func() { view.Details(c.out, run, c.shell) })
}
