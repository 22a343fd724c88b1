package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages"
)

func runCommand() command {
	words := append([]string{"all"}, stages.Names...)
	return command{
		name: "run", arguments: "all|STAGE", least: 1, most: 1, words: words,
		usage: "run every stage, or bring a run up to date as far as one stage",
		examples: `  cofipipe run all                                  the latest run's data, or the built-in sample
  cofipipe run all --input ratings.csv              your own ratings, with lambda chosen for you
  cofipipe run all --input u1.base --test u1.test --solver gibbs
  cofipipe run evaluate --lambda 3                  the latest run again, with another lambda
  cofipipe run export --from best --format npy --out model

The stages are ingest, split, normalize, init, optimize, evaluate and export.
"run all" starts from the default settings; "run STAGE" keeps those of the run that it continues.`,
		flags: append([]cli.Flag{
			textFlag("from", "continue this `RUN`: a number, a tag, latest or best"),
			switchFlag("force", "recompute the stage, or all of them, although it is stored"),
			switchFlag("dry-run", "say what would run and why, and store nothing"),
			tagFlag(),
		}, settingFlags()...),
		action: func(c *call) error {
			settings, err := c.settings(false)
			if err != nil {
				return err
			}
			request := stages.Request{Settings: settings, From: c.String("from"), Tag: c.String("tag"), Force: c.Bool("force"), DryRun: c.Bool("dry-run")}
			switch stage := c.Args().First(); {
			case stage == "svd-init":
				request.Stage = "init"
			case !slices.Contains(words, stage):
				return pipeline.Usagef("run takes all or a stage, not %q%s", stage, pipeline.Suggestion(stage, words))
			case stage != "all":
				request.Stage = stage
			}
			if request.DryRun {
				r, err := c.project.Run(c.ctx, request)
				if err != nil {
					return err
				}
				return c.print(r, func() { view.Plan(c.out, r) })
			}
			return c.follow(func(progress func(stages.Event)) (*stages.Run, error) {
				request.Progress = progress
				return c.project.Run(c.ctx, request)
			})
		},
	}
}

func resumeCommand() command {
	return command{
		name: "resume", arguments: "[RUN]", most: 1, usage: "go on with a run from its last checkpoint",
		examples: "  cofipipe resume\n  cofipipe resume 3",
		action: func(c *call) error {
			return c.follow(func(progress func(stages.Event)) (*stages.Run, error) {
				return c.project.Resume(c.ctx, c.Args().First(), progress)
			})
		},
	}
}

// follow shows a run's progress, and then its summary or how to go on.
func (c *call) follow(run func(progress func(stages.Event)) (*stages.Run, error)) error {
	progress := view.NewProgress(c.notes)
	r, err := run(progress.Show)
	progress.Clear()
	switch {
	case errors.Is(err, context.Canceled) && r != nil:
		return pipeline.Mark(err, fmt.Errorf("interrupted; the work so far is saved. To go on: %s", c.shell.Command("resume", strconv.Itoa(r.Number))))
	case errors.Is(err, context.Canceled):
		return pipeline.Mark(err, errors.New("interrupted before the fit began; give the same command to go on"))
	case err != nil:
		return err
	}
	return c.print(r, func() { view.Summary(c.out, r, c.shell) })
}

func runsCommand() command {
	return command{
		name: "runs", usage: "list the runs", examples: "  cofipipe runs\n  cofipipe runs --csv > runs.csv", flags: []cli.Flag{csvFlag()},
		action: func(c *call) error {
			runs, err := c.project.Runs(c.ctx)
			if err != nil {
				return err
			}
			return c.print(view.ByNumber(runs), func() { c.table(view.Runs(runs, c.Bool("csv"))) })
		},
	}
}

func showCommand() command {
	return command{
		name: "show", arguments: "[RUN]", most: 1, usage: "show a run's settings, stages and results",
		examples: "  cofipipe show\n  cofipipe show best --json",
		action: func(c *call) error {
			r, err := c.project.Find(c.ctx, c.Args().First())
			if err != nil {
				return err
			}
			return c.print(r, func() { view.Details(c.out, r, c.shell) })
		},
	}
}

func (c *call) table(t *view.Table) {
	if c.Bool("csv") {
		t.WriteCSV(c.out)
	} else {
		t.Write(c.out)
	}
}
