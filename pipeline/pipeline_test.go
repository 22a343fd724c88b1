package pipeline_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/storage"
)

type number struct{ Value int }

const (
	seed   pipeline.Artifact[number] = "seed"
	scaled pipeline.Artifact[number] = "scaled"
)

type sowSettings struct {
	Start int `name:"start" default:"3" range:"0 99"`
}

type scaleSettings struct {
	Factor int `name:"factor" default:"2" range:"0 99"`
	Bonus  int `name:"bonus" default:"0" neutral:"0" range:"0 99"`
}

// toy is a pipeline of two stages: a number, and then a multiple of it.
type toy struct {
	*testing.T
	store        *storage.Store
	scaleVersion int
	scaleReads   []pipeline.Named
	failure      error
	drift        int // is added to the first number, as another CPU might
	ran          []string
}

func newToy(t *testing.T) *toy {
	store := storage.At(filepath.Join(t.TempDir(), "test.db"))
	return &toy{T: t, store: store, scaleVersion: 1, scaleReads: []pipeline.Named{seed}}
}

func (t *toy) sow(s sowSettings) pipeline.Stage {
	do := func(_ context.Context, w *pipeline.Work) (any, error) {
		t.ran = append(t.ran, "sow")
		seed.Write(w, &number{Value: s.Start%10 + t.drift})
		return nil, nil
	}
	return pipeline.Stage{Version: 1, Do: do}
}

func (t *toy) scale(s scaleSettings) pipeline.Stage {
	do := func(_ context.Context, w *pipeline.Work) (any, error) {
		t.ran = append(t.ran, "scale")
		n := seed.Read(w)
		if err := errors.Join(w.Err(), t.failure); err != nil {
			return nil, err
		}
		scaled.Write(w, &number{Value: n.Value*s.Factor + s.Bonus})
		return nil, nil
	}
	return pipeline.Stage{Version: t.scaleVersion, Reads: t.scaleReads, Costly: true, Do: do}
}

func (t *toy) job(given settings.Values) pipeline.Job {
	p := pipeline.Pipeline{pipeline.Define("sow", t.sow), pipeline.Define("scale", t.scale)}
	return pipeline.Job{Pipeline: p, Store: t.store, Config: pipeline.Config{Values: p.Schema().Resolve(given)}}
}

// run runs a job, and checks its result and which stages it computed.
func (t *toy) run(job pipeline.Job, want int, computed ...string) *pipeline.State {
	t.Helper()
	t.ran = nil
	state, err := job.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got, err := scaled.Get(t.Context(), state.Chain)
	if err != nil || got.Value != want || !slices.Equal(t.ran, computed) {
		t.Fatalf("got %v, %v by computing %v; want %d by computing %v", got, err, t.ran, want, computed)
	}
	return state
}

func TestOnlyWhatChangedIsComputed(test *testing.T) {
	t := newToy(test)
	first := t.run(t.job(nil), 6, "sow", "scale")
	if again := t.run(t.job(nil), 6); again.Record.Number != first.Record.Number {
		t.Error("the same settings made another run")
	}
	job := t.job(settings.Values{"factor": "5"})
	job.Parent = &first.Record
	if reason := t.run(job, 15, "scale").Reasons["scale"]; reason != "factor 2 → 5" {
		t.Errorf("the reason is %q", reason)
	}
	t.run(t.job(settings.Values{"start": "4"}), 8, "sow", "scale")
	t.run(t.job(settings.Values{"start": "13"}), 6, "sow") // the same bytes, so nothing follows
}

func TestANeutralValueStaysOutOfTheKey(test *testing.T) {
	t := newToy(test)
	if manifest := t.run(t.job(nil), 6, "sow", "scale").Record.Steps[1].Manifest; strings.Contains(manifest, "bonus") {
		t.Errorf("the manifest is\n%s", manifest)
	}
	t.run(t.job(settings.Values{"bonus": "1"}), 7, "scale")
}

func TestANewVersionRecomputesAllButKeptSteps(test *testing.T) {
	t := newToy(test)
	old := t.run(t.job(nil), 6, "sow", "scale")
	t.scaleVersion++
	for _, c := range []struct {
		given    settings.Values
		want     int
		computed []string
	}{{want: 6}, {given: settings.Values{"factor": "5"}, want: 15, computed: []string{"scale"}}} {
		continued := t.job(c.given)
		continued.Kept = old.Record.Steps
		t.run(continued, c.want, c.computed...)
	}
	t.run(t.job(nil), 6, "scale")
}

func TestAStageCannotReadWhatItDoesNotDeclare(test *testing.T) {
	t := newToy(test)
	t.scaleReads = nil
	if _, err := t.job(nil).Run(t.Context()); err == nil || !strings.Contains(err.Error(), "does not declare") {
		t.Errorf("the run gives %v", err)
	}
}

func TestATagInUseMovesOnlyToARunThatIsDone(test *testing.T) {
	t := newToy(test)
	tagged := func() int {
		runs, _ := t.store.Runs(t.Context())
		return runs[slices.IndexFunc(runs, func(r storage.Run) bool { return slices.Contains(r.Tags, "prod") })].Number
	}
	first := t.job(nil)
	first.Tag = "prod"
	t.run(first, 6, "sow", "scale")

	second := t.job(settings.Values{"factor": "5"})
	second.Tag = "prod"
	t.failure = errors.New("broken")
	if state, _ := second.Run(t.Context()); state.Record.Status != storage.StatusFailed || tagged() != 1 {
		t.Errorf("run 2 is %s, and run %d has the tag", state.Record.Status, tagged())
	}
	t.failure = nil
	second.Tag = "" // as when it is resumed
	t.run(second, 15, "scale")
	if tagged() != 2 {
		t.Error("the tag has not moved")
	}
}
