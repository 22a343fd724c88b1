package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func realFile(name string) string { return filepath.Join(*data, name) }

func grid() {
	if *data == "" {
		return
	}
	file := realFile("ml-100k/u.data")
	sweep := ours("sweep", "--input", file, "--lambda", "5,7,10,14,20", "--features", "10,20,50,100", "--folds", "5")
	contest("5 lambdas × 4 feature counts × 5 folds on MovieLens 100K", *rounds,
		entry{"recosystem's tune", rscript, func() sample {
			return run(command{*rscript, "-e", fmt.Sprintf(`for (l in c(0.02, 0.05, 0.1, 0.15, 0.2)) recosystem::Reco()$tune(recosystem::data_file(%q), `+
				`opts = list(dim = c(10, 20, 50, 100), costp_l2 = l, costq_l2 = l, costp_l1 = 0, costq_l1 = 0, lrate = 0.1, nfold = 5, nthread = %s, progress = FALSE))`,
				triples(file), threads)})
		}},
		entry{"sweep, in a new store", nil, func() sample { return afresh(sweep) }},
		entry{"the same again", nil, func() sample { return run(sweep) }})
	fmt.Printf("\nThe store then takes %.0f MB.\n", float64(must(os.Stat(path("store/cofipipe.db"))).Size())/1e6)
}

func bayesian() {
	if *data == "" {
		return
	}
	var folds [][2]string
	for n := 1; n <= 5; n++ {
		folds = append(folds, [2]string{realFile(fmt.Sprintf("ml-100k/u%d.base", n)), realFile(fmt.Sprintf("ml-100k/u%d.test", n))})
	}
	mean := func(measure func(train, test string) sample) func() sample {
		return func() (all sample) {
			for _, fold := range folds {
				s, n := measure(fold[0], fold[1]), float64(len(folds))
				all = sample{all.seconds + s.seconds/n, max(all.peakMB, s.peakMB), all.rmse + s.rmse/n}
			}
			return all
		}
	}
	fit := func(flags string) entry {
		return entry{"`" + strings.TrimSpace("run all "+flags) + "`", nil, mean(func(train, test string) sample {
			return afresh(ours(append([]string{"run", "all", "--input", train, "--test", test}, strings.Fields(flags)...)...)).scoredAsOurs(test)
		})}
	}
	myFM := func(rank, samples string) entry {
		return entry{"myFM with who rated what, rank " + rank + ", " + samples + " samples", python, mean(func(train, test string) sample {
			return peer("myfm", train, test, rank, samples, path("predictions")).scoredAsPeer(test)
		})}
	}
	contest("MovieLens 100K, mean of u1 to u5", 1, myFM("10", "200"), fit("--solver gibbs"), fit("--solver gibbs --use-time"), fit(""),
		fit("--solver sgd"), fit("--solver lbfgs"), fit("--preset ex8"))
	folds = [][2]string{{realFile("ml-1m/train.tsv"), realFile("ml-1m/test.tsv")}}
	contest("MovieLens 1M, a random tenth held out", 1, myFM("32", "60"), fit("--solver gibbs"), fit("--solver gibbs --iterations 15"), fit(""),
		fit("--solver sgd"), fit("--solver lbfgs"))
}

func course() {
	if *data == "" {
		return
	}
	movies, mine := realFile("ex8/ex8_movies.mat"), realFile("ex8/my_ratings.csv")
	contest("exercise 8", 1,
		entry{"the notebook's method: dense NumPy, SciPy's TNC", python, func() sample { return peer("course", movies, mine, "notebook") }},
		entry{"the same from a correct SVD start", python, func() sample { return peer("course", movies, mine, "svd") }},
		entry{"--preset ex8, whole process", nil, func() sample {
			return afresh(ours("run", "all", "--preset", "ex8", "--input", movies, "--my-ratings", mine, "--test-fraction", "0"))
		}})
}

// everyCommand times a sequence of commands, on MovieLens 100K if it is there and on the generated set.
func everyCommand() {
	check(os.WriteFile(path("mine.csv"), []byte("1,5\n50,4\n100,2\n200,3\n"), 0o644))
	sequence := []string{"run all --input INPUT", "run all", "run evaluate --lambda 20", "run export --format mat", "resume",
		"sweep --lambda 10,20 --features 10,20", "runs", "show", "compare", "report --out WORK/store/report.html",
		"recommend --user 5", "recommend --user 5 --explain", "recommend --my-ratings WORK/mine.csv", "recommend --all", "similar 50",
		"predict --user 5 --item 50", "predict --pairs PAIRS", "check", "merge WORK/store/cofipipe.db --db WORK/store/copy.db", "prune 2"}
	inputs := [][2]string{{path("train.tsv"), path("test.tsv")}}
	if *data != "" {
		inputs = append(inputs, [2]string{realFile("ml-100k/u.data"), realFile("ml-100k/u1.test")})
	}
	seconds := map[[3]int]float64{}
	for round := range *rounds {
		for i, input := range inputs {
			afresh()
			for c, line := range sequence {
				args := strings.Fields(line)
				for a := range args {
					args[a] = strings.NewReplacer("INPUT", input[0], "PAIRS", input[1], "WORK", *work).Replace(args[a])
				}
				seconds[[3]int{c, i, round}] = run(ours(args...)).seconds
			}
		}
	}
	fmt.Print("\n| milliseconds, whole process | generated set | MovieLens 100K |\n| --- | --- | --- |\n")
	for c, line := range sequence {
		fmt.Printf("| `%s` |", strings.NewReplacer("WORK/store/", "", "WORK/", "").Replace(line))
		for i := range inputs {
			fmt.Printf(" %.0f |", 1000*median(*rounds, func(round int) float64 { return seconds[[3]int{c, i, round}] }))
		}
		fmt.Println()
	}
}
