package storage

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	bolt "go.etcd.io/bbolt"
)

var flips = flag.Int("flips", 50, "how many bit flips TestFlippedBits tries")

// specimen is a store with branch pages, free pages, and pieces both in line and on pages of their own.
type specimen struct {
	file   []byte
	runs   []Run
	values map[Hash]*sample
}

func newSpecimen(t *testing.T) specimen {
	s := newStore(t)
	values := map[Hash]*sample{}
	for i := range 24 {
		value := newSample(i, 10+i%4*i*20)
		values[putRun(s, value.Name, value).Steps[0].Outputs["out"]] = value
	}
	ok(s.PutCheckpoint(background, "fit", 1, must(Encode(newSample(99, 10)))))
	ok(s.PutSweep(background, Sweep{Identity: "sweep"}))
	return specimen{must(os.ReadFile(s.Path())), must(s.Runs(background)), values}
}

func storeOf(t *testing.T, file []byte) *Store {
	path := filepath.Join(t.TempDir(), "damaged.db")
	ok(os.WriteFile(path, file, 0o666))
	return At(path)
}

// read fails the test on a wrong answer, and counts the runs and artifacts that are refused as damaged.
func (sp specimen) read(t *testing.T, s *Store) (refused int) {
	count := func(err error, right bool) {
		if errors.Is(err, ErrDamaged) {
			refused++
		} else if err != nil || !right {
			t.Fatalf("wrong answer, with error %v", err)
		}
	}
	runs, err := s.Runs(background)
	count(err, reflect.DeepEqual(runs, sp.runs))
	for hash, want := range sp.values {
		got := new(sample)
		err := s.Load(background, hash, got)
		count(err, reflect.DeepEqual(got, want))
		if whole, _ := s.Whole(background, hash); whole != (err == nil) {
			t.Fatalf("Whole says %v, but Load %v", whole, err)
		}
	}
	return refused
}

func TestFlippedBits(t *testing.T) {
	sp := newSpecimen(t)
	random := rand.New(rand.NewPCG(1, 2))
	outcomes := map[string]int{}
	for range *flips {
		// Most flips go where bbolt keeps its headers and links.
		reach := []int{16, 80, 400, pageSize}[random.IntN(4)]
		at, bit := random.IntN(len(sp.file)/pageSize)*pageSize+random.IntN(reach), random.IntN(8)
		t.Run(fmt.Sprintf("page %d byte %d bit %d", at/pageSize, at%pageSize, bit), func(t *testing.T) {
			file := bytes.Clone(sp.file)
			file[at] ^= 1 << bit
			outcomes[sp.survive(t, storeOf(t, file))]++
		})
	}
	t.Log(outcomes)
}

// survive reads, checks, salvages and writes a store that may be damaged, and says how bad it was.
func (sp specimen) survive(t *testing.T, s *Store) (outcome string) {
	refused := sp.read(t, s)
	report := must(s.Check(background))
	if refused > 0 && len(report.Problems) == 0 {
		t.Fatal("Check missed the damage")
	}
	outcome = "harmless"
	if len(report.Problems) > 0 {
		saved := At(s.Path() + ".saved")
		must(saved.Merge(background, s))
		runs := must(saved.Runs(background))
		for _, run := range runs {
			equal(t, "salvaged run", run.Steps, sp.runs[len(sp.runs)-run.Number].Steps[:len(run.Steps)])
		}
		left := must(saved.Check(background))
		equal(t, "damage copied", left.Remedy == salvageRemedy, false)
		lost := len(sp.runs) - len(runs) + len(left.AffectedRuns)
		outcome = "salvaged, " + []string{"no run", "one run", "more runs"}[min(lost, 2)] + " hurt"
	}

	if report.Remedy == salvageRemedy {
		err := s.PutResult(background, Result{Key: "new"}, must(Encode(newSample(100, 5000))))
		if err != nil && !errors.Is(err, ErrDamaged) || sp.read(t, s) > refused {
			t.Fatalf("a write did harm, with error %v", err)
		}
		return outcome
	}
	for _, value := range sp.values {
		if len(report.Problems) > 0 {
			putResult(s, value.Name, value)
		}
	}
	ok(s.DropCheckpoint(background, "fit"))
	must(s.Prune(background, PruneOptions{}))
	equal(t, "refused after a rerun and a prune", sp.read(t, s), 0)
	equal(t, "problems after a rerun and a prune", must(s.Check(background)).Problems, nil)
	return outcome
}

