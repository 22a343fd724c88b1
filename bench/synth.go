package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"sort"
)

// The generated set is shaped like a large MovieLens release: long-tailed popularity and activity, biases,
// a decaying latent spectrum, noise and half stars. It is for timing; claims of accuracy need real data.
const (
	rank        = 48
	factorScale = 0.50 // standard deviation of the first latent coordinate
	factorDecay = 0.30 // that of coordinate k falls as k to the minus this power

	globalMean     = 3.5
	userBiasSpread = 0.38
	itemBiasSpread = 0.42
	itemBiasMean   = -0.15
	popularityBias = 0.05 // popular items are rated higher, by this much for each factor of e
	noise          = 0.72

	// Popularity and activity are log-normal, with these standard deviations of their logarithms.
	popularitySpread = 1.9
	activitySpread   = 1.2
	mostPopular      = 2.4 // in standard deviations
	minPerUser       = 20

	// A user starts within some ten years of 1998, and then rates at most this many seconds apart.
	earliestStart = 9e8
	startSpan     = 3e8
	longestPause  = 5000

	testOneIn = 10
)

func trainFile() string { return generated("train.tsv") }
func testFile() string  { return generated("test.tsv") }

// generated names a file of the set, and generates the set unless an earlier run has.
func generated(name string) string {
	if !exists(path(name)) {
		generateSet()
	}
	return path(name)
}

// generateSet writes the training and test files, in the layout of u.data.
func generateSet() {
	g := generator{rng: rand.New(rand.NewPCG(*seed, 0))}
	for range *items {
		g.addItem()
	}
	writeFile(path("train.tsv"), func(train *bufio.Writer) {
		writeFile(path("test.tsv"), func(test *bufio.Writer) {
			for user := 1; user <= *users; user++ {
				g.writeUser(user, train, test)
			}
		})
	})
}

type vector [rank]float64

type item struct {
	bias      float64
	factors   vector
	lastRater int
}

type generator struct {
	rng        *rand.Rand
	items      []item
	popularity []float64 // summed over the items up to each one
	total      float64
}

func (g *generator) addItem() {
	weight := math.Exp(popularitySpread * min(g.rng.NormFloat64(), mostPopular))
	g.total += weight
	g.popularity = append(g.popularity, g.total)
	bias := itemBiasSpread*g.rng.NormFloat64() + popularityBias*math.Log(weight) + itemBiasMean
	g.items = append(g.items, item{bias: bias, factors: g.drawVector()})
}

// drawVector draws a latent vector whose later coordinates matter less.
func (g *generator) drawVector() vector {
	var v vector
	for k := range v {
		v[k] = factorScale * math.Pow(float64(k+1), -factorDecay) * g.rng.NormFloat64()
	}
	return v
}

// drawCount draws how many ratings a user gives.
func (g *generator) drawCount() int {
	meanExtra := *ratings/float64(*users) - minPerUser
	activity := math.Exp(activitySpread*g.rng.NormFloat64() - activitySpread*activitySpread/2) // its mean is 1
	return min(minPerUser+int(meanExtra*activity), len(g.items)/2)
}

// drawItem draws, by popularity, an item that the user has not yet rated.
func (g *generator) drawItem(user int) int {
	for {
		i := sort.SearchFloat64s(g.popularity, g.rng.Float64()*g.total)
		if g.items[i].lastRater != user {
			g.items[i].lastRater = user
			return i
		}
	}
}

func (g *generator) writeUser(user int, train, test io.Writer) {
	count := g.drawCount()
	bias := userBiasSpread * g.rng.NormFloat64()
	taste := g.drawVector()
	when := earliestStart + g.rng.Int64N(startSpan)
	for range count {
		i := g.drawItem(user)
		score := globalMean + bias + g.items[i].bias + noise*g.rng.NormFloat64()
		for k := range taste {
			score += taste[k] * g.items[i].factors[k]
		}
		when += g.rng.Int64N(longestPause)
		out := train
		if g.rng.IntN(testOneIn) == 0 {
			out = test
		}
		fmt.Fprintf(out, "%d\t%d\t%g\t%d\n", user, i+1, halfStars(score), when)
	}
}

func halfStars(score float64) float64 { return min(max(math.Round(2*score)/2, 0.5), 5) }
