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

// Settings of the environment that choose cofipipe's kernels.
const (
	bestKernels  = "GODEBUG="
	avx2Kernels  = "GODEBUG=cpu.avx512f=off"
	plainKernels = "GODEBUG=cpu.avx2=off"
)

// runAll is cofipipe's whole run on the generated set. Like the peers, it fits only a rating model.
func runAll(flags ...string) command {
	return append(runBothModels("--rank-by", "rating"), flags...)
}

func runBothModels(flags ...string) command {
	return append(ours("run", "all", "--input", trainFile(), "--test", testFile(), "--format", "npy"), flags...)
}

func libmfTrain(epochs string) command {
	return command{
		filepath.Join(*libmf, "mf-train"), "--quiet", "-s", threads, "-k", "50", "-l2", *libmfLambda, "-t", epochs,
		asTriples(trainFile()), path("model"),
	}
}

func runLIBMF() sample {
	predict := command{filepath.Join(*libmf, "mf-predict"), asTriples(testFile()), path("model"), path(predictionsFile)}
	return run(libmfTrain(strconv.Itoa(*libmfEpochs)), predict).withPeerRMSE(testFile())
}

const recosystemFit = `
r <- recosystem::Reco()
r$train(recosystem::data_file(%q), opts = list(dim = 50, costp_l2 = %s, costq_l2 = %[2]s, costp_l1 = 0, costq_l1 = 0,
  niter = %d, nthread = %s, verbose = FALSE))
r$predict(recosystem::data_file(%q), recosystem::out_file(%q))`

func runRecosystem() sample {
	script := fmt.Sprintf(recosystemFit,
		asTriples(trainFile()), *libmfLambda, *libmfEpochs, threads, asTriples(testFile()), path(predictionsFile))
	return runR(script).withPeerRMSE(testFile())
}

// autoLambda is the lambda that the default run finds.
var autoLambda = sync.OnceValue(func() string {
	runInNewStore(runAll())
	return fmt.Sprint(latestRun().Params["lambda"])
})

func sgdFlags(epochs int) []string {
	return []string{"--solver", "sgd", "--lambda", autoLambda(), "--iterations", strconv.Itoa(epochs)}
}

// sgdEpochs is the fewest epochs in which sgd matches LIBMF's RMSE.
func sgdEpochs() int {
	const withoutLIBMF, most = 3, 30
	if *libmf == "" {
		return withoutLIBMF
	}
	goal := min(runLIBMF().score, runLIBMF().score, runLIBMF().score) // its runs differ
	for epochs := 1; epochs < most; epochs++ {
		if run(runAll(sgdFlags(epochs)...)).withOurRMSE(testFile()).score <= goal {
			return epochs
		}
	}
	return most
}

// tunedSGD is the flags of sgd's fastest run that matches LIBMF's RMSE.
var tunedSGD = sync.OnceValue(func() []string { return announced("sgd, tuned", sgdFlags(sgdEpochs())) })

// announced prints flags that the benchmark has found, and returns them.
func announced(purpose string, flags []string) []string {
	fmt.Printf("\n%s: `%s`\n", purpose, strings.Join(flags, " "))
	return flags
}

func benchWholeRun() {
	als := func() command { return runAll() }
	sgd := func() command { return runAll(tunedSGD()...) }
	bothModels := func() command { return runBothModels() }
	fit := func(kernels string, c func() command) func() sample {
		return func() sample { return runInNewStore(append(command{kernels}, c()...)).withOurRMSE(testFile()) }
	}
	cached := func() sample {
		run(als())
		return run(als())
	}
	contest("from file to RMSE", *rounds, []entry{
		{name: "LIBMF: mf-train, mf-predict", needs: libmf, measure: runLIBMF},
		{name: "recosystem, same settings", needs: rscript, measure: runRecosystem},
		{name: "sgd, tuned", measure: fit(bestKernels, sgd)},
		{name: "sgd on AVX2", measure: fit(avx2Kernels, sgd)},
		{name: "sgd in plain Go", measure: fit(plainKernels, sgd)},
		{name: "als, with the search for lambda", measure: fit(bestKernels, als)},
		{name: "als on AVX2", measure: fit(avx2Kernels, als)},
		{name: "als again, all cached", measure: cached},
		{name: "both models, as by default", measure: fit(bestKernels, bothModels)},
	})
}

