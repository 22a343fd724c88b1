package testkit

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/cofipipe/cofipipe/stages/ratings"
)

// World describes generated ratings that need not be like stars. Each rating is a user's offset, an item's,
// and a product of their vectors whose variance is 1, plus noise. The rest of the fields change that.
type World struct {
	Users, Items, Count, Rank int
	Noise                     float64
	Seed                      uint64

	Skew      float64 // the spread of the logarithms of the users' and items' counts
	LongTails bool    // the noise has Student's distribution with 3 degrees of freedom
	Prices    float64 // the spread of the logarithm of a price, by which all of an item's ratings are multiplied
	Drift     float64 // radians by which the users' tastes turn over the whole period
	Groups    int     // more groups, which share no user and no item, each with a mean of its own
	Scale     float64 // the logarithm, to base 10, of a factor on all ratings
}

// AnyWorld draws a world, in which each oddity may or may not appear.
func AnyWorld(seed uint64) World {
	rng := rand.New(rand.NewPCG(seed, 1))
	sometimes := func(values ...float64) float64 {
		if rng.IntN(4) > 0 {
			return 0
		}
		return values[rng.IntN(len(values))]
	}
	w := World{
		Users:     200 + rng.IntN(600),
		Items:     100 + rng.IntN(400),
		Rank:      []int{1, 2, 3, 5, 8, 20}[rng.IntN(6)],
		Noise:     []float64{0, 0.1, 0.3, 0.6, 1, 3}[rng.IntN(6)],
		Seed:      seed,
		Skew:      []float64{0, 0.5, 1}[rng.IntN(3)],
		LongTails: sometimes(1) > 0,
		Prices:    sometimes(0.5, 1.2),
		Drift:     sometimes(1, 2, 4),
		Groups:    int(sometimes(1, 3)),
		Scale:     sometimes(-3, 2, 4),
	}
	w.Count = (w.Users + w.Items) * []int{6, 12, 20, 35}[rng.IntN(4)]
	return w
}

// member is a user or an item.
type member struct {
	vector, turned []float64 // at the start, and after a quarter turn
	offset, price  float64
}

// members also returns a function that draws one of them from a group.
func (w World) members(rng *rand.Rand, count int) (all []member, draw func(group int) int) {
	vector := func() (v []float64) {
		for range w.Rank {
			v = append(v, rng.NormFloat64()/math.Pow(float64(w.Rank), 0.25))
		}
		return v
	}
	const typicalTickets = 8
	tickets := make([][]int, w.Groups+1)
	for j := range count {
		all = append(all, member{
			vector: vector(),
			turned: vector(),
			offset: 0.4 * rng.NormFloat64(),
			price:  math.Exp(w.Prices * rng.NormFloat64()),
		})
		for range 1 + int(typicalTickets*math.Exp(w.Skew*rng.NormFloat64())) {
			tickets[j%len(tickets)] = append(tickets[j%len(tickets)], j)
		}
	}
	return all, func(group int) int { return tickets[group][rng.IntN(len(tickets[group]))] }
}

// Ratings draws Count ratings. A pair that comes up again is left out.
func (w World) Ratings() (all []ratings.Rating) {
	const firstSecond, period, mean, groupGap = 1e9, 1e8, 5, 2
	rng := rand.New(rand.NewPCG(w.Seed, 0))
	users, drawUser := w.members(rng, w.Users)
	items, drawItem := w.members(rng, w.Items)
	seen := map[[2]int]bool{}
	for range w.Count {
		group := rng.IntN(w.Groups + 1)
		u, i := drawUser(group), drawItem(group)
		if seen[[2]int{u, i}] {
			continue
		}
		seen[[2]int{u, i}] = true
		when := rng.Float64()
		sin, cos := math.Sincos(w.Drift * when)
		value := mean + groupGap*float64(group) + users[u].offset + items[i].offset + w.noise(rng)
		for f, x := range items[i].vector {
			value += (cos*users[u].vector[f] + sin*users[u].turned[f]) * x
		}
		all = append(all, ratings.Rating{
			User:    strconv.Itoa(u + 1),
			Item:    strconv.Itoa(i + 1),
			Value:   float32(value * items[i].price * math.Pow(10, w.Scale)),
			Seconds: uint32(firstSecond + period*when),
		})
	}
	return all
}

func (w World) noise(rng *rand.Rand) float64 {
	noise := w.Noise * rng.NormFloat64()
	if w.LongTails {
		noise /= math.Hypot(rng.NormFloat64(), math.Hypot(rng.NormFloat64(), rng.NormFloat64()))
	}
	return noise
}
