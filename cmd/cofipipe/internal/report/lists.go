package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// sample is one user's list, beside some of their own rows. It has no id, because a report gets passed around.
type sample struct {
	Title    string
	OwnTitle string
	Own      []string
	Picks    []string
}

// listsSection shows how good a run's lists are, and a few of them.
func listsSection(ctx context.Context, project *stages.Project, run *stages.Run, train *ratings.Table) (section, error) {
	s := section{Title: "The lists of run " + view.Name(run)}
	if run.Rank != nil && run.Fit != nil { // otherwise the lead has named it
		s.Text = append(s.Text, "The ranking model: "+view.RankingWords(run)+".")
	}
	if run.Has(metric.NDCG) {
		s.Text = append(s.Text, view.ListsTitle(run))
		s.Table = view.ListQuality(run, "")
	} else if run.Data.Test == 0 {
		s.Text = append(s.Text, "This run learned from all the rows, so its lists have not been scored.")
	}
	if run.Data.Titled == 0 {
		s.Text = append(s.Text, "The items have no titles. To name them, give the run a --titles file.")
	}
	m, err := project.Model(ctx, run)
	if err != nil {
		return s, err
	}
	test, err := stages.Load(ctx, project, run, split.Test)
	if err != nil {
		return s, err
	}
	recommender := model.NewRecommender(m, train, test)
	for _, user := range sampleUsers(run, train) {
		if one := newSample(run, recommender, train, user); len(one.Picks) > 0 {
			s.Samples = append(s.Samples, one)
		}
	}
	return s, nil
}

// sampleUsers takes a light, a typical and a heavy user. One who added their own ratings comes in place of the first.
func sampleUsers(run *stages.Run, train *ratings.Table) (users []int) {
	order := fallingOrder(train.ByUser.Counts())
	for _, shareAbove := range []float64{0.8, 0.5, 0.1} {
		users = append(users, order[int(shareAbove*float64(len(order)))])
	}
	if len(run.Data.Mine) > 0 {
		me := ratings.Find(train.Users, ingest.Me)
		users = append([]int{me}, slices.DeleteFunc(users[1:], func(user int) bool { return user == me })...)
	}
	return slices.Compact(users)
}

func newSample(run *stages.Run, recommender *model.Recommender, train *ratings.Table, user int) sample {
	const mostOwn, mostPicks = 3, 5
	name := func(item string) string { return cmp.Or(recommender.Title(item), "item "+item) }
	items, values := train.ByUser.Row(user)
	s := sample{Title: "A user with " + view.Count(len(items), "rating"), OwnTitle: "Rated highest"}
	if run.Data.IsImplicit() {
		s = sample{Title: "A user who chose " + view.Count(len(items), "item"), OwnTitle: "Among them"}
	}
	if len(run.Data.Mine) > 0 && train.Users[user] == ingest.Me {
		s.Title = "You"
	}
	for _, at := range fallingOrder(values)[:min(mostOwn, len(values))] {
		own := name(train.Items[items[at]])
		if !run.Data.IsImplicit() {
			own += fmt.Sprint(": ", view.Brief(float64(values[at])))
		}
		s.Own = append(s.Own, own)
	}
	for _, pick := range recommender.Recommend(train.Users[user], model.Options{Top: mostPicks}) {
		s.Picks = append(s.Picks, name(pick.Item))
	}
	return s
}