func benchEpochs() {
	libmfEpochsAlone := func() sample {
		s := perIteration(*libmfEpochs, *libmfEpochs+20, func(epochs string) sample { return run(libmfTrain(epochs)) })
		s.seconds *= float64(*libmfEpochs)
		return s
	}
	optimize := func(threads string, flags ...string) func() sample {
		return func() sample { return runStage("optimize", append(runAll(flags...), "--threads", threads)) }
	}
	sgd := tunedSGD()
	contest("the epochs alone", *rounds, []entry{
		{name: fmt.Sprintf("LIBMF, %d epochs", *libmfEpochs), needs: libmf, measure: libmfEpochsAlone},
		{name: "sgd's optimize stage", measure: optimize(threads, sgd...)},
	})
	contest("sgd's optimize stage", *rounds, []entry{
		{name: "one thread", measure: optimize("1", sgd...)},
		{name: "two threads", measure: optimize("2", sgd...)},
	})
	contest("the default optimize stage", *rounds, []entry{
		{name: "one thread", measure: optimize("1")},
		{name: "two threads", measure: optimize("2")},
	})
}

// ourIteration measures one iteration of the optimize stage.
func ourIteration(short, long int, flags ...string) func() sample {
	return func() sample {
		return perIteration(short, long, func(iterations string) sample {
			return runStage("optimize", append(runAll(flags...), "--iterations", iterations))
		})
	}
}

func benchALSIteration() {
	cmfrec := func() sample { return runPython("cmfrec", trainFile(), threads) }
	als := []string{"--lambda", autoLambda(), "--tolerance", "0"}
	contest("one iteration of ALS, 63 features", *rounds, []entry{
		{name: "cmfrec", needs: python, measure: cmfrec},
		{name: "als", measure: ourIteration(2, 10, slices.Concat(als, []string{"--features", "63"})...)},
		{name: "als, 60 features", measure: ourIteration(2, 10, als...)},
	})
}

// asLibFM is a generated file as libFM reads it: the rating, then a feature for the user and one for the item.
func asLibFM(file string) string {
	return convert(file, filepath.Base(file)+".libfm", "", func(fields []string) string {
		item := must(strconv.Atoi(fields[1]))
		return fmt.Sprintf("%s %s:1 %d:1", fields[ratingField], fields[0], *users+item)
	})
}

func benchGibbsSweep() {
	runLibFM := func(iterations string) sample {
		return run(command{
			*libfm, "-task", "r", "-train", asLibFM(trainFile()), "-test", asLibFM(testFile()),
			"-dim", "1,1,50", "-iter", iterations,
		})
	}
	contest("one Gibbs sweep, 50 features", 1, []entry{
		{name: "libFM", needs: libfm, measure: func() sample { return perIteration(1, 3, runLibFM) }},
		{name: "gibbs", measure: ourIteration(1, 9, "--solver", "gibbs", "--features", "50")},
	})
}

func benchParsing() {
	layouts := []struct{ name, separator, header string }{
		{name: "u.data", separator: "\t"},
		{name: "ratings.dat", separator: "::"},
		{name: "ratings.csv", separator: ",", header: "userId,movieId,rating,timestamp\n"},
	}
	for _, layout := range layouts {
		file := convert(trainFile(), layout.name, layout.header, func(fields []string) string {
			return strings.Join(fields, layout.separator)
		})
		pandas := func() sample { return runPython("pandas", file, layout.separator) }
		ingest := func() sample { return runStage("ingest", ours("run", "ingest", "--input", file)) }
		contest("parsing the training rows as "+layout.name, *rounds, []entry{
			{name: "pandas read_csv", needs: python, measure: pandas},
			{name: "the ingest stage", measure: ingest},
		})
	}
}

func benchTopTen() {
	exported := path("store/npy")
	runInNewStore(runAll("--out", exported))
	numPy := func() sample { return runPython("top", exported) }
	recommend := func() sample { return run(ours("recommend", "--all", "--top", "10", "--rank-by", "rating")) }
	contest("ten items for every user", *rounds, []entry{
		{name: "NumPy: product and partial sort alone", needs: python, measure: numPy},
		{name: "recommend --all, whole process", measure: recommend},
	})
}
