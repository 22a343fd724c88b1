package commands

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/model"
)

func recommendCommand() command {
	return command{
		name:  "recommend",
		usage: "list the items that a user should choose and like",
		examples: []example{
			{purpose: "One user, with reasons", line: "cofipipe recommend --user 196 --explain"},
			{
				purpose: "A new user, from rows of id or title, with or without a rating; no retraining",
				line:    "cofipipe recommend --my-ratings mine.csv",
			},
			{purpose: "Horror in stock", line: "cofipipe recommend --user 196 --genre horror --only stock.txt"},
			{purpose: "Every user", line: "cofipipe recommend --all --top 10 > picks.csv"},
		},
		flags: append([]cli.Flag{
			textFlag("user", "recommend to the user with this `ID`"),
			fileFlag("my-ratings", "recommend to a new user, from a `FILE` of item,rating rows or of one item a line"),
			switchFlag("all", "recommend to every user, as CSV"),
			countFlag("top", "list `N` items", "10"),
			rankByFlag(),
			minRatingsFlag("any"),
			switchFlag("include-rated", "keep the items that the user has rated"),
			switchFlag("explain", "name the user's own items that most raised each pick"),
			runFlag(),
			csvFlag(),
		}, filterFlags()...),
		action: recommend,
	}
}

func recommend(c *call) error {
	oneUser := c.IsSet("user")
	newUser := c.IsSet("my-ratings")
	everyone := c.Bool("all")
	switch {
	case oneUser && !newUser && !everyone:
		return recommendToUser(c)
	case newUser && !oneUser && !everyone:
		return recommendToNewUser(c)
	case everyone && !oneUser && !newUser:
		return recommendToEveryone(c)
	}
	return settings.Usagef("recommend needs exactly one of --user ID, --my-ratings FILE and --all")
}

func queriedRecommender(c *call) (*model.Recommender, model.Options, error) {
	run, err := queriedRun(c)
	if err != nil {
		return nil, model.Options{}, err
	}
	recommender, err := c.project.Recommender(c.ctx, run)
	if err != nil {
		return nil, model.Options{}, err
	}
	options, err := itemListOptions(c, recommender.Model)
	return recommender, options, err
}

func recommendationLayout(m *model.Model, options model.Options) view.PickLayout {
	layout := view.PickLayout{Predicted: m.Predicts(), Implicit: !m.Predicts(), ForUser: true, Explain: options.Explain}
	if options.RankBy == model.ByInterest {
		layout.Score = "score"
	}
	return layout
}

// generalList explains a list that is not personal.
func generalList(options model.Options) string {
	if options.RankBy == model.ByInterest {
		return "these are the most popular items"
	}
	return "this list comes from the offsets alone: what people like in general"
}

func recommendToUser(c *call) error {
	recommender, options, err := queriedRecommender(c)
	if err != nil {
		return err
	}
	user := c.String("user")
	if !recommender.Knows(user) {
		c.notef("User %q has no training rows, so %s.", user, generalList(options))
	}
	return printPicks(c, recommender.Recommend(user, options), recommendationLayout(recommender.Model, options))
}

func recommendToEveryone(c *call) error {
	recommender, options, err := queriedRecommender(c)
	if err != nil {
		return err
	}
	stream := newPickStream(c, "user", recommendationLayout(recommender.Model, options))
	if err := recommender.RecommendAll(c.ctx, options, stream.Write); err != nil {
		return err
	}
	return stream.Close()
}

func recommendToNewUser(c *call) error {
	path := c.String("my-ratings")
	m, err := queriedModel(c)
	if err != nil {
		return err
	}
	mine, err := ingest.ReadMyRatings(c.ctx, path, m)
	if err != nil {
		return err
	}
	options, err := itemListOptions(c, m)
	if err != nil {
		return err
	}
	picks, unknown, err := m.RecommendFor(mine, options)
	if err != nil {
		return settings.Mark(stages.ErrBadInput, fmt.Errorf("%s: %w", path, err))
	}
	if len(unknown) > 0 {
		c.notef("Left out, because no item with training rows has this id or whole title: %s.", strings.Join(unknown, "; "))
	}
	if len(unknown) == len(mine) {
		c.notef("No row could be used, so %s.", generalList(options))
	}
	noteScale(c, m, mine)
	return printPicks(c, picks, recommendationLayout(m, options))
}

// noteScale says so if the user's ratings may not mean to the model what they mean to the user.
func noteScale(c *call, m *model.Model, mine []model.Rating) {
	lowest, highest := m.Range()
	isRated := func(r model.Rating) bool { return !r.Unrated }
	isOutOfRange := func(r model.Rating) bool { return isRated(r) && (r.Value < lowest || r.Value > highest) }
	switch {
	case !m.Predicts() && slices.ContainsFunc(mine, isRated):
		c.notef("This run's data have no ratings, so each of your items counts as chosen, whatever its rating.")
	case slices.ContainsFunc(mine, isOutOfRange):
		c.notef("Some of your ratings lie outside the range of the training ratings, %v to %v: "+
			"are they on the same scale?", lowest, highest)
	}
}
