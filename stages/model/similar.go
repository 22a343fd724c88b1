package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Similar lists the items nearest to one given by id or title, nearest first. Options.RankBy says whose
// vectors to use: by interest, near items are chosen by the same people; by rating, they are rated alike.
func (m *Model) Similar(item string, metric Metric, o Options) ([]Pick, error) {
	nearest, err := m.nearestItems(metric, o)
	if err != nil {
		return nil, err
	}
	id, err := m.Find(item)
	if err != nil {
		return nil, err
	}
	self := m.catalogue.Find(id)
	if self == lowrank.Unknown {
		return nil, fmt.Errorf("item %s has no training rows and no attributes, so nothing is known to be like it", id)
	}
	return nearest([]int32{int32(self)})[0], nil
}

// SimilarAll passes every item's list to yield, and holds few at a time. New items come last.
func (m *Model) SimilarAll(ctx context.Context, metric Metric, o Options, yield func(item string, picks []Pick) error) error {
	nearest, err := m.nearestItems(metric, o)
	if err != nil {
		return err
	}
	for items := range slices.Chunk(kernel.Sequence(len(m.items)), listsAtOnce(cmp.Or(o.Top, defaultSimilar))) {
		for j, picks := range nearest(items) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := yield(m.items[items[j]], picks); err != nil {
				return err
			}
		}
	}
	return nil
}

// nearestItems returns a function that lists the neighbours of some consecutive items.
func (m *Model) nearestItems(metric Metric, o Options) (func(items []int32) [][]Pick, error) {
	factors, err := m.similarityFactors(metric, o)
	if err != nil {
		return nil, err
	}
	space := m.spaces.get(factors.Rank, factors.Items, metric)
	floorBeside := m.similarityFloors(o)
	return func(items []int32) [][]Pick {
		byFloor := map[int][]int32{}
		for _, item := range items {
			floor := floorBeside(m.counts[item])
			byFloor[floor] = append(byFloor[floor], item)
		}
		lists := make([][]Pick, len(items))
		for floor, some := range byFloor {
			o.MinRatings = floor
			candidates := m.selection(o).of(space.index)
			for j, list := range space.nearest(some, candidates, cmp.Or(o.Top, defaultSimilar)) {
				picks := make([]Pick, len(list))
				for place, c := range list {
					picks[place] = m.pick(c.Item, c.Score)
				}
				lists[some[j]-items[0]] = picks
			}
		}
		return lists
	}, nil
}

// similarityFactors returns the vectors to measure distances between. The popular list has none, so the
// rating model's stand in.
func (m *Model) similarityFactors(metric Metric, o Options) (*lowrank.Factors, error) {
	if metric != Cosine && metric != Euclidean {
		return nil, settings.Usagef("the metric is %q, not %s or %s", metric, Cosine, Euclidean)
	}
	if err := m.Check(o); err != nil {
		return nil, err
	}
	if factors := m.ranker(o).factors(); factors != nil {
		return factors, nil
	}
	if m.Predicts() {
		return &m.rating.Factors, nil
	}
	return nil, errors.New("no model beat the popular list on these data, so nothing is known to be alike; " +
		"to fit one anyway, give --rank-features, --rank-lambda and --rank-confidence")
}

// Neighbour is a user near to another.
type Neighbour struct {
	User    string  `json:"user"`
	Score   float32 `json:"score"`   // the distance
	Ratings int     `json:"ratings"` // the user's training rows
}

// SimilarUsers is Similar for users. Options.Only and Except name users by id, and there is no Genre.
func (r *Recommender) SimilarUsers(user string, metric Metric, o Options) ([]Neighbour, error) {
	if o.Genre != "" {
		return nil, settings.Usagef("users have no genre")
	}
	factors, err := r.similarityFactors(metric, o)
	if err != nil {
		return nil, err
	}
	self := r.findUser(user)
	if self == lowrank.Unknown {
		return nil, fmt.Errorf("user %q has no training rows, so nobody is known to be like them", user)
	}
	space := r.spaces.get(factors.Rank, factors.Users, metric)
	candidates := space.index.Subset(r.passingUsers(o))
	neighbours := []Neighbour{}
	for _, c := range space.nearest([]int32{int32(self)}, candidates, cmp.Or(o.Top, defaultSimilar))[0] {
		rows := r.train.ByUser.Count(int(c.Item))
		neighbours = append(neighbours, Neighbour{User: r.users[c.Item], Score: c.Score, Ratings: rows})
	}
	return neighbours, nil
}

func (r *Recommender) passingUsers(o Options) []int32 {
	only := slices.SortedFunc(slices.Values(o.Only), ratings.CompareIDs)
	except := slices.SortedFunc(slices.Values(o.Except), ratings.CompareIDs)
	users := slices.DeleteFunc(kernel.Sequence(len(r.users)), func(u int32) bool {
		return o.Only != nil && ratings.Find(only, r.users[u]) < 0 || ratings.Find(except, r.users[u]) >= 0
	})
	if o.MinRatings == 0 {
		counts := make([]int32, len(users))
		for j, u := range users {
			counts[j] = int32(r.train.ByUser.Count(int(u)))
		}
		o.MinRatings = newNoiseFloor(counts, o.Top).usual
	}
	return slices.DeleteFunc(users, func(u int32) bool { return r.train.ByUser.Count(int(u)) < o.MinRatings })
}
