package storage

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

var background = context.Background()

type sample struct {
	Name   string
	Index  []int32   `msgpack:"-" array:"Index"`
	Values []float32 `msgpack:"-" array:"Values"`
	Inner  *sample
	Parts  []part
}

type part struct {
	Times []uint32  `msgpack:"-" array:"Times"`
	Sums  []float64 `msgpack:"-" array:"Sums"`
	Raw   []byte    `msgpack:"-" array:"Raw"`
}

// newSample has n small indexes and n values that do not narrow.
func newSample(seed, n int) *sample {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	s := &sample{Name: fmt.Sprint("sample ", seed), Index: make([]int32, n), Values: make([]float32, n)}
	for i := range n {
		s.Index[i] = random.Int32N(60000)
		s.Values[i] = random.Float32()
	}
	return s
}

// must and ok fail by panicking, so that they fit in an expression and work in any goroutine.
func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func wantKind(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got error %v, want %v", err, kind)
	}
}

func filesIn(folder string) (names []string) {
	for _, file := range must(os.ReadDir(folder)) {
		names = append(names, file.Name())
	}
	return names
}

func sizeOf(s *Store) int64 { return must(os.Stat(s.Path())).Size() }

func bytesOf(s *Store) []byte { return must(os.ReadFile(s.Path())) }

// storeOf makes a store of these bytes.
func storeOf(t *testing.T, file []byte) *Store {
	path := filepath.Join(t.TempDir(), "copy.db")
	ok(os.WriteFile(path, file, 0o666))
	return At(path)
}

// changeWithBolt changes a file behind this package's back.
func changeWithBolt(path string, pageSize int, change func(*bolt.Tx) error) {
	db := must(bolt.Open(path, 0o666, &bolt.Options{PageSize: pageSize}))
	ok(db.Update(change))
	ok(db.Close())
}

// newStore must end the test whole, by our check and by bbolt's, with no other file beside it.
func newStore(t *testing.T) *Store {
	s := At(filepath.Join(t.TempDir(), "test.db"))
	t.Cleanup(func() {
		equal(t, "problems", must(s.Check(background)).Problems, nil)
		equal(t, "files", filesIn(filepath.Dir(s.Path())), []string{"test.db"})
		db := must(bolt.Open(s.Path(), 0, &bolt.Options{ReadOnly: true}))
		defer db.Close()
		ok(db.View(func(tx *bolt.Tx) error { return <-tx.Check() }))
	})
	return s
}

// putResult stores value as the output of the computation called name.
func putResult(s *Store, name string, value *sample) Result {
	artifact := must(Encode(value))
	result := Result{Stage: "fit", Key: KeyOf(name), Manifest: name, Outputs: map[string]Hash{"out": artifact.Hash}}
	ok(s.PutResult(background, result, artifact))
	return result
}

// putRun stores a finished run with a step for each value.
func putRun(s *Store, name string, values ...*sample) *Run {
	release := must(s.Hold(background))
	defer release()
	run := &Run{Identity: KeyOf(name), Status: StatusRunning, Settings: map[string]string{"name": name}}
	ok(s.StartRun(background, run))
	for _, value := range values {
		run.Steps = append(run.Steps, Step{Result: putResult(s, value.Name, value)})
	}
	run.Status = StatusDone
	ok(s.UpdateRun(background, run))
	return run
}

// output is the artifact of one of putRun's steps.
func output(run *Run, step int) Hash { return run.Steps[step].Outputs["out"] }

func putCheckpoint(s *Store, key Key, iteration int, state *sample) {
	ok(s.PutCheckpoint(background, key, iteration, must(Encode(state))))
}

func load(s *Store, hash Hash) *sample {
	value := new(sample)
	ok(s.Load(background, hash, value))
	return value
}

func loadCheckpoint(s *Store, key Key) *sample {
	return load(s, must(s.Checkpoint(background, key)).State)
}

func tagsByRun(s *Store) map[int][]string {
	tags := map[int][]string{}
	for _, run := range must(s.Runs(background)) {
		if len(run.Tags) > 0 {
			tags[run.Number] = run.Tags
		}
	}
	return tags
}

// numbers lists the runs, the most recent first.
func numbers(s *Store) (list []int) {
	for _, run := range must(s.Runs(background)) {
		list = append(list, run.Number)
	}
	return list
}

func choose(numbers ...int) PruneOptions {
	return PruneOptions{Choose: func([]Run) ([]int, error) { return numbers, nil }}
}
