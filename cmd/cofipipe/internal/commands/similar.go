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
		usage: "list the items nearest to one, given by id or part of its title; or the users nearest to one",
		examples: []example{
			{purpose: "By title", line: `cofipipe similar "star wars"`},
			{purpose: "By id, with the course's distance", line: "cofipipe similar 50 --top 10 --metric euclidean"},
			{purpose: "For every item", line: "cofipipe similar --all --only stock.txt > similar.csv"},
			{purpose: "Users of like taste", line: "cofipipe similar --user 196"},
		},
		arguments:    "[ITEM]",
		maxArguments: anyNumber, // a title needs no quotes
		flags: append([]cli.Flag{
			switchFlag("all", "list the nearest to every item, as CSV"),
			textFlag("user", "list the users nearest to the one with this `ID`; --only and --except then name users"),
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
		}, filterFlags()...),
		action: listSimilar,
	}
}

func listSimilar(c *call) error {
	metric := model.Metric(strings.ToLower(c.String("metric")))
	if metric != model.Cosine && metric != model.Euclidean {
		return settings.Usagef("--metric takes cosine or euclidean, not %q", metric)
	}
	oneItem, everyItem, oneUser := c.Args().Present(), c.Bool("all"), c.IsSet("user")
	switch {
	case oneItem && !everyItem && !oneUser:
		return similarToItem(c, metric)
	case everyItem && !oneItem && !oneUser:
		return similarToEveryItem(c, metric)
	case oneUser && !oneItem && !everyItem:
		return similarToUser(c, metric)
	}
	return settings.Usagef("similar needs exactly one of ITEM, --all and --user ID")
}

func similarityQuery(c *call) (*model.Model, model.Options, error) {
	m, err := queriedModel(c)
	if err != nil {
		return nil, model.Options{}, err
	}
	options, err := itemListOptions(c, m)
	return m, options, err
}

func noteRareItems(c *call, least int) {
	if least > 1 {
		c.notef("Items with fewer than %d training rows are left out; --min-ratings changes that.", least)
	}
}

func similarityLayout(m *model.Model) view.PickLayout {
	return view.PickLayout{Score: "distance", Implicit: !m.Predicts()}
}

func similarToItem(c *call, metric model.Metric) error {
	m, options, err := similarityQuery(c)
	if err != nil {
		return err
	}
	item, err := m.Find(strings.Join(c.Args().Slice(), " "))
	if err != nil {
		return err
	}
	picks, err := m.Similar(item, metric, options)
	if err != nil {
		return err
	}
	c.notef("Nearest to item %s, by %s distance.", view.ItemName(item, m.Title(item)), metric)
	if m.IsNew(item) {
		c.notef("It is a new item, placed by its attributes.")
	}
	noteRareItems(c, m.MinSimilarRatings(item, options))
	return printPicks(c, picks, similarityLayout(m))
}

func similarToEveryItem(c *call, metric model.Metric) error {
	m, options, err := similarityQuery(c)
	if err != nil {
		return err
	}
	noteRareItems(c, m.MinSimilarRatings("", options))
	stream := newPickStream(c, "similar_to", similarityLayout(m))
	if err := m.SimilarAll(c.ctx, metric, options, stream.Write); err != nil {
		return err
	}
	return stream.Close()
}

func similarToUser(c *call, metric model.Metric) error {
	run, err := queriedRun(c)
	if err != nil {
		return err
	}
	recommender, err := c.project.Recommender(c.ctx, run)
	if err != nil {
		return err
	}
	options, err := listOptions(c, recommender.Model)
	if err != nil {
		return err
	}
	neighbours, err := recommender.SimilarUsers(c.String("user"), metric, options)
	if err != nil {
		return err
	}
	if c.Bool("csv") {
		return view.NeighboursCSV(c.out, neighbours)
	}
	return c.print(neighbours, func() { view.Neighbours(c.out, neighbours) })
}
