// Package lists scores top-N lists on held-out rows.
//
// A user's list ranks every item that is not among their training rows. A hit is one of their
// held-out rows that they liked. Only users with a hit are scored. A user without training rows
// gets the popular list, and an item that the model does not know is a miss.
package lists

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Judge scores any number of models on one sample of users. Items and users have their numbers in the training rows.
type Judge struct {
	train   *ratings.Table
	items   int // with the new ones
	users   []user
	popular *topn.Index
}

type user struct {
	id       string
	row      int     // in the training rows, or lowrank.Unknown
	seen     []int32 // the items that the list leaves out, in rising order
	hits     []int32 // the liked held-out items that can be listed, in rising order
	relevant int     // all the liked held-out items
}

// Liked returns the lowest value that is a hit by default: the first above the training mean or,
// where all values are equal, as without ratings, that value.
func Liked(train *ratings.Table) float32 {
	summary := train.ByUser.Summarize()
	if summary.Min == summary.Max {
		return summary.Min
	}
	liked := float32(summary.Mean)
	if float64(liked) <= summary.Mean {
		liked = math.Nextafter32(liked, math.MaxFloat32)
	}
	return liked
}

// NewJudge prepares to score lists, where held-out values of at least liked are hits. If more than
// mostUsers have a hit, it takes a sample that depends on their ids alone. Zero takes all. The models may also
// list new items, which are sorted and numbered after those of the training rows.
func NewJudge(train, held *ratings.Table, liked float32, mostUsers int, newItems ...string) *Judge {
	catalogue := lowrank.Catalogue{Trained: train.Items, New: newItems}
	j := &Judge{train: train, items: catalogue.Len(), popular: PopularIndex(train.ByUser.ColumnCounts())}
	rows := ratings.Positions(held.Users, train.Users)
	items := catalogue.Positions(held.Items)
	for _, r := range sample(held, liked, mostUsers) {
		u := user{id: held.Users[r], row: int(rows[r])}
		if u.row != lowrank.Unknown {
			u.seen, _ = train.ByUser.Row(u.row)
		}
		heldItems, values := held.ByUser.Row(r)
		for at, item := range heldItems {
			if values[at] < liked {
				continue
			}
			u.relevant++
			if items[item] != lowrank.Unknown {
				u.hits = append(u.hits, items[item])
			}
		}
		slices.Sort(u.hits)
		j.users = append(j.users, u)
	}
	return j
}

// sample returns the rows of the users to score, in rising order.
func sample(held *ratings.Table, liked float32, most int) (rows []int) {
	const seed = 0x11575 // any, but not that of the pools
	hashes := make([]uint64, len(held.Users))
	for r, id := range held.Users {
		if _, values := held.ByUser.Row(r); slices.Max(values) >= liked {
			rows = append(rows, r)
			hashes[r] = xxh3.HashStringSeed(id, seed)
		}
	}
	if most == 0 || len(rows) <= most {
		return rows
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(hashes[a], hashes[b]) })
	rows = rows[:most]
	slices.Sort(rows)
	return rows
}

// PopularIndex ranks items by their number of training rows, for any query without a vector.
func PopularIndex(counts []int32) *topn.Index {
	popularity := make([]float32, len(counts))
	for item, count := range counts {
		popularity[item] = float32(count)
	}
	return topn.NewIndex(0, nil, popularity)
}

// WithPopularity returns a judge for whom the popular list is ordered by the given score of each item.
func (j *Judge) WithPopularity(popularity []float32) *Judge {
	return &Judge{train: j.train, items: j.items, users: j.users, popular: topn.NewIndex(0, nil, popularity)}
}

// Skip makes the lists leave out the pairs of a table that has the training rows and more.
func (j *Judge) Skip(seen *ratings.Table, catalogue lowrank.Catalogue) {
	items := catalogue.Positions(seen.Items)
	for at := range j.users {
		u := &j.users[at]
		row := ratings.Find(seen.Users, u.id)
		if row < 0 {
			continue
		}
		u.seen = nil
		seenItems, _ := seen.ByUser.Row(row)
		for _, item := range seenItems {
			if items[item] != lowrank.Unknown {
				u.seen = append(u.seen, items[item])
			}
		}
		slices.Sort(u.seen)
	}
}

// Users is the number of users who are scored. With none, there are no Scores.
func (j *Judge) Users() int { return len(j.users) }

// Hits is the number of hits that those users have to find.
func (j *Judge) Hits() (hits int) {
	for _, u := range j.users {
		hits += u.relevant
	}
	return hits
}

// Scores are the metrics of lists, with the sums behind those that are means.
type Scores struct {
	metric.Lists
	Sums map[*metric.Metric]metric.Sums
}

// Popular scores the lists of the most popular items.
func (j *Judge) Popular(ctx context.Context, top int) (*Scores, error) {
	return j.Score(ctx, j.popular, func(int) []float32 { return nil }, top)
}

// Score scores the lists that an index gives for the users' vectors.
func (j *Judge) Score(ctx context.Context, index *topn.Index, vector func(user int) []float32, top int) (*Scores, error) {
	// Few enough to keep the lists small and to notice a cancel, and enough to fill all cores.
	const picksAtOnce, fewestUsers = 1 << 15, 256

	t := newTally(j.items, top)
	for batch := range slices.Chunk(j.users, max(picksAtOnce/top, fewestUsers)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var known []user
		var queries []topn.Query
		var general []topn.Candidate
		for _, u := range batch {
			if u.row != lowrank.Unknown {
				known = append(known, u)
				queries = append(queries, topn.Query{Vector: vector(u.row), Skip: u.seen})
				continue
			}
			if len(u.seen) > 0 {
				t.add(u, j.popular.Best([]topn.Query{{Skip: u.seen}}, top)[0])
				continue
			}
			if general == nil {
				general = j.popular.Best([]topn.Query{{}}, top)[0]
			}
			t.add(u, general)
		}
		for at, list := range index.Best(queries, top) {
			t.add(known[at], list)
		}
	}
	return t.scores(), nil
}
