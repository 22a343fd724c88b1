package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/storage"
)

// These tests are of what a job makes of the store's earlier contents.

func (t *toy) record(job pipeline.Job) storage.Run {
	t.Helper()
	state, err := job.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return state.Record
}

func TestAPartialRunKeepsItsNumberOnlyWhileItsStepsStand(test *testing.T) {
	for name, c := range map[string]struct {
		given settings.Values
		want  int
	}{
		"a later setting":    {given: settings.Values{"factor": "5"}, want: 1},
		"an earlier setting": {given: settings.Values{"start": "4"}, want: 2},
	} {
		t := newToy(test)
		first := t.job(nil)
		first.Target = "sow"
		next := t.job(c.given)
		next.Parent = new(t.record(first))
		next.Continues = true
		if got := t.record(next).Number; got != c.want {
			t.Errorf("with %s changed, it is run %d", name, got)
		}
	}
}

func TestLaterStepsStayOnlyWhileAnEarlierOneGivesTheSame(test *testing.T) {
	t := newToy(test)
	t.record(t.job(nil))
	again := t.job(nil)
	again.Target = "sow"
	again.Force = true
	if run := t.record(again); len(run.Steps) != 2 || run.Status != storage.StatusDone {
		t.Errorf("after the same output, the run is %s with %d steps", run.Status, len(run.Steps))
	}
	t.drift = 1
	if run := t.record(again); len(run.Steps) != 1 || run.Status != storage.StatusPartial {
		t.Errorf("after another output, the run is %s with %d steps", run.Status, len(run.Steps))
	}
}

func TestADamagedResultIsComputedAgain(test *testing.T) {
	t := newToy(test)
	t.record(t.job(nil))
	file, err := os.ReadFile(t.store.Path())
	if err != nil {
		t.Fatal(err)
	}
	const six, seven = "Value\x06", "Value\x07" // as msgpack has the scaled number
	if err := os.WriteFile(t.store.Path(), bytes.ReplaceAll(file, []byte(six), []byte(seven)), 0o644); err != nil {
		t.Fatal(err)
	}
	t.run(t.job(nil), 6, "scale")
}

type countSettings struct {
	Steps int `name:"steps" default:"5" range:"0 99"`
}

func TestACheckpointServesOnlyABudgetThatReachesIt(test *testing.T) {
	t := newToy(test)
	var began int
	count := func(s countSettings) pipeline.Stage {
		do := func(_ context.Context, w *pipeline.Work) (any, error) {
			saved := &number{}
			_, err := w.Resume(s.Steps, saved)
			began = saved.Value
			return nil, errors.Join(err, w.Checkpoint(s.Steps, &number{Value: s.Steps}), context.Canceled)
		}
		return pipeline.Stage{Version: 1, Budget: "steps", Do: do}
	}
	p := pipeline.Pipeline{pipeline.Define("count", count)}
	for _, c := range []struct {
		steps string
		want  int
	}{{steps: "5", want: 0}, {steps: "8", want: 5}, {steps: "3", want: 0}} {
		config := pipeline.Config{Values: settings.Values{"steps": c.steps}}
		_, err := pipeline.Job{Pipeline: p, Store: t.store, Config: config}.Run(t.Context())
		if !errors.Is(err, context.Canceled) || began != c.want {
			t.Errorf("a budget of %s began at %d, with %v", c.steps, began, err)
		}
	}
}

func TestTheRecordNamesAFinishedFitWhileTheNextOneRuns(test *testing.T) {
	const patience = 20 * time.Second
	t := newToy(test)
	watch := func(struct{}) pipeline.Stage {
		do := func(ctx context.Context, _ *pipeline.Work) (any, error) {
			for began := time.Now(); time.Since(began) < patience; time.Sleep(time.Millisecond) {
				runs, err := t.store.Runs(ctx)
				if err != nil || len(runs[0].Steps) == 2 {
					return nil, err
				}
			}
			return nil, errors.New("the record never names the second step")
		}
		return pipeline.Stage{Version: 1, Costly: true, Do: do}
	}
	job := t.job(nil)
	job.Pipeline = append(job.Pipeline, pipeline.Define("watch", watch))
	t.record(job)
}
