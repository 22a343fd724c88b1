package commands

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/model"
)

func similarCommand() command {
	return command{
		name:  "similar",
		usage: "list the items nearest to one, given by id or part of its title",
		examples: []example{
			{purpose: "By title", line: `cofipipe similar "star wars"`},
			{purpose: "By id, with the course's distance", line: "cofipipe similar 50 --top 10 --metric euclidean"},
		},
		arguments:    "ITEM",
		minArguments: 1,
		maxArguments: anyNumber, // a title needs no quotes
		flags: []cli.Flag{
			countFlag("top", "list `N` items", "5"),
			&cli.StringFlag{
				Name:  "metric",
				Usage: "`cosine|euclidean`: the distance between vectors scaled to length one, or as they are",
				Value: string(model.Cosine),
			},
			rankByFlag(),
			minRatingsFlag("suited to the data"),
			runFlag(),
			csvFlag(),
		},
		action: listSimilar,
	}
}

func listSimilar(c *call) error {
	metric := model.Metric(strings.ToLower(c.String("metric")))
	if metric != model.Cosine && metric != model.Euclidean {
		return settings.Usagef("--metric takes cosine or euclidean, not %q", metric)
	}
	m, err := queriedModel(c)
	if err != nil {
		return err
	}
	item, err := m.Find(strings.Join(c.Args().Slice(), " "))
	if err != nil {
		return err
	}
	options, err := listOptions(c, m)
	if err != nil {
		return err
	}
	if c.IsSet("min-ratings") {
		options.MinRatings = max(options.MinRatings, 1) // the library reads zero as not given
	} else {
		options.MinRatings = m.MinSimilarRatings()
	}
	picks, err := m.Similar(item, metric, options)
	if err != nil {
		return err
	}
	c.notef("Nearest to item %s, by %s distance.", view.ItemName(item, m.Title(item)), metric)
	if options.MinRatings > 1 {
		c.notef("Items with fewer than %d training rows are left out; --min-ratings changes that.", options.MinRatings)
	}
	return printPicks(c, picks, view.PickLayout{Score: "distance", Implicit: !m.Predicts()})
}
