package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type rating struct {
	user  string
	item  string
	value float64
	time  int
}

func userOf(r rating) string { return r.user }
func itemOf(r rating) string { return r.item }

// The size of the data that most tests use: about 600 ratings.
const (
	testUsers = 40
	testItems = 24
)

// taste is a user's or an item's part in the made-up ratings.
type taste struct {
	bias     float64
	vector   [2]float64
	activity float64 // uneven, so that weighting by counts matters
}

func randomTastes(rng *rand.Rand, n int) []taste {
	tastes := make([]taste, n)
	for at := range tastes {
		tastes[at] = taste{
			bias:     0.4 * rng.NormFloat64(),
			vector:   [2]float64{0.8 * rng.NormFloat64(), 0.6 * rng.NormFloat64()},
			activity: 0.6 + 0.4*rng.Float64(),
		}
	}
	return tastes
}

// makeRatings returns half stars from 1 to 5, made of biases, two features, the mood of a visit and noise.
// They are the same at every call, and no two have the same time.
func makeRatings(users, items int) []rating {
	const (
		visitsPerUser = 3
		day           = 24 * 60 * 60
		firstDay      = 18_000 // in 2019
	)
	rng := rand.New(rand.NewPCG(1, 2))
	itemTastes := randomTastes(rng, items)
	days := rng.Perm(users * visitsPerUser)
	moods := randomTastes(rng, users*visitsPerUser)
	var all []rating
	for u, user := range randomTastes(rng, users) {
		for i, item := range itemTastes {
			if rng.Float64() > user.activity*item.activity {
				continue
			}
			visit := u*visitsPerUser + rng.IntN(visitsPerUser)
			liking := user.vector[0]*item.vector[0] + user.vector[1]*item.vector[1]
			value := 3.2 + user.bias + item.bias + liking + moods[visit].bias + 0.2*rng.NormFloat64()
			all = append(all, rating{
				user:  fmt.Sprint("u", u+1),
				item:  fmt.Sprint("i", i+1),
				value: min(max(math.Round(2*value)/2, 1), 5),
				time:  (firstDay+days[visit])*day + i,
			})
		}
	}
	return all
}

func ratingsCSV(ratings []rating) string {
	var text strings.Builder
	text.WriteString("user,item,rating,time\n")
	for _, r := range ratings {
		fmt.Fprintf(&text, "%s,%s,%v,%d\n", r.user, r.item, r.value, r.time)
	}
	return text.String()
}

// testData is what newDataFolder has written.
type testData struct {
	all   []rating // all.csv
	train []rating // train.csv
	test  []rating // test.csv: a fifth of all, and three cold rows
}

// trainAndTest are the flags that fit and score testData's own split.
const trainAndTest = " --input train.csv --test test.csv"

func newDataFolder(t *testing.T) (folder, testData) {
	data := testData{all: makeRatings(testUsers, testItems)}
	for at, r := range data.all {
		if at%5 == 0 {
			data.test = append(data.test, r)
		} else {
			data.train = append(data.train, r)
		}
	}
	someTime := data.all[0].time
	data.test = append(data.test,
		rating{user: "stranger", item: "i1", value: 5, time: someTime},
		rating{user: "u1", item: "novelty", value: 1, time: someTime},
		rating{user: "stranger", item: "novelty", value: 2, time: someTime},
	)
	f := newFolder(t)
	f.write("all.csv", ratingsCSV(data.all))
	f.write("train.csv", ratingsCSV(data.train))
	f.write("test.csv", ratingsCSV(data.test))
	return f, data
}

func groupBy(ratings []rating, id func(rating) string) map[string][]rating {
	groups := map[string][]rating{}
	for _, r := range ratings {
		groups[id(r)] = append(groups[id(r)], r)
	}
	return groups
}

func oldestFirst(ratings []rating) []rating {
	return slices.SortedFunc(slices.Values(ratings), func(a, b rating) int { return a.time - b.time })
}

// mirrored turns each rating's value around, and keeps who rated what and when.
func mirrored(ratings []rating) []rating {
	changed := slices.Clone(ratings)
	for at := range changed {
		changed[at].value = 6 - changed[at].value
	}
	return changed
}
