package storage

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

// largeRun is the 180 MB that a run on ten million ratings stores; the first artifact is 90 MB.
func largeRun() (artifacts []*Artifact) {
	random := rand.New(rand.NewPCG(1, 1))
	table := func(seed int) *sample {
		s := newSample(seed, 9_000_000)
		for i := range s.Values {
			s.Values[i] = float32(1+random.IntN(10)) / 2
		}
		return s
	}
	first := table(1)
	first.Inner = &sample{Values: newSample(2, 4_500_000).Values}
	for _, value := range []*sample{first, table(3), {Values: newSample(4, 4_500_000).Values}} {
		artifacts = append(artifacts, must(Encode(value)))
	}
	return artifacts
}

func BenchmarkLargeRun(b *testing.B) {
	artifacts := largeRun()
	s := At(filepath.Join(b.TempDir(), "bench.db"))
	put := func() {
		for _, a := range artifacts {
			ok(s.PutResult(background, Result{Key: Key(a.Hash)}, a))
		}
	}
	put()
	b.Run("Put", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			ok(os.Remove(s.Path()))
			b.StartTimer()
			put()
		}
		b.ReportMetric(float64(sizeOf(s))/1e6, "file-MB")
	})
	b.Run("Whole", func(b *testing.B) {
		for b.Loop() {
			for _, a := range artifacts {
				must(s.Whole(background, a.Hash))
			}
		}
	})
	b.Run("Load90MB", func(b *testing.B) {
		for b.Loop() {
			load(s, artifacts[0].Hash)
		}
	})
}

// BenchmarkSweep is 500 operations: 125 cells that each look, store 300 kB and read it back.
func BenchmarkSweep(b *testing.B) {
	values := make([]*sample, 125)
	for i := range values {
		values[i] = newSample(i, 50_000)
	}
	for b.Loop() {
		s := At(filepath.Join(b.TempDir(), "bench.db"))
		var cells sync.WaitGroup
		for share := range slices.Chunk(values, 25) {
			cells.Go(func() {
				for _, value := range share {
					must(s.Result(background, KeyOf(value.Name)))
					load(s, putResult(s, value.Name, value).Outputs["out"])
					ok(s.DropCheckpoint(background, KeyOf(value.Name)))
				}
			})
		}
		cells.Wait()
		b.ReportMetric(float64(sizeOf(s))/1e6, "file-MB")
	}
}

func Benchmark500Runs(b *testing.B) {
	s := At(filepath.Join(b.TempDir(), "bench.db"))
	result := Result{Manifest: string(make([]byte, 250)), Outputs: map[string]Hash{"out": hashOf(nil)}}
	steps := slices.Repeat([]Step{{Result: result}}, 7)
	for i := range 500 {
		ok(s.StartRun(background, &Run{Identity: KeyOf(fmt.Sprint(i)), Steps: steps}))
	}
	for b.Loop() {
		must(s.Runs(background))
	}
}
