package commands

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

func runFlag() cli.Flag {
	return &cli.StringFlag{Name: "run", Usage: "use this `RUN`: a number, a tag, latest or best", DefaultText: "the latest that has a model"}
}

// fitted finds the run that a query asks, and says which it is.
func (c *call) fitted() (*stages.Run, error) {
	r, err := c.project.FindFitted(c.ctx, c.String("run"))
	if err == nil {
		c.notef("Using run %d.", r.Number)
	}
	return r, err
}

func (c *call) model() (*model.Model, error) {
	r, err := c.fitted()
	if err != nil {
		return nil, err
	}
	return c.project.Model(c.ctx, r)
}

func (c *call) options() model.Options {
	return model.Options{Top: c.Int("top"), MinRatings: c.Int("min-ratings"), IncludeRated: c.Bool("include-rated"), Explain: c.Bool("explain")}
}

func recommendCommand() command {
	return command{
		name: "recommend", usage: "list the items that a user should like best",
		examples: `  cofipipe recommend --user 196 --explain
  cofipipe recommend --my-ratings mine.csv          rows of id or title, and rating; no retraining
  cofipipe recommend --all --top 10 > picks.csv`,
		flags: []cli.Flag{
			textFlag("user", "recommend to the user with this `ID`"),
			textFlag("my-ratings", "recommend to a new user, from a `FILE` of item,rating rows"),
			switchFlag("all", "recommend to every user, as CSV"),
			countFlag("top", "list `N` items", "10"), minRatingsFlag("any"),
			switchFlag("include-rated", "keep the items that the user has rated"),
			switchFlag("explain", "name the user's own ratings that most raised each pick"),
			runFlag(), csvFlag(),
		},
		action: func(c *call) error {
			ways := slices.DeleteFunc([]string{"user", "my-ratings", "all"}, func(name string) bool { return !c.IsSet(name) })
			if len(ways) != 1 {
				return pipeline.Usagef("recommend needs exactly one of --user ID, --my-ratings FILE and --all")
			} else if ways[0] == "my-ratings" {
				return c.recommendToNewUser()
			}
			r, err := c.fitted()
			if err != nil {
				return err
			}
			recommender, err := c.project.Recommender(c.ctx, r)
			if err != nil {
				return err
			}
			if ways[0] == "all" {
				stream := view.NewPickStream(c.out, c.Bool("json"), c.Bool("explain"))
				return cmp.Or(recommender.RecommendAll(c.ctx, c.options(), stream.Write), stream.Close())
			}
			user := c.String("user")
			if !recommender.Knows(user) {
				c.notef("User %q has no training ratings, so this list comes from the offsets alone: what people like in general.", user)
			}
			return c.picks(recommender.Recommend(user, c.options()), "predicted")
		},
	}
}

func minRatingsFlag(otherwise string) cli.Flag {
	return &cli.IntFlag{Name: "min-ratings", Usage: "leave out items with fewer than `N` training ratings", DefaultText: otherwise, Base: 10,
		Action: func(c *cli.Context, n int) error {
			if n < 0 {
				return pipeline.Usagef("--min-ratings takes a whole number of 0 or more, not %d", n)
			}
			return nil
		}}
}

func (c *call) recommendToNewUser() error {
	path := c.String("my-ratings")
	mine, err := stages.ReadMyRatings(c.ctx, path)
	if err != nil {
		return err
	}
	m, err := c.model()
	if err != nil {
		return err
	}
	picks, unknown, err := m.RecommendFor(mine, c.options())
	if err != nil {
		return pipeline.Mark(stages.ErrBadInput, fmt.Errorf("%s: %w", path, err))
	}
	if len(unknown) > 0 {
		c.notef("Left out, because no item in the model has this id or whole title: %s.", strings.Join(unknown, "; "))
	}
	if len(unknown) == len(mine) {
		c.notef("No rating could be used, so this list comes from the offsets alone: what people like in general.")
	}
	if slices.ContainsFunc(mine, func(r model.Rating) bool { return r.Value < m.Min || r.Value > m.Max }) {
		c.notef("Some of your ratings lie outside the range of the training ratings, %v to %v: are they on the same scale?", m.Min, m.Max)
	}
	return c.picks(picks, "predicted")
}

