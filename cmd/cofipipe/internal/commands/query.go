package commands

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ingest"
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

// filterFlags say which items a list may hold.
func filterFlags() []cli.Flag {
	return []cli.Flag{
		fileFlag("only", "list only the items in this `FILE`, which has an id or a title on each line"),
		fileFlag("except", "list none of the items in this `FILE`"),
		textFlag("genre", "list only items of the genre or category with this `NAME`"),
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
		Genre:        c.String("genre"),
		IncludeRated: c.Bool("include-rated"),
		Explain:      c.Bool("explain"),
	}
	if c.IsSet("min-ratings") && options.MinRatings == 0 { // the library reads zero as not given
		options.MinRatings = model.AnyRatings
	}
	var err error
	if options.Only, err = readNames(c, "only"); err != nil {
		return options, err
	}
	if options.Except, err = readNames(c, "except"); err != nil {
		return options, err
	}
	return options, m.Check(options)
}

// readNames reads the file that a flag names. It returns nil only if the flag is not given.
func readNames(c *call, flag string) ([]string, error) {
	if !c.IsSet(flag) {
		return nil, nil
	}
	names, err := ingest.ReadItems(c.ctx, c.String(flag))
	return append([]string{}, names...), err
}

// itemListOptions is listOptions for a list of items. It says which names of the filters match nothing.
func itemListOptions(c *call, m *model.Model) (model.Options, error) {
	options, err := listOptions(c, m)
	if err != nil {
		return options, err
	}
	note := func(flag string, names []string) {
		if unknown := m.Unknown(names); len(unknown) > 0 {
			c.notef("%d of the %d lines of --%s name no item in the model, such as %q.",
				len(unknown), len(names), flag, unknown[0])
		}
	}
	note("only", options.Only)
	note("except", options.Except)
	return options, nil
}

// newPickStream prepares to print a list for each user or item, whose id goes under a name.
func newPickStream(c *call, owner string, layout view.PickLayout) view.PickStream {
	if c.Bool("json") {
		return view.NewJSONPickStream(c.out, owner)
	}
	return view.NewCSVPickStream(c.out, owner, layout)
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
