//go:build unix

package main

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// longFit lacks only its number of iterations, and never stops before them.
const longFit = "run all --features 4 --lambda 5 --tolerance 0 --iterations "

// awaitCheckpoint waits until the second run has saved some iterations.
func (f folder) awaitCheckpoint() {
	const patience = time.Minute
	for began := time.Now(); time.Since(began) < patience; time.Sleep(100 * time.Millisecond) {
		latest := f.run("show")
		if latest.Number == 2 && latest.Fit.Iterations > 0 {
			return
		}
	}
	f.Fatal("the fit saves no checkpoint")
}

func TestAStoppedFitGoesOnFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			f.write("all.csv", ratingsCSV(makeRatings(150, 60)))
			f.must("run all --input all.csv --features 2")
			unbroken := f.clone()

			p := f.start(longFit + "1000000 --threads 1")
			f.awaitCheckpoint()
			f.expectMatch(f.must("recommend --user u1"), `\ni\d`)
			_ = p.Process.Signal(signal)
			code := exitCode(p.Wait())
			if signal == syscall.SIGINT {
				f.expectNear("the exit code after Ctrl-C", float64(code), 130, 0)
				f.expectMatch(p.stderr.String(), "cofipipe resume 2")
			}
			stopped := f.run("show")
			f.expectMatch(stopped.Status, "interrupted")

			line := fmt.Sprint(longFit, stopped.Fit.Iterations+3, " --threads 1")
			continued := f.run(line)
			if continued.Fit.ResumedFrom != stopped.Fit.Iterations {
				t.Errorf("stopped at %+v, but went on as %+v", stopped.Fit, continued.Fit)
			}
			if continued.modelHash() != unbroken.run(line).modelHash() {
				t.Error("the continued fit differs from an unbroken one")
			}
		})
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const largeFit = "run all --features 900 --init random --lambda 9 --iterations 2 --format npy"
	f := newFolder(t)
	f.write("all.csv", ratingsCSV(makeRatings(600, 20)))
	f.must("run all --input all.csv --features 2")
	unbroken := f.clone()

	full := f.command("sh", "-c", "ulimit -f 4096; exec cofipipe "+largeFit)
	f.expectNear("the exit code", float64(exitCode(full.Run())), 1, 0)
	f.expectMatch(full.stderr.String(), "room")
	f.must("check")
	f.must("recommend --user u1 --run 1")
	if f.run(largeFit).modelHash() != unbroken.run(largeFit).modelHash() {
		t.Error("the repeat differs from an unbroken run")
	}
}
