// Command bench times cofipipe beside the peers that it is pointed to, and prints Markdown tables.
// Run it from the repository's root; docs/benchmarks.md has the method and the current figures.
//
// Each table is a contest (contest.go) between entries, which start programs (process.go) and may score their
// predictions and lists (score.go). generated.go has the contests on a generated set, real.go those on real ratings,
// ranking.go those of the ranking model, and wide.go those on many users with few ratings each.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
)

var (
	work   = flag.String("work", filepath.Join(os.TempDir(), "cofipipe-bench"), "folder for the data and all outputs")
	only   = flag.String("only", "", "run only the contests whose name matches this pattern")
	rows   = flag.String("rows", "", "of each contest, measure only the first entry and those that match this pattern")
	rounds = flag.Int("rounds", 5, "interleaved rounds of each contest; those with a very slow peer have one")
	data   = flag.String("data", os.Getenv("COFIPIPE_TEST_DATA"), "folder of the real data, laid out as for the tests")

	users   = flag.Int("users", 69878, "users of the generated set")
	items   = flag.Int("items", 10677, "items of the generated set")
	ratings = flag.Float64("ratings", 10e6, "about how many ratings to generate")
	seed    = flag.Uint64("seed", 1, "seed of the generated set")

	libmf       = flag.String("libmf", "", "folder with LIBMF's mf-train and mf-predict")
	libmfLambda = flag.String("libmf-lambda", "0.025", "LIBMF's lambda, tuned for the generated set")
	libmfEpochs = flag.Int("libmf-epochs", 6, "LIBMF's epochs, tuned likewise")
	libfm       = flag.String("libfm", "", "libFM's program")
	python      = flag.String("python", "", "a Python with NumPy, SciPy and pandas; for als also cmfrec, for bayes myFM")
	implicit    = flag.String("implicit", "", "folder from which that Python can import implicit")
	earlier     = flag.String("earlier", "", "a cofipipe from before the ranking model")
	rscript     = flag.String("rscript", "", "an Rscript with recosystem")
)

var benchmarks = []struct {
	name          string
	run           func()
	needsRealData bool
}{
	{name: "whole", run: benchWholeRun},
	{name: "epochs", run: benchEpochs},
	{name: "als", run: benchALSIteration},
	{name: "gibbs", run: benchGibbsSweep},
	{name: "parse", run: benchParsing},
	{name: "top", run: benchTopTen},
	{name: "commands", run: benchEveryCommand},
	{name: "rank", run: benchRankIteration},
	{name: "wide", run: benchWide},
	{name: "tenfold", run: benchTenfold},
	{name: "gowalla", run: benchGowalla, needsRealData: true},
	{name: "lists", run: benchTopTwenty, needsRealData: true},
	{name: "sweep", run: benchGrid, needsRealData: true},
	{name: "bayes", run: benchAccuracy, needsRealData: true},
	{name: "course", run: benchCourse, needsRealData: true},
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *implicit != "" && *python == "" {
		log.Fatal("-implicit needs -python")
	}
	wanted := must(regexp.Compile(*only))
	prepareWorkFolder()
	for _, benchmark := range benchmarks {
		hasItsData := !benchmark.needsRealData || *data != ""
		if wanted.MatchString(benchmark.name) && hasItsData {
			benchmark.run()
		}
	}
}

// prepareWorkFolder builds cofipipe. Each generated set has its own folder.
func prepareWorkFolder() {
	set := fmt.Sprintf("%dx%d-%.0f-%d", *users, *items, *ratings, *seed)
	*work = filepath.Join(must(filepath.Abs(*work)), set)
	check(os.MkdirAll(*work, 0o755))
	run(command{"go", "build", "-o", path("cofipipe"), "./cmd/cofipipe"})
}

// path names a file in the work folder.
func path(name string) string { return filepath.Join(*work, name) }

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
