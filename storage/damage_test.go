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

	"github.com/cofipipe/cofipipe/storage/internal/boltfile"
)

var flips = flag.Int("flips", 50, "how many bit flips TestFlippedBits tries")

const pageSize = boltfile.PageSize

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
		run := putRun(s, value.Name, value)
		values[output(run, 0)] = value
	}
	putCheckpoint(s, "fit", 1, newSample(99, 10))
	ok(s.PutSweep(background, Sweep{Identity: "sweep"}))
	return specimen{file: bytesOf(s), runs: must(s.Runs(background)), values: values}
}

// refusals reads the runs and each artifact from a copy of the specimen, and counts the reads that are
// refused as damaged. A wrong answer fails the test.
func (sp specimen) refusals(t *testing.T, s *Store) int {
	refused := 0
	judge := func(got, want any, err error) {
		if errors.Is(err, ErrDamaged) {
			refused++
			return
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("wrong answer, with error %v", err)
		}
	}
	runs, err := s.Runs(background)
	judge(runs, sp.runs, err)
	for hash, want := range sp.values {
		got := new(sample)
		err := s.Load(background, hash, got)
		judge(got, want, err)
		if whole, _ := s.Whole(background, hash); whole != (err == nil) {
			t.Fatalf("Whole says %v, but Load %v", whole, err)
		}
	}
	return refused
}

func TestFlippedBits(t *testing.T) {
	sp := newSpecimen(t)
	random := rand.New(rand.NewPCG(1, 2))
	reaches := []int{16, 80, 400, pageSize} // most flips go where bbolt keeps its headers and links
	count := *flips
	if testing.Short() {
		count /= 5
	}
	for range count {
		page := random.IntN(len(sp.file) / pageSize)
		offset := random.IntN(reaches[random.IntN(len(reaches))])
		bit := random.IntN(8)
		t.Run(fmt.Sprintf("page %d byte %d bit %d", page, offset, bit), func(t *testing.T) {
			file := bytes.Clone(sp.file)
			file[page*pageSize+offset] ^= 1 << bit
			sp.checkRecovery(t, storeOf(t, file))
		})
	}
}

// checkRecovery reads, checks, salvages and writes a store that may be damaged.
func (sp specimen) checkRecovery(t *testing.T, s *Store) {
	refused := sp.refusals(t, s)
	report := must(s.Check(background))
	isDamaged := len(report.Problems) > 0
	if refused > 0 && !isDamaged {
		t.Fatal("Check missed the damage")
	}
	if isDamaged {
		sp.checkSalvage(t, s)
	}
	if report.Remedy == salvageRemedy {
		err := s.PutResult(background, Result{Key: "new"}, must(Encode(newSample(100, 5000))))
		if err != nil {
			wantKind(t, err, ErrDamaged)
		}
		if sp.refusals(t, s) > refused {
			t.Fatalf("a write did harm, with error %v", err)
		}
		return
	}
	if isDamaged {
		for _, value := range sp.values {
			putResult(s, value.Name, value)
		}
	}
	ok(s.DropCheckpoint(background, "fit"))
	must(s.Prune(background, PruneOptions{}))
	equal(t, "refused after a rerun and a prune", sp.refusals(t, s), 0)
	equal(t, "problems after a rerun and a prune", must(s.Check(background)).Problems, nil)
}

// checkSalvage merges a damaged store into a new one, which must have a sound structure and no wrong run.
func (sp specimen) checkSalvage(t *testing.T, damaged *Store) {
	saved := At(damaged.Path() + ".saved")
	must(saved.Merge(background, damaged))
	for _, run := range must(saved.Runs(background)) {
		original := sp.runs[len(sp.runs)-run.Number]
		equal(t, "salvaged run", run.Steps, original.Steps[:len(run.Steps)])
	}
	equal(t, "damage copied", must(saved.Check(background)).Remedy == salvageRemedy, false)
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
		equal(t, "refused once salvaged", sp.refusals(t, saved), 0)
	}
}

