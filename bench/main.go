// Command bench times cofipipe beside the peers that it is pointed to, and prints Markdown tables.
// Run it from the repository's root; docs/benchmarks.md has the method and the current figures.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
)

var (
	work    = flag.String("work", filepath.Join(os.TempDir(), "cofipipe-bench"), "folder for the generated data and all outputs")
	only    = flag.String("only", "", "run only the contests whose name matches this pattern")
	rounds  = flag.Int("rounds", 5, "interleaved rounds of each contest; those with a very slow peer have one")
	users   = flag.Int("users", 69878, "users of the generated set")
	items   = flag.Int("items", 10677, "items of the generated set")
	ratings = flag.Float64("ratings", 10e6, "about how many ratings to generate")
	seed    = flag.Uint64("seed", 1, "seed of the generated set")
	data    = flag.String("data", os.Getenv("COFIPIPE_TEST_DATA"), "folder of the real data, laid out as for the tests")

	libmf       = flag.String("libmf", "", "folder with LIBMF's mf-train and mf-predict")
	libmfLambda = flag.String("libmf-lambda", "0.025", "LIBMF's lambda, tuned for the generated set")
	libmfEpochs = flag.Int("libmf-epochs", 6, "LIBMF's epochs, tuned likewise")
	libfm       = flag.String("libfm", "", "libFM's program")
	python      = flag.String("python", "", "a Python with NumPy, SciPy, pandas, cmfrec and myFM")
	rscript     = flag.String("rscript", "", "an Rscript with recosystem")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	*work = filepath.Join(must(filepath.Abs(*work)), fmt.Sprintf("%dx%d-%.0f-%d", *users, *items, *ratings, *seed))
	check(os.MkdirAll(*work, 0o755))
	run(command{"go", "build", "-o", path("cofipipe"), "./cmd/cofipipe"})
	if _, err := os.Stat(path("generated")); err != nil {
		check(synthesize(*work, *users, *items, *ratings, rand.New(rand.NewPCG(*seed, 0))))
		check(os.WriteFile(path("generated"), nil, 0o644))
	}
	wanted := must(regexp.Compile(*only))
	for _, c := range []struct {
		name string
		hold func()
	}{
		{"whole", wholeRun}, {"epochs", epochs}, {"als", alsIteration}, {"gibbs", gibbsSweep}, {"parse", parsing}, {"top", topTen},
		{"commands", everyCommand}, {"sweep", grid}, {"bayes", bayesian}, {"course", course},
	} {
		if wanted.MatchString(c.name) {
			c.hold()
		}
	}
}

func path(name string) string { return filepath.Join(*work, name) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
