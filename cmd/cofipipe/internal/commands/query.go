package commands

import (
	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/model"
)

// This file holds what the queries share: recommend, similar and predict.

func runFlag() cli.Flag {
	return &cli.StringFlag{
		Name:        "run",
		Usage:       "use this `RUN`: a number, a tag, latest or best",
		DefaultText: "the latest that has a model",
	}
}

func minRatingsFlag(defaultText string) cli.Flag {
	return wholeNumberFlag("min-ratings", "leave out items with fewer than `N` training ratings", defaultText, 0)
}

// queriedRun finds the run that a query asks, and says which it is.
func queriedRun(c *call) (*stages.Run, error) {
	run, err := c.project.FindFitted(c.ctx, c.String("run"))
	if err != nil {
		return nil, err
	}
	c.notef("Using run %d.", run.Number)
	return run, nil
}

func queriedModel(c *call) (*model.Model, error) {
	run, err := queriedRun(c)
	if err != nil {
		return nil, err
	}
	return c.project.Model(c.ctx, run)
}

func listOptions(c *call) model.Options {
	return model.Options{
		Top:          c.Int("top"),
		MinRatings:   c.Int("min-ratings"),
		IncludeRated: c.Bool("include-rated"),
		Explain:      c.Bool("explain"),
	}
}

// printPicks prints one list of items. A reader sees scoreName above their scores.
func printPicks(c *call, picks []model.Pick, scoreName string) error {
	if len(picks) == 0 {
		c.notef("No item is left to list.")
	}
	if c.Bool("csv") {
		return view.PicksCSV(c.out, picks, c.Bool("explain"))
	}
	return c.print(picks, func() { view.Picks(c.out, picks, scoreName) })
}
