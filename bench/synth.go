package main

import (
	"bufio"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sort"
	"strconv"
)

const (
	rank       = 48
	globalMean = 3.5
	noise      = 0.72
	minPerUser = 20
)

// synthesize writes train.tsv and test.tsv (90/10), in the layout of u.data, shaped like a large
// MovieLens release: long-tailed popularity and activity, biases, a decaying latent spectrum, noise
// and half stars. It is for timing; claims of accuracy need real data.
func synthesize(dir string, users, items int, ratings float64, rng *rand.Rand) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var files [2]*os.File
	var writers [2]*bufio.Writer
	for i, name := range []string{"train.tsv", "test.tsv"} {
		f, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		files[i], writers[i] = f, bufio.NewWriterSize(f, 1<<20)
	}

	popularity := make([]float64, items) // cumulative
	itemBias := make([]float64, items)
	itemFactors := make([][rank]float64, items)
	total := 0.0
	for i := range items {
		weight := math.Exp(1.9 * min(rng.NormFloat64(), 2.4))
		total += weight
		popularity[i] = total
		itemBias[i] = 0.42*rng.NormFloat64() + 0.05*math.Log(weight) - 0.15
		itemFactors[i] = factors(rng)
	}

	lastRater := make([]int, items)
	extra := ratings/float64(users) - minPerUser
	var line []byte
	for user := 1; user <= users; user++ {
		count := min(minPerUser+int(extra*math.Exp(1.2*rng.NormFloat64()-0.72)), items/2)
		bias, taste := 0.38*rng.NormFloat64(), factors(rng)
		when := 9e8 + rng.Int64N(3e8)
		for count > 0 {
			item := sort.SearchFloat64s(popularity, rng.Float64()*total)
			if lastRater[item] == user {
				continue
			}
			lastRater[item] = user
			count--
			score := globalMean + bias + itemBias[item] + noise*rng.NormFloat64()
			for k, t := range taste {
				score += t * itemFactors[item][k]
			}
			when += rng.Int64N(5000)
			line = strconv.AppendInt(line[:0], int64(user), 10)
			line = strconv.AppendInt(append(line, '\t'), int64(item+1), 10)
			line = strconv.AppendFloat(append(line, '\t'), min(max(math.Round(2*score)/2, 0.5), 5), 'f', -1, 64)
			line = append(strconv.AppendInt(append(line, '\t'), when, 10), '\n')
			side := 0
			if rng.IntN(10) == 0 {
				side = 1
			}
			writers[side].Write(line) // a failure surfaces at Flush
		}
	}
	for i := range files {
		if err := writers[i].Flush(); err != nil {
			return err
		}
		if err := files[i].Close(); err != nil {
			return err
		}
	}
	return nil
}

// factors draws one latent vector whose later coordinates matter less.
func factors(rng *rand.Rand) (v [rank]float64) {
	for k := range v {
		v[k] = 0.50 * math.Pow(float64(k+1), -0.30) * rng.NormFloat64()
	}
	return v
}