func TestSalvageFallsBackToTheCommitBeforeALostRoot(t *testing.T) {
	s := newStore(t)
	putRun(s, "a", newSample(1, 10))
	ok(s.PutSweep(t.Context(), Sweep{Identity: "the last change"}))
	file := bytesOf(s)
	ok(s.read(t.Context(), func(snap *snapshot) error {
		clear(file[snap.pages.Meta.Root*pageSize:][:pageSize])
		return nil
	}))
	saved := newStore(t)
	report := must(saved.Merge(t.Context(), storeOf(t, file)))
	equal(t, "last problem", report.Problems[len(report.Problems)-1], "the last change is lost")
	equal(t, "runs", numbers(saved), []int{1})
	equal(t, "sweeps", must(saved.Sweeps(t.Context())), nil)
}

// foreignFile is another program's bbolt file.
func foreignFile(t *testing.T, pageSize int) []byte {
	path := filepath.Join(t.TempDir(), "foreign.db")
	changeWithBolt(path, pageSize, func(tx *bolt.Tx) error {
		return must(tx.CreateBucket([]byte("runs"))).Put([]byte("1"), nil)
	})
	return must(os.ReadFile(path))
}

func TestTruncatedAndForeignFilesAreLeftAlone(t *testing.T) {
	sp := newSpecimen(t)
	cases := []struct {
		cause string
		file  []byte
	}{
		{cause: "only 0 bytes"},
		{cause: "only 5000 bytes", file: sp.file[:5000]},
		{cause: "truncated", file: sp.file[:2*pageSize]},
		{cause: "truncated", file: sp.file[:len(sp.file)/2]},
		{cause: "truncated", file: sp.file[:len(sp.file)-1]},
		{cause: "does not start as", file: bytes.Repeat([]byte("1,2,3\n"), 5000)},
		{cause: "does not start as", file: foreignFile(t, 4*pageSize)},
		{cause: "holds no cofipipe store", file: foreignFile(t, pageSize)},
	}
	for _, c := range cases {
		s := storeOf(t, c.file)
		_, readErr := s.Runs(t.Context())
		writeErr := s.PutResult(t.Context(), Result{Key: "k"})
		for _, err := range []error{readErr, writeErr} {
			wantError(t, err, c.cause)
			wantKind(t, err, ErrDamaged)
		}
		report, checkErr := s.Check(t.Context())
		if checkErr == nil {
			checkErr = errors.New(report.Problems[0])
		}
		wantError(t, checkErr, c.cause)
		equal(t, "unchanged", bytes.Equal(bytesOf(s), c.file), true)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	s := At(filepath.Join(t.TempDir(), "new.db"))
	putRun(s, "a")
	changeWithBolt(s.Path(), pageSize, func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(storeBucket)).Put([]byte(formatKey), must(seal(storeBucket, formatKey, formatVersion+1)))
	})
	_, readErr := s.Result(t.Context(), "k")
	_, checkErr := s.Check(t.Context())
	writeErr := s.PutResult(t.Context(), Result{Key: "k"})
	for _, err := range []error{readErr, checkErr, writeErr} {
		wantError(t, err, fmt.Sprint("it has format ", formatVersion+1))
		wantKind(t, err, ErrTooNew)
	}
}

// corrupt flips a bit in the stored values of a sample.
func corrupt(s *Store, value *sample) {
	file := bytesOf(s)
	values := array{value: reflect.ValueOf(value.Values)}.bytes()
	file[bytes.Index(file, values)+len(values)/2] ^= 1
	ok(os.WriteFile(s.Path(), file, 0o666))
}

func TestCheckNamesRunsAndRerunHeals(t *testing.T) {
	s := newStore(t)
	shared := newSample(1, 5000)
	putRun(s, "a", shared)
	putRun(s, "b", newSample(2, 5000))
	hash := output(putRun(s, "c", shared), 0)
	corrupt(s, shared)

	report := must(s.Check(t.Context()))
	equal(t, "affected", report.AffectedRuns, []int{1, 3})
	problem := fmt.Sprintf(`artifact %s, output "out" of stage fit, is missing or corrupt`, hash)
	equal(t, "problems", report.Problems, []string{problem})
	wantError(t, s.Load(t.Context(), hash, new(sample)), "repeat the command")
	putRun(s, "a", shared)
	equal(t, "healed", load(s, hash), shared)
}
