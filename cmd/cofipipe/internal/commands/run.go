package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/split"
)

func runCommand() command {
	return command{
		name:  "run",
		usage: "run every stage, or bring a run up to date as far as one stage",
		examples: []example{
			{purpose: "The latest run's data, or the built-in sample", line: "cofipipe run all"},
			{purpose: "Your own ratings, with lambda chosen for you", line: "cofipipe run all --input ratings.csv"},
			{purpose: "Your own test rows", line: "cofipipe run all --input u1.base --test u1.test --solver gibbs"},
			{purpose: "The latest run again, with another lambda", line: "cofipipe run evaluate --lambda 3"},
			{purpose: "The training and test rows, for another tool", line: "cofipipe run split --out rows"},
			{purpose: "The best model, for NumPy", line: "cofipipe run export --from best --format npy --out model"},
		},
		remarks: "The stages are " + strings.Join(stages.Pipeline.Names(), ", ") + ".\n" +
			`"run all" starts from the default settings; "run STAGE" keeps those of the run that it continues.`,
		arguments:    "all|STAGE",
		minArguments: 1,
		maxArguments: 1,
		choices:      runTargets(),
		flags: append([]cli.Flag{
			textFlag("from", "continue this `RUN`: a number, a tag, latest or best"),
			switchFlag("force", "recompute the stage, or all of them, although it is stored"),
			switchFlag("dry-run", "say what would run and why, and store nothing"),
			tagFlag(),
		}, settingFlags()...),
		action: runStages,
	}
}

func runTargets() []string {
	return append([]string{"all"}, stages.Pipeline.Names()...)
}

func runStages(c *call) error {
	given, err := c.runSettings()
	if err != nil {
		return err
	}
	stage, err := lastStage(c.Args().First())
	if err != nil {
		return err
	}
	var rowsFolder string
	if stage == split.Name && c.IsSet("out") {
		rowsFolder = fmt.Sprint(given["out"])
		delete(given, "out")
		if rowsFolder == "" {
			return settings.Usagef("--out needs a folder")
		}
	}
	request := stages.Request{
		Settings: given,
		Stage:    stage,
		From:     c.String("from"),
		Tag:      c.String("tag"),
		Force:    c.Bool("force"),
		DryRun:   c.Bool("dry-run"),
	}
	if request.DryRun {
		return printPlan(c, request)
	}
	progress := view.NewProgress(c.notes)
	request.Progress = progress.Show
	run, err := c.project.Run(c.ctx, request)
	progress.Clear()
	if err != nil || rowsFolder == "" {
		return printEnding(c, run, err)
	}
	run.Export, err = c.project.ExportSplit(c.ctx, run, rowsFolder)
	if err != nil {
		return err
	}
	return c.print(run, func() { view.ExportedSplit(c.out, run) })
}

// lastStage reads the argument of run. The library's word for all is no stage.
func lastStage(target string) (string, error) {
	switch {
	case target == "all":
		return "", nil
	case target == "svd-init":
		return "init", nil
	case slices.Contains(stages.Pipeline.Names(), target):
		return target, nil
	}
	return "", settings.Usagef("run takes all or a stage, not %q%s", target, settings.Suggestion(target, runTargets()))
}

func printPlan(c *call, request stages.Request) error {
	plan, err := c.project.Run(c.ctx, request)
	if err != nil {
		return err
	}
	return c.print(plan, func() { view.Plan(c.out, plan) })
}

// printEnding prints the summary of a run that has ended, or returns an error that says how to go on.
func printEnding(c *call, run *stages.Run, err error) error {
	interrupted := errors.Is(err, context.Canceled)
	switch {
	case interrupted && run != nil:
		resume := c.shell.Command("resume", strconv.Itoa(run.Number))
		return settings.Mark(err, fmt.Errorf("interrupted; the work so far is saved. To go on: %s", resume))
	case interrupted:
		return settings.Mark(err, errors.New("interrupted before the fit began; give the same command to go on"))
	case err != nil:
		return err
	}
	return c.print(run, func() { view.Summary(c.out, run, c.shell) })
}
