package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func realFile(name string) string { return filepath.Join(*data, name) }

const recosystemTune = `
for (l in c(0.02, 0.05, 0.1, 0.15, 0.2)) {
  recosystem::Reco()$tune(recosystem::data_file(%q), opts = list(dim = c(10, 20, 50, 100), costp_l2 = l, costq_l2 = l,
    costp_l1 = 0, costq_l1 = 0, lrate = 0.1, nfold = 5, nthread = %s, progress = FALSE))
}`

func benchGrid() {
	file := realFile("ml-100k/u.data")
	tune := func() sample { return runR(fmt.Sprintf(recosystemTune, asTriples(file), threads)) }
	sweep := ours("sweep", "--input", file, "--lambda", "5,7,10,14,20", "--features", "10,20,50,100", "--folds", "5",
		"--rank-by", "rating")
	contest("5 lambdas × 4 feature counts × 5 folds on MovieLens 100K", *rounds, []entry{
		{name: "recosystem's tune", needs: rscript, measure: tune},
		{name: "sweep, in a new store", measure: func() sample { return runInNewStore(sweep) }},
		{name: "the same again", measure: func() sample { return run(sweep) }},
	})
	fmt.Printf("\nThe store then takes %.0f MB.\n", float64(must(os.Stat(storePath())).Size())/1e6)
}

// split is a pair of files.
type split struct{ train, test string }

// splits are measured together: by their mean time and RMSE, and their highest peak.
type splits []split

func (all splits) mean(measure func(split) sample) func() sample {
	return func() sample {
		var mean sample
		for _, files := range all {
			s := measure(files)
			mean.seconds += s.seconds / float64(len(all))
			mean = mean.withRMSE(mean.score + s.score/float64(len(all)))
			mean.peakMB = max(mean.peakMB, s.peakMB)
		}
		return mean
	}
}

// ours fits only a rating model, as the peer does.
func (all splits) ours(flags string) entry {
	fit := func(files split) sample {
		c := ours("run", "all", "--input", files.train, "--test", files.test, "--rank-by", "rating")
		return runInNewStore(append(c, strings.Fields(flags)...)).withOurRMSE(files.test)
	}
	return entry{name: "`" + strings.TrimSpace("run all "+flags) + "`", measure: all.mean(fit)}
}

func (all splits) myFM(rank, samples string) entry {
	fit := func(files split) sample {
		return runPython("myfm", files.train, files.test, rank, samples, path(predictionsFile)).withPeerRMSE(files.test)
	}
	name := fmt.Sprintf("myFM with who rated what, rank %s, %s samples", rank, samples)
	return entry{name: name, needs: python, measure: all.mean(fit)}
}

func benchAccuracy() {
	var ml100k splits
	for n := 1; n <= 5; n++ {
		stem := realFile(fmt.Sprint("ml-100k/u", n))
		ml100k = append(ml100k, split{train: stem + ".base", test: stem + ".test"})
	}
	contest("MovieLens 100K, mean of u1 to u5", 1, []entry{
		ml100k.myFM("10", "200"),
		ml100k.ours("--solver gibbs"),
		ml100k.ours("--solver gibbs --use-time"),
		ml100k.ours(""),
		ml100k.ours("--solver sgd"),
		ml100k.ours("--solver lbfgs"),
		ml100k.ours("--preset ex8"),
	})
	ml1m := splits{{train: realFile("ml-1m/train.tsv"), test: realFile("ml-1m/test.tsv")}}
	contest("MovieLens 1M, a random tenth held out", 1, []entry{
		ml1m.myFM("32", "60"),
		ml1m.ours("--solver gibbs"),
		ml1m.ours("--solver gibbs --iterations 15"),
		ml1m.ours(""),
		ml1m.ours("--solver sgd"),
		ml1m.ours("--solver lbfgs"),
	})
}

func benchCourse() {
	movies := realFile("ex8/ex8_movies.mat")
	mine := realFile("ex8/my_ratings.csv")
	sciPy := func(start string) func() sample {
		return func() sample { return runPython("course", movies, mine, start) }
	}
	preset := ours("run", "all", "--preset", "ex8", "--input", movies, "--my-ratings", mine, "--test-fraction", "0")
	contest("exercise 8", 1, []entry{
		{name: "the notebook's method: dense NumPy, SciPy's TNC", needs: python, measure: sciPy("notebook")},
		{name: "the same from a correct SVD start", needs: python, measure: sciPy("svd")},
		{name: "--preset ex8, whole process", measure: func() sample { return runInNewStore(preset) }},
	})
}
