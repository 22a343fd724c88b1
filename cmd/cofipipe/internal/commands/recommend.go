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
		usage: "list the items that a user should like best",
		examples: []example{
			{purpose: "One user, with reasons", line: "cofipipe recommend --user 196 --explain"},
			{
				purpose: "A new user, from rows of id or title, and rating; no retraining",
				line:    "cofipipe recommend --my-ratings mine.csv",
			},
			{purpose: "Every user", line: "cofipipe recommend --all --top 10 > picks.csv"},
		},
		flags: []cli.Flag{
			textFlag("user", "recommend to the user with this `ID`"),
			fileFlag("my-ratings", "recommend to a new user, from a `FILE` of item,rating rows"),
			switchFlag("all", "recommend to every user, as CSV"),
			countFlag("top", "list `N` items", "10"),
			minRatingsFlag("any"),
			switchFlag("include-rated", "keep the items that the user has rated"),
			switchFlag("explain", "name the user's own ratings that most raised each pick"),
			runFlag(),
			csvFlag(),
		},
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

func queriedRecommender(c *call) (*model.Recommender, error) {
	run, err := queriedRun(c)
	if err != nil {
		return nil, err
	}
	return c.project.Recommender(c.ctx, run)
}

// generalList explains a list that is not personal.
const generalList = "this list comes from the offsets alone: what people like in general"

func recommendToUser(c *call) error {
	recommender, err := queriedRecommender(c)
	if err != nil {
		return err
	}
	user := c.String("user")
	if !recommender.Knows(user) {
		c.notef("User %q has no training ratings, so %s.", user, generalList)
	}
	return printPicks(c, recommender.Recommend(user, listOptions(c)), "predicted")
}

func recommendToEveryone(c *call) error {
	recommender, err := queriedRecommender(c)
	if err != nil {
		return err
	}
	var stream view.PickStream
	if c.Bool("json") {
		stream = view.NewJSONPickStream(c.out)
	} else {
		stream = view.NewCSVPickStream(c.out, c.Bool("explain"))
	}
	if err := recommender.RecommendAll(c.ctx, listOptions(c), stream.Write); err != nil {
		return err
	}
	return stream.Close()
}

func recommendToNewUser(c *call) error {
	path := c.String("my-ratings")
	mine, err := ingest.ReadMyRatings(c.ctx, path)
	if err != nil {
		return err
	}
	m, err := queriedModel(c)
	if err != nil {
		return err
	}
	picks, unknown, err := m.RecommendFor(mine, listOptions(c))
	if err != nil {
		return settings.Mark(stages.ErrBadInput, fmt.Errorf("%s: %w", path, err))
	}
	if len(unknown) > 0 {
		c.notef("Left out, because no item in the model has this id or whole title: %s.", strings.Join(unknown, "; "))
	}
	if len(unknown) == len(mine) {
		c.notef("No rating could be used, so %s.", generalList)
	}
	lowest, highest := m.Range()
	outOfRange := func(rating model.Rating) bool { return rating.Value < lowest || rating.Value > highest }
	if slices.ContainsFunc(mine, outOfRange) {
		c.notef("Some of your ratings lie outside the range of the training ratings, %v to %v: "+
			"are they on the same scale?", lowest, highest)
	}
	return printPicks(c, picks, "predicted")
}
