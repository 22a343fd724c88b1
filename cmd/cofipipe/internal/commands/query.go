package commands

import (
	"cmp"
	"strings"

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

func rankByFlag() cli.Flag {
	return &cli.StringFlag{
		Name:        "rank-by",
		Usage:       "`interest|rating`: by what people choose and like, or by the ratings that they would give",
		DefaultText: "interest, if the run has a ranking model",
	}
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

// listOptions reads the flags that shape a list, and checks them against the model.
func listOptions(c *call, m *model.Model) (model.Options, error) {
	options := model.Options{
		RankBy:       cmp.Or(model.Order(strings.ToLower(c.String("rank-by"))), m.Order()),
		Top:          c.Int("top"),
		MinRatings:   c.Int("min-ratings"),
		IncludeRated: c.Bool("include-rated"),
		Explain:      c.Bool("explain"),
	}
	return options, m.Check(options)
}

// printPicks prints one list of items.
func printPicks(c *call, picks []model.Pick, layout view.PickLayout) error {
	if len(picks) == 0 {
		c.notef("No item is left to list.")
	}
	if c.Bool("csv") {
		return view.PicksCSV(c.out, picks, layout)
	}
	return c.print(picks, func() { view.Picks(c.out, picks, layout) })
}
