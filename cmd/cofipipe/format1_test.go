package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cofipipe/cofipipe/storage"
)

// oldFixture, with ".db.gz", is a store that the first release wrote. With ".txtar" it says how, and holds
// the input files and that release's answers.
var oldFixture = filepath.Join(repository, "testdata", "format-1-mixed")

const (
	oldFinishedSweep   = "sweep --lambda 1,4 --features 2,3 --folds 2"
	oldUnfinishedSweep = "sweep --lambda 1.5,3,6 --features 2 --folds 2 --tolerance 0 --iterations 100"

	// otherCPU is how far an RMSE may move when the rest of a fit runs on other kernels.
	otherCPU = 2e-3
)

type oldAnswers struct {
	Finished map[string]struct { // by tag
		RMSE        float64
		Predictions []float64
		Recommended []string
		Similar     []string
	}
	Unfinished map[string]struct { // by tag, once resumed
		Run         int
		ResumedFrom int `json:"resumed_from"`
		RMSE        float64
	}
	FinishedSweep   oldSweep `json:"finished_sweep"`
	UnfinishedSweep oldSweep `json:"unfinished_sweep"`
}

// oldSweep is the outcome of giving a stored sweep's command again.
type oldSweep struct {
	Fitted int
	Cells  []float64 // their RMSE
}

// oldProject is a folder with the old store. The input files are in its subfolder "moved".
func oldProject(t *testing.T) (folder, oldAnswers) {
	f := newFolder(t)
	packed, err := gzip.NewReader(strings.NewReader(readFile(t, oldFixture+".db.gz")))
	if err != nil {
		t.Fatal(err)
	}
	store, err := io.ReadAll(packed)
	if err != nil {
		t.Fatal(err)
	}
	f.write("cofipipe.db", string(store))
	for _, file := range txtar.Parse([]byte(readFile(t, oldFixture+".txtar"))).Files {
		f.write(filepath.Join("moved", file.Name), string(file.Data))
	}
	var answers oldAnswers
	if err := json.Unmarshal([]byte(f.read("moved/answers.json")), &answers); err != nil {
		t.Fatal(err)
	}
	return f, answers
}

func TestFormat1OpensWholeAndAnswersAsItDid(t *testing.T) {
	t.Parallel()
	f, old := oldProject(t)
	before := f.read("cofipipe.db")
	f.expectMatch(f.must("check"), `Format 1.*9 runs, 2 sweeps`)
	for tag, want := range old.Finished {
		f.expectNear(tag+"'s RMSE", f.run("show "+tag).Metrics.RMSE, want.RMSE, rounding)
		var predictions []float64
		for _, p := range ask[[]prediction](f, "predict --pairs moved/pairs.csv --run "+tag) {
			predictions = append(predictions, p.Prediction)
		}
		f.expectAllNear(tag+"'s predictions", predictions, want.Predictions, rounding)
		expectOldList(f, "recommend --user 7 --top 3 --run "+tag, want.Recommended)
		expectOldList(f, "similar 2 --top 3 --run "+tag, want.Similar)
	}
	stored := ask[comparison](f, "compare").Sweep
	f.expectAllNear("the sweep's RMSE", rmseOfCells(stored), old.FinishedSweep.Cells, rounding)
	f.must("report")
	if f.read("cofipipe.db") != before {
		t.Error("reading changed the store")
	}
}

func expectOldList(f folder, line string, want []string) {
	var items []string
	for _, p := range ask[[]pick](f, line) {
		items = append(items, p.Item)
	}
	if !slices.Equal(items, want) {
		f.Errorf("%s gives items %v, want %v", line, items, want)
	}
}

func rmseOfCells(sweep sweepResult) []float64 {
	var all []float64
	for _, c := range sweep.Cells {
		all = append(all, c.RMSE)
	}
	return all
}

