package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var threads = strconv.Itoa(runtime.GOMAXPROCS(0))

// triples is a file as LIBMF and recosystem read it.
func triples(file string) string {
	return relaid(file, filepath.Base(file)+".txt", "", func(f []string) string { return strings.Join(f[:3], " ") })
}

func runAll(args ...string) command {
	return ours(append([]string{"run", "all", "--input", path("train.tsv"), "--test", path("test.tsv"), "--format", "npy"}, args...)...)
}

func mfTrain(epochs string) command {
	return command{filepath.Join(*libmf, "mf-train"), "--quiet", "-s", threads, "-k", "50", "-l2", *libmfLambda, "-t", epochs,
		triples(path("train.tsv")), path("model")}
}

func wholeLIBMF() sample {
	predict := command{filepath.Join(*libmf, "mf-predict"), triples(path("test.tsv")), path("model"), path("predictions")}
	return run(mfTrain(strconv.Itoa(*libmfEpochs)), predict).scoredAsPeer(path("test.tsv"))
}

var autoLambda = sync.OnceValue(func() string {
	afresh(runAll())
	return fmt.Sprint(latestRun().Params.Lambda)
})

// tunedSGD has the lambda that auto finds, and the fewest iterations that match LIBMF's RMSE.
var tunedSGD = sync.OnceValue(func() []string {
	args := []string{"--solver", "sgd", "--lambda", autoLambda(), "--iterations", "3"}
	if *libmf != "" {
		goal := min(wholeLIBMF().rmse, wholeLIBMF().rmse, wholeLIBMF().rmse) // its runs differ
		for n := 1; n <= 30; n++ {
			if args[5] = strconv.Itoa(n); run(runAll(args...)).scoredAsOurs(path("test.tsv")).rmse <= goal {
				break
			}
		}
	}
	return args
})

const withoutAVX512, withoutAVX2 = "GODEBUG=cpu.avx512f=off", "GODEBUG=cpu.avx2=off"

func wholeRun() {
	fit := func(name, environment string, args ...string) entry {
		return entry{name, nil, func() sample {
			return afresh(append(command{environment}, runAll(args...)...)).scoredAsOurs(path("test.tsv"))
		}}
	}
	sgd := tunedSGD()
	contest("from file to RMSE", *rounds,
		entry{"LIBMF: mf-train, mf-predict", libmf, wholeLIBMF},
		entry{"recosystem, same settings", rscript, func() sample {
			return run(command{*rscript, "-e", fmt.Sprintf(`r <- recosystem::Reco(); f <- recosystem::data_file; r$train(f(%q), opts = list(dim = 50, `+
				`costp_l2 = %s, costq_l2 = %[2]s, costp_l1 = 0, costq_l1 = 0, niter = %d, nthread = %s, verbose = FALSE)); r$predict(f(%q), recosystem::out_file(%q))`,
				triples(path("train.tsv")), *libmfLambda, *libmfEpochs, threads, triples(path("test.tsv")), path("predictions"))}).scoredAsPeer(path("test.tsv"))
		}},
		fit("sgd, tuned ("+sgd[5]+" epochs)", "GODEBUG=", sgd...),
		fit("the same on AVX2", withoutAVX512, sgd...),
		fit("the same in plain Go", withoutAVX2, sgd...),
		fit("default, with the search for lambda", "GODEBUG="),
		fit("the same on AVX2", withoutAVX512),
		entry{"the same again, all cached", nil, func() sample { return run(runAll()) }})
}

// stage measures one stage of a run in a new store.
func stage(place int, c command) sample {
	s := afresh(c)
	s.seconds = latestRun().Stages[place].Seconds
	return s
}

func epochs() {
	sgd := func(threads string) func() sample {
		return func() sample {
			return stage(optimize, runAll(append(slices.Clone(tunedSGD()), "--threads", threads)...))
		}
	}
	contest("the epochs alone", *rounds,
		entry{fmt.Sprintf("LIBMF, %d epochs", *libmfEpochs), libmf, func() sample {
			s := slope(*libmfEpochs, *libmfEpochs+20, func(n string) sample { return run(mfTrain(n)) })
			s.seconds *= float64(*libmfEpochs)
			return s
		}},
		entry{"sgd's optimize stage", nil, sgd(threads)})
	contest("sgd's optimize stage", *rounds, entry{"one thread", nil, sgd("1")}, entry{"two threads", nil, sgd("2")})
	als := func(threads string) func() sample {
		return func() sample { return stage(optimize, runAll("--threads", threads)) }
	}
	contest("the default optimize stage", *rounds, entry{"one thread", nil, als("1")}, entry{"two threads", nil, als("2")})
}

func peer(args ...string) sample {
	return run(append(command{*python, "bench/peers.py"}, args...)).asPrinted()
}

func alsIteration() {
	contest("one iteration of ALS, 63 features", *rounds,
		entry{"cmfrec", python, func() sample { return peer("cmfrec", path("train.tsv"), threads) }},
		entry{"als", nil, func() sample {
			return ourIteration(2, 10, "--lambda", autoLambda(), "--features", "63", "--tolerance", "0")
		}},
		entry{"als, 60 features", nil, func() sample { return ourIteration(2, 10, "--lambda", autoLambda(), "--tolerance", "0") }})
}

func ourIteration(short, long int, args ...string) sample {
	return slope(short, long, func(n string) sample { return stage(optimize, runAll(append(args, "--iterations", n)...)) })
}

func gibbsSweep() {
	sparse := func(name string) string {
		return relaid(path(name), name+".libfm", "", func(f []string) string {
			return fmt.Sprintf("%s %s:1 %d:1", f[2], f[0], *users+must(strconv.Atoi(f[1])))
		})
	}
	contest("one Gibbs sweep, 50 features", 1,
		entry{"libFM", libfm, func() sample {
			return slope(1, 3, func(n string) sample {
				return run(command{*libfm, "-task", "r", "-train", sparse("train.tsv"), "-test", sparse("test.tsv"), "-dim", "1,1,50", "-iter", n})
			})
		}},
		entry{"gibbs", nil, func() sample { return ourIteration(1, 9, "--solver", "gibbs", "--features", "50") }})
}

func parsing() {
	for _, layout := range [][3]string{{"u.data", "\t", ""}, {"ratings.dat", "::", ""}, {"ratings.csv", ",", "userId,movieId,rating,timestamp\n"}} {
		file := relaid(path("train.tsv"), layout[0], layout[2], func(f []string) string { return strings.Join(f, layout[1]) })
		contest("parsing the training rows as "+layout[0], *rounds,
			entry{"pandas read_csv", python, func() sample { return peer("pandas", file, layout[1]) }},
			entry{"the ingest stage", nil, func() sample { return stage(ingest, ours("run", "ingest", "--input", file)) }})
	}
}

func topTen() {
	afresh(runAll("--out", path("store/npy")))
	contest("ten items for every user", *rounds,
		entry{"NumPy: product and partial sort alone", python, func() sample { return peer("top", path("store/npy")) }},
		entry{"recommend --all, whole process", nil, func() sample { return run(ours("recommend", "--all", "--top", "10")) }})
}
