package main

import (
	"fmt"
	"strconv"
	"sync"
)

func gowalla() split {
	return split{train: realFile("implicit/gowalla/train.tsv.gz"), test: realFile("implicit/gowalla/test.tsv.gz")}
}

// implicitModelFile holds implicit's tuned model of Gowalla.
const implicitModelFile = "implicit.npz"

// runImplicit runs a part of implicit, and scores the lists that it writes.
// implicit has threads of its own, so it is fastest with one for BLAS.
func runImplicit(part string, files split, argument string) sample {
	environment := command{"PYTHONPATH=" + *implicit, "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1", "OMP_PROC_BIND=true"}
	s := runPythonWith(environment, "implicit-"+part, files.train, threads, path(predictionsFile), argument)
	return s.withNDCG(ndcg(path(predictionsFile), files.test))
}

func fitImplicit() sample { return runImplicit("whole", gowalla(), path(implicitModelFile)) }

// fitRanking is a run that does not see the test rows, since recommend would leave those out of its lists.
func fitRanking(files split, flags ...string) command {
	return append(ours("run", "rank", "--input", files.train, "--test-fraction", "0"), flags...)
}

// recommendAll measures and scores the latest run's lists.
func recommendAll(files split) sample {
	s := run(ours("recommend", "--all", "--top", strconv.Itoa(listLength)))
	return s.withNDCG(ndcg(path(outputFile), files.test))
}

// evaluateGowalla goes from the files to the NDCG of all users.
func evaluateGowalla(flags ...string) sample {
	c := ours("run", "evaluate", "--input", gowalla().train, "--test", gowalla().test,
		"--top", strconv.Itoa(listLength), "--ranked-users", "0")
	s := runInNewStore(append(c, flags...))
	return s.withNDCG(latestRun().Metrics.NDCG)
}

// gowallaSettings are the flags for what auto finds on Gowalla at 128 features.
var gowallaSettings = sync.OnceValue(func() []string {
	evaluateGowalla("--rank-features", "128")
	found := latestRun().Params
	var flags []string
	for _, name := range []string{"rank-lambda", "rank-confidence", "rank-iterations"} {
		flags = append(flags, "--"+name, fmt.Sprint(found[name]))
	}
	return announced("Found on Gowalla at 128 features", flags)
})

func gowallaFlags(features string) []string {
	return append([]string{"--rank-features", features}, gowallaSettings()...)
}

func benchGowalla() {
	contest("Gowalla, from file to the NDCG of all users", *rounds, []entry{
		{name: "implicit, tuned, 256 factors", needs: implicit, measure: fitImplicit},
		{name: "128 features, settings given", measure: func() sample { return evaluateGowalla(gowallaFlags("128")...) }},
		{name: "no flags, with the search", measure: func() sample { return evaluateGowalla() }},
	})
}

func benchTopTwenty() {
	runInNewStore(fitRanking(gowalla(), gowallaFlags("256")...))
	peer := func() sample {
		if !exists(path(implicitModelFile)) {
			fitImplicit()
		}
		return runImplicit("lists", gowalla(), path(implicitModelFile))
	}
	contest("twenty items for each of Gowalla's users, 256 features", *rounds, []entry{
		{name: "implicit's recommend alone", needs: implicit, measure: peer},
		{name: "recommend --all, whole process", measure: func() sample { return recommendAll(gowalla()) }},
	})
}

// benchRankIteration tunes neither side, so its scores show only that both fits work.
func benchRankIteration() {
	const short, long = 2, 8
	files := split{train: trainFile(), test: testFile()}
	peer := func() sample { return runImplicit("iteration", files, strconv.Itoa(long)) }
	fit := func(iterations string) sample {
		return runStage("rank", fitRanking(files, "--lambda", "10", "--iterations", "0", // the rating model is not timed
			"--rank-features", "64", "--rank-lambda", "100", "--rank-confidence", "5", "--rank-iterations", iterations))
	}
	iteration := func() sample { return perIteration(short, long, fit).withNDCG(recommendAll(files).score) }
	contest("one iteration of the ranking model, 64 features", *rounds, []entry{
		{name: "implicit", needs: implicit, measure: peer},
		{name: "rank", measure: iteration},
	})
}
