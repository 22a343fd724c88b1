package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
)

// The wide set has many users and items with few ratings each, and UUIDs for ids.
const (
	wideRatings = 600_000
	wideUsers   = 200_000
	wideItems   = 50_000
)

// wideFile returns the wide set at some multiple of its size, and generates it unless an earlier run has.
// The users take turns, and each picks any item.
func wideFile(multiple int) string {
	file := path(fmt.Sprintf("wide-%d.csv", multiple))
	if exists(file) {
		return file
	}
	rng := rand.New(rand.NewPCG(*seed, 0))
	userCount := multiple * wideUsers
	writeFile(file, func(out *bufio.Writer) {
		out.WriteString("user,item,rating\n")
		for row := range multiple * wideRatings {
			user, userBias := wideMember(row%userCount, userBiasSpread)
			item, itemBias := wideMember(userCount+rng.IntN(multiple*wideItems), itemBiasSpread)
			fmt.Fprintf(out, "%s,%s,%g\n", user, item, halfStars(globalMean+userBias+itemBias+noise*rng.NormFloat64()))
		}
	})
	return file
}

// wideMember draws a user or an item from its number, so that none has to be kept in memory.
func wideMember(number int, biasSpread float64) (id string, bias float64) {
	rng := rand.New(rand.NewPCG(*seed, uint64(1+number)))
	digits := fmt.Sprintf("%016x%016x", rng.Uint64(), rng.Uint64())
	id = fmt.Sprintf("%s-%s-%s-%s-%s", digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:])
	return id, biasSpread * rng.NormFloat64()
}

// runWide fits a rating model and exports it as CSV. Its RMSE is the one that the run reports.
func runWide(build string, multiple int, flags ...string) func() sample {
	return func() sample {
		s := runInNewStore(append(onStore(build, "run", "all", "--input", wideFile(multiple)), flags...))
		return s.withRMSE(latestRun().Metrics.RMSE)
	}
}

func oursOnWide(multiple int) func() sample {
	return runWide(path("cofipipe"), multiple, "--rank-by", "rating")
}

func benchWide() {
	contest("the wide set", *rounds, []entry{
		{name: "the earlier build", needs: earlier, measure: runWide(*earlier, 1)},
		{name: "this build", measure: oursOnWide(1)},
	})
}

func benchTenfold() {
	contest("the wide set and ten times that", *rounds, []entry{
		{name: "the wide set", measure: oursOnWide(1)},
		{name: "ten times, this build", measure: oursOnWide(10)},
		{name: "ten times, the earlier build", needs: earlier, measure: runWide(*earlier, 10)},
	})
}
