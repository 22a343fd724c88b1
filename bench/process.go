package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// command is a program and its arguments, after any NAME=value settings of its environment.
type command []string

// outputFile holds the standard output of the last command that ran.
const outputFile = "output"

// run runs commands in turn, and measures them together.
func run(commands ...command) sample {
	var total sample
	for _, c := range commands {
		s := c.measure()
		total.seconds += s.seconds
		total.peakMB = max(total.peakMB, s.peakMB)
	}
	return total
}

func (c command) measure() sample {
	program := slices.IndexFunc(c, func(word string) bool { return !strings.Contains(word, "=") })
	output := must(os.Create(path(outputFile)))
	defer output.Close()
	var stderr bytes.Buffer
	process := exec.Command(c[program], c[program+1:]...)
	process.Env = append(os.Environ(), c[:program]...)
	process.Stdout = output
	process.Stderr = &stderr
	began := time.Now()
	if err := process.Run(); err != nil {
		log.Fatalf("%v: %v\n%s", c, err, &stderr)
	}
	return sample{seconds: time.Since(began).Seconds(), peakMB: peakMB(process.ProcessState)}
}

func storePath() string { return path("store/cofipipe.db") }

// ours is a cofipipe command on the benchmark's store.
func ours(args ...string) command { return onStore(path("cofipipe"), args...) }

func onStore(build string, args ...string) command {
	return append(command{"COFIPIPE_DB=" + storePath(), build, "--quiet"}, args...)
}

func emptyStore() {
	check(os.RemoveAll(path("store")))
	check(os.Mkdir(path("store"), 0o755))
}

// runInNewStore runs a command with nothing cached.
func runInNewStore(c command) sample {
	emptyStore()
	return run(c)
}

type runJSON struct {
	Params  map[string]any
	Metrics struct{ RMSE, NDCG float64 }
	Stages  []struct {
		Name    string
		Seconds float64
	}
}

func latestRun() runJSON {
	run(ours("show", "--json"))
	var latest runJSON
	check(json.Unmarshal(must(os.ReadFile(path(outputFile))), &latest))
	return latest
}

// runStage runs a command in a new store, and takes the seconds of one of its stages.
func runStage(name string, c command) sample {
	s := runInNewStore(c)
	for _, stage := range latestRun().Stages {
		if stage.Name == name {
			s.seconds = stage.Seconds
			return s
		}
	}
	log.Fatalf("%v has no stage %s", c, name)
	return s
}

// runPython runs a peer from peers.py, and takes the seconds that it printed last, which leave out its start-up.
func runPython(args ...string) sample { return runPythonWith(nil, args...) }

func runPythonWith(environment command, args ...string) sample {
	s := run(slices.Concat(environment, command{*python, "bench/peers.py"}, args))
	printed := readColumn(path(outputFile), "\n", 0)
	s.seconds = printed[len(printed)-1]
	return s
}

// runR runs a peer that is a script of R.
func runR(script string) sample {
	check(os.WriteFile(path("peer.R"), []byte(script), 0o644))
	return run(command{*rscript, path("peer.R")})
}