func TestDamagedMetaPageIsReported(t *testing.T) {
	sp := newSpecimen(t)
	for page := range 2 {
		file := bytes.Clone(sp.file)
		clear(file[page*pageSize:][:pageSize])
		s := storeOf(t, file)
		_, err := s.Runs(t.Context())
		wantError(t, err, "meta pages")
		saved := newStore(t)
		equal(t, "problems", len(must(saved.Merge(t.Context(), s)).Problems), 1)
		equal(t, "refused once salvaged", sp.read(t, saved), 0)
	}
}

func TestTruncatedAndForeignFilesAreLeftAlone(t *testing.T) {
	sp := newSpecimen(t)
	foreign := func(pageSize int) []byte {
		path := filepath.Join(t.TempDir(), "foreign.db")
		db := must(bolt.Open(path, 0o666, &bolt.Options{PageSize: pageSize}))
		ok(db.Update(func(tx *bolt.Tx) error { return must(tx.CreateBucket([]byte("runs"))).Put([]byte("1"), nil) }))
		ok(db.Close())
		return must(os.ReadFile(path))
	}
	for _, c := range []struct {
		cause string
		file  []byte
	}{
		{"only 0 bytes", nil},
		{"only 5000 bytes", sp.file[:5000]},
		{"truncated", sp.file[:2*pageSize]},
		{"truncated", sp.file[:len(sp.file)/2]},
		{"truncated", sp.file[:len(sp.file)-1]},
		{"does not start as", bytes.Repeat([]byte("1,2,3\n"), 5000)},
		{"does not start as", foreign(4 * pageSize)},
		{"holds no cofipipe store", foreign(pageSize)},
	} {
		s := storeOf(t, c.file)
		_, read := s.Runs(t.Context())
		for _, err := range []error{read, s.PutResult(t.Context(), Result{Key: "k"})} {
			wantError(t, err, c.cause)
			equal(t, "is ErrDamaged", errors.Is(err, ErrDamaged), true)
		}
		if report, err := s.Check(t.Context()); err == nil {
			wantError(t, errors.New(report.Problems[0]), c.cause)
		} else {
			wantError(t, err, c.cause)
		}
		equal(t, "unchanged", bytes.Equal(must(os.ReadFile(s.Path())), c.file), true)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	s := At(filepath.Join(t.TempDir(), "new.db"))
	putRun(s, "a")
	db := must(bolt.Open(s.Path(), 0, nil))
	ok(db.Update(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(storeBucket)).Put([]byte(formatKey), must(seal(storeBucket, formatKey, 3)))
	}))
	ok(db.Close())
	_, read := s.Result(t.Context(), "k")
	_, check := s.Check(t.Context())
	for _, err := range []error{read, check, s.PutResult(t.Context(), Result{Key: "k"})} {
		wantError(t, err, "it has format 3")
		equal(t, "is ErrTooNew", errors.Is(err, ErrTooNew), true)
	}
}

func TestCheckNamesRunsAndRerunHeals(t *testing.T) {
	s := newStore(t)
	shared := newSample(1, 5000)
	putRun(s, "a", shared)
	putRun(s, "b", newSample(2, 5000))
	hash := putRun(s, "c", shared).Steps[0].Outputs["out"]
	file := must(os.ReadFile(s.Path()))
	file[bytes.Index(file, array{value: reflect.ValueOf(shared.Values)}.bytes())+100] ^= 1
	ok(os.WriteFile(s.Path(), file, 0o666))

	equal(t, "affected", must(s.Check(t.Context())).AffectedRuns, []int{1, 3})
	wantError(t, s.Load(t.Context(), hash, new(sample)), "repeat the command")
	putRun(s, "a", shared)
	equal(t, "healed", load(s, hash), shared)
}