func (c *call) picks(picks []model.Pick, score string) error {
	if len(picks) == 0 {
		c.notef("No item is left to list.")
	}
	return c.print(picks, func() { c.table(view.Picks(picks, score, c.Bool("csv"), c.Bool("explain"))) })
}

func similarCommand() command {
	return command{
		name: "similar", arguments: "ITEM", least: 1, most: many, usage: "list the items nearest to one, given by id or part of its title",
		examples: "  cofipipe similar \"star wars\"\n  cofipipe similar 50 --top 10 --metric euclidean",
		flags: []cli.Flag{
			countFlag("top", "list `N` items", "5"),
			&cli.StringFlag{Name: "metric", Value: string(model.Cosine), Usage: "`cosine|euclidean`: the distance between vectors scaled to length one, or as they are"},
			minRatingsFlag("suited to the data"), runFlag(), csvFlag(),
		},
		action: func(c *call) error {
			metric := model.Metric(strings.ToLower(c.String("metric")))
			if metric != model.Cosine && metric != model.Euclidean {
				return pipeline.Usagef("--metric takes cosine or euclidean, not %q", metric)
			}
			m, err := c.model()
			if err != nil {
				return err
			}
			item, err := m.Find(strings.Join(c.Args().Slice(), " "))
			if err != nil {
				return err
			}
			options := c.options()
			if options.MinRatings = max(options.MinRatings, 1); !c.IsSet("min-ratings") {
				options.MinRatings = m.MinSimilarRatings()
			}
			picks, err := m.Similar(item, metric, options)
			if err != nil {
				return err
			}
			c.notef("Nearest to item %s, by %s distance.", strings.TrimSpace(item+" "+m.Titles.Name(item)), metric)
			if options.MinRatings > 1 {
				c.notef("Items with fewer than %d ratings are left out; --min-ratings changes that.", options.MinRatings)
			}
			return c.picks(picks, "distance")
		},
	}
}

func predictCommand() command {
	flags := []cli.Flag{
		textFlag("user", "the user's `ID`"), textFlag("item", "the `ITEM`, by id or part of its title"),
		textFlag("pairs", "a `FILE` of user,item rows; the result is CSV"), runFlag(), csvFlag(),
	}
	for _, name := range []string{"columns", "variable", "rows"} {
		s, _ := stages.Schema.Lookup(name)
		flags = append(flags, settingFlag(s, ""))
	}
	return command{
		name: "predict", usage: "predict the rating of one pair, or of a file of pairs", flags: flags,
		examples: "  cofipipe predict --user 196 --item \"toy story\"\n  cofipipe predict --pairs u2.test > predictions.csv",
		action: func(c *call) error {
			if c.IsSet("user") != c.IsSet("item") || c.IsSet("user") == c.IsSet("pairs") {
				return pipeline.Usagef("predict needs --user and --item, or else --pairs")
			}
			settings, err := c.settings(false)
			pairs := []stages.Pair{{User: c.String("user"), Item: c.String("item")}}
			if err == nil && c.IsSet("pairs") {
				pairs, err = stages.ReadPairs(c.ctx, c.String("pairs"), settings)
			}
			if err != nil {
				return err
			}
			m, err := c.model()
			if err != nil {
				return err
			}
			if c.IsSet("item") {
				if item, err := m.Find(pairs[0].Item); err == nil {
					pairs[0].Item = item
				} else if !errors.Is(err, ratings.ErrNoItem) {
					return err
				} else {
					c.notef("Note: %v.", err)
				}
			}
			predictions, fellBack := stages.Predict(m, pairs)
			if fellBack > 0 {
				c.notef("%d of %d fell back on the offsets, for an unknown user or item.", fellBack, len(pairs))
			}
			return c.print(predictions, func() { view.Predictions(c.out, predictions, m.Titles, c.IsSet("pairs") || c.Bool("csv")) })
		},
	}
}