func TestFormat1RunsGoOnWithoutTheirFiles(t *testing.T) {
	t.Parallel()
	f, old := oldProject(t)
	f.must("prune") // it must spare what they need
	for tag, want := range old.Unfinished {
		before := f.run("show " + tag)
		after := f.run("resume " + tag)
		if after.Status != "done" || after.Number != want.Run {
			t.Errorf("resuming %s leaves run %d %s, want run %d done", tag, after.Number, after.Status, want.Run)
		}
		if !expectStoredStagesReused(f, before, after) {
			continue
		}
		if after.Fit.ResumedFrom != want.ResumedFrom {
			t.Errorf("%s went on from iteration %d, want %d", tag, after.Fit.ResumedFrom, want.ResumedFrom)
		}
		f.expectNear(tag+"'s RMSE", after.Metrics.RMSE, want.RMSE, otherCPU)
	}
	for tag := range old.Finished {
		expectStoredStagesReused(f, f.run("show "+tag), f.run("run export --from "+tag+" --out "+tag))
	}
	f.expectMatch(f.must("check"), `Format [^1]`)
}

func TestFormat1RunIsFoundByItsCommand(t *testing.T) {
	t.Parallel()
	f, _ := oldProject(t)
	before := f.run("show lbfgs")
	after := f.run("run all --input moved/ratings.csv --test moved/held.csv --my-ratings moved/mine.csv " +
		"--solver lbfgs --features 3 --lambda 2")
	expectStoredStagesReused(f, before, after)
}

// laterVersion finds, in a manifest, a stage whose version has been raised since format 1, when all were 1.
var laterVersion = regexp.MustCompile(`(?m)version = "([^1]|\d\d+)"$`)

// expectStoredStagesReused checks that a run has not computed again the stages that it had before, up to
// the first whose version has been raised. It tells whether the rating model is still that of format 1.
func expectStoredStagesReused(f folder, before, after run) (sameModel bool) {
	records, err := storage.At(f.path("cofipipe.db")).Runs(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	record := records[slices.IndexFunc(records, func(r storage.Run) bool { return r.Number == after.Number })]
	for _, step := range record.Steps {
		if laterVersion.MatchString(step.Manifest) {
			f.Logf("run %d: stage %s has a later version", after.Number, step.Stage)
			return sameModel
		}
		sameModel = sameModel || step.Stage == "optimize"
		if before.artifacts()[step.Stage] != "" && !step.Cached {
			f.Errorf("run %d computed its stored stage %s again", after.Number, step.Stage)
		}
	}
	return sameModel
}

func TestFormat1SweepsFitOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]string{"files gone": "", "files moved": " --input moved/ratings.csv"} {
		t.Run(name, func(t *testing.T) {
			f, old := oldProject(t)
			expectOldSweep(f, oldUnfinishedSweep+input, old.UnfinishedSweep)
			expectOldSweep(f, oldFinishedSweep+input, old.FinishedSweep)
		})
	}
}

func expectOldSweep(f folder, line string, want oldSweep) {
	got := ask[sweepResult](f, line)
	if got.Best.Status != "done" || len(got.Cells) != len(want.Cells) {
		f.Fatalf("%s: %d cells, and its best run is %s", line, len(got.Cells), got.Best.Status)
	}
	if laterVersion.MatchString(latestCellManifest(f)) {
		f.Logf("%s: a stage of its cells has a later version", line)
		return
	}
	if got.Fitted != want.Fitted {
		f.Errorf("%s made %d fits, want %d", line, got.Fitted, want.Fitted)
	}
	f.expectAllNear("the sweep's RMSE", rmseOfCells(got), want.Cells, otherCPU)
}

func latestCellManifest(f folder) string {
	store := storage.At(f.path("cofipipe.db"))
	sweeps, err := store.Sweeps(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	result, err := store.Result(f.Context(), sweeps[0].Cells[0])
	if err != nil || result == nil {
		f.Fatalf("the sweep's first cell is not stored: %v", err)
	}
	return result.Manifest
}
