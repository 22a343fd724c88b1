package stages_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/sweep"
	"github.com/cofipipe/cofipipe/storage"
)

// A stored result is reused for as long as its stage's version stands. So if one of these figures
// moves, raise the version of the stage that moved it, and then write down both anew.
func TestStagesKeepTheirOutputsOrRaiseTheirVersions(t *testing.T) {
	versions := map[string]int{}
	for _, s := range stages.Pipeline.Stages(pipeline.Config{Values: stages.Schema.Resolve(nil)}) {
		versions[s.Name] = s.Version
	}
	want := map[string]int{"ingest": 3, "split": 1, "normalize": 1, "init": 1, "optimize": 2, "rank": 1, "evaluate": 2, "export": 2}
	if !maps.Equal(versions, want) {
		t.Errorf("the figures are those of other versions than %v", versions)
	}
	for solver, want := range map[string]struct{ objective, rmse float64 }{
		"als":   {objective: 662.569, rmse: 0.58325},
		"lbfgs": {objective: 662.473, rmse: 0.58305},
		"sgd":   {objective: 662.500, rmse: 0.58299},
		"gibbs": {objective: 339.264, rmse: 0.57931},
	} {
		near := func(what string, got, want float64) { testkit.Near(t, solver+": "+what, got, want, 3e-4*want) }
		r := score(t, small.Ratings(), stages.Settings{"solver": solver, "features": 6, "iterations": 8})
		near("the baseline's RMSE", r.Metrics.BaselineRMSE, 0.86937)
		near("the largest singular value", r.Start.SingularValues[0], 15.9625)
		near("the objective", r.Fit.Objective, want.objective)
		near("the RMSE", r.Metrics.RMSE, want.rmse)
	}

	_, r, err := stages.Fit(t.Context(), small.Ratings(), stages.Settings{
		"test-fraction": 0.2, "rank-features": 6, "rank-lambda": 5, "rank-confidence": 2,
	})
	if err != nil {
		t.Fatal(err)
	}
	testkit.Near(t, "the ranking model's objective", r.Rank.Objective, 2277.98, 0.5)
	r = run(t, newProject(t), stages.Settings{"dataset": "sample"})
	chosen := [3]float64{float64(r.Rank.Features), r.Rank.Lambda, r.Rank.Confidence}
	for j, want := range [3]float64{32, 16.6, 1.21} {
		testkit.Near(t, "a ranking setting chosen for the sample", chosen[j], want, 0.02*want)
	}
	testkit.Near(t, "the sample's NDCG", r.Metrics.NDCG, 0.4568, 0.003)
}

// The golden file holds the identities and manifests that store format 1 has for some requests. A new
// setting must leave them as they are, or an upgrade would refit all that users have stored: give it a
// neutral value. A new version of a stage is a decision of its own, so versions are left out here.
func TestKeysAreThoseOfFormat1(t *testing.T) {
	golden := testkit.Must(txtar.ParseFile("../testdata/format-1-manifests.txtar"))
	t.Chdir(copyOfFilms(t))
	for _, file := range golden.Files {
		command, flags, _ := strings.Cut(file.Name, " ")
		settings := stages.Settings{"rank-by": "rating", "new-items": "attributes", "damping": 3} // their neutral values
		for flag := range strings.FieldsSeq(flags) {
			name, value, _ := strings.Cut(flag, "=")
			settings[name] = value
		}
		p := newProject(t)
		if command == "sweep" {
			testkit.Must(sweep.Run(t.Context(), p, sweep.Request{Settings: settings}))
		} else {
			run(t, p, settings)
		}
		if got := withoutLaterReads(describeKeys(t, p.Store)); got != string(file.Data) {
			t.Errorf("%s has the keys\n%s\nwant\n%s", file.Name, got, file.Data)
		}
	}
}

func copyOfFilms(t *testing.T) string {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(filepath.Join("..", "testdata", "films"))); err != nil {
		t.Fatal(err)
	}
	return folder
}

// unsteady matches the versions of stages, and the hashes of artifacts whose last bits depend on the CPU.
var unsteady = regexp.MustCompile(`(?m)^(version|\w+ version|reads (offsets|start|model)) = .*$`)

// withoutLaterReads leaves out the new items, which evaluate and export now read too, and which fit nothing.
// It also leaves out the rule of the split from gibbs, whose later version validates by it.
func withoutLaterReads(keys string) string {
	manifests := strings.Split(keys, "\n\n")
	for j, manifest := range manifests {
		if strings.Contains(manifest, `solver = "gibbs"`) {
			manifests[j] = regexp.MustCompile(`split = .*\n`).ReplaceAllString(manifest, "")
		}
		if strings.Contains(manifest, `stage = "evaluate"`) {
			manifests[j] = regexp.MustCompile(`reads (titles|unrated features) = .*\n`).ReplaceAllString(manifest, "")
		}
	}
	return regexp.MustCompile(`reads new items = .*\n`).ReplaceAllString(strings.Join(manifests, "\n\n"), "")
}

// describeKeys lists the identity and manifests of a store's latest run, and the manifests of any sweep's cells.
func describeKeys(t *testing.T, store *storage.Store) string {
	record := testkit.Must(store.Runs(t.Context()))[0]
	text := fmt.Sprintln("identity", record.Identity)
	for _, step := range record.Steps {
		text += "\n" + step.Manifest
	}
	for _, stored := range testkit.Must(store.Sweeps(t.Context())) {
		for _, key := range stored.Cells {
			text += "\n" + testkit.Must(store.Result(t.Context(), key)).Manifest
		}
	}
	return unsteady.ReplaceAllString(text, "$1 = …")
}

func TestEveryDefaultAndNeutralValueIsValid(t *testing.T) {
	for _, s := range stages.Schema {
		values := strings.Fields(s.Neutral)
		for _, option := range s.Defaults {
			values = append(values, option[strings.Index(option, "=")+1:])
		}
		for _, value := range values {
			if _, err := s.Parse(value); err != nil {
				t.Error(err)
			}
		}
	}
}
