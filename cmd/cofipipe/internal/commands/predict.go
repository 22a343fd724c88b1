package commands

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/model"
)

func predictCommand() command {
	return command{
		name:  "predict",
		usage: "predict the rating of one pair, or of a file of pairs",
		examples: []example{
			{purpose: "One pair", line: `cofipipe predict --user 196 --item "toy story"`},
			{purpose: "Every pair in a file", line: "cofipipe predict --pairs u2.test > predictions.csv"},
		},
		flags: append([]cli.Flag{
			textFlag("user", "the user's `ID`"),
			textFlag("item", "the `ITEM`, by id or part of its title"),
			fileFlag("pairs", "a `FILE` of user,item rows; the result is CSV"),
			runFlag(),
			csvFlag(),
		}, pairsLayoutFlags()...),
		action: predict,
	}
}

// pairsLayoutFlags are the settings of ingest that also say how to read a file of pairs.
func pairsLayoutFlags() []cli.Flag {
	names := []string{"columns", "variable", "rows", "ignore", "date-order"}
	var flags []cli.Flag
	for _, setting := range stages.Schema {
		if slices.Contains(names, setting.Name) {
			flags = append(flags, settingFlag(setting, ""))
		}
	}
	return flags
}

func predict(c *call) error {
	switch {
	case c.IsSet("user") && c.IsSet("item") && !c.IsSet("pairs"):
		return predictOnePair(c)
	case c.IsSet("pairs") && !c.IsSet("user") && !c.IsSet("item"):
		return predictFile(c)
	}
	return settings.Usagef("predict needs --user and --item, or else --pairs")
}

func predictOnePair(c *call) error {
	m, err := queriedModel(c)
	if err != nil {
		return err
	}
	item, err := m.Find(c.String("item"))
	switch {
	case errors.Is(err, model.ErrNoItem): // the offsets can still answer
		c.notef("Note: %v.", err)
		item = c.String("item")
	case err != nil:
		return err
	}
	return printPredictions(c, m, []model.Prediction{m.Predict(c.String("user"), item)})
}

func predictFile(c *call) error {
	layout, err := c.runSettings()
	if err != nil {
		return err
	}
	pairs, err := ingest.ReadPairs(c.ctx, c.String("pairs"), layout)
	if err != nil {
		return err
	}
	m, err := queriedModel(c)
	if err != nil {
		return err
	}
	return printPredictions(c, m, m.PredictAll(pairs))
}

func printPredictions(c *call, m *model.Model, predictions []model.Prediction) error {
	if !m.Predicts() {
		return settings.Usagef("this run's data have no ratings, so it predicts none; recommend lists items for a user")
	}
	fallbacks := 0
	for _, p := range predictions {
		if p.Fallback != "" {
			fallbacks++
		}
	}
	if fallbacks > 0 {
		c.notef("%d of %d fell back on offsets or attributes, for a user or an item without training rows.",
			fallbacks, len(predictions))
	}
	switch {
	case c.Bool("json"):
		return c.printJSON(predictions)
	case c.Bool("csv") || c.IsSet("pairs"):
		return view.PredictionsCSV(c.out, predictions)
	}
	view.Predictions(c.out, predictions, m.Title)
	return nil
}
