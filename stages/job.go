package stages

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/storage"
)

// job is a request on its way through the stages.
type job struct {
	Request
	store  *storage.Store // nil for a fit in memory
	runs   []*Run
	parent *Run // the run that it continues, or else the latest

	given, inherited, values pipeline.Values
	settings                 *settings
	files                    *files

	chain    *pipeline.Chain
	record   storage.Run
	same     *Run // the stored run that this one repeats
	recorded bool
	reasons  []string
}

// Run brings the stages of a run up to date, reusing every stored result that fits. If ctx ends
// during a fit, it saves a checkpoint. A run that was stored comes back even with an error.
func (p *Project) Run(ctx context.Context, request Request) (*Run, error) {
	if !request.DryRun {
		release, err := p.Store.Hold(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	j, err := newJob(ctx, p.Store, request)
	if err != nil {
		return nil, err
	}
	defer j.files.close()
	return j.run(ctx)
}

// Resume takes a run as far as it was asked to go or, if it got there, to the end.
func (p *Project) Resume(ctx context.Context, name string, progress func(Event)) (*Run, error) {
	r, err := p.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	request := Request{From: strconv.Itoa(r.Number), Progress: progress, resuming: true}
	if r.Status != storage.StatusPartial && r.Status != storage.StatusDone {
		request.Stage = r.record.Target
	}
	return p.Run(ctx, request)
}

func (j *job) stages() []pipeline.Stage {
	return []pipeline.Stage{j.ingest(), j.split(), j.normalize(), j.init(), j.optimize(), j.evaluate(), j.export()}
}

func (j *job) report(e Event) {
	if j.Progress != nil {
		j.Progress(e)
	}
}

func (j *job) run(ctx context.Context) (*Run, error) {
	j.begin()
	stages := j.stages()[:1+slices.Index(Names, j.record.Target)]
	err := j.advanceAll(ctx, stages)
	switch {
	case j.DryRun && (err == nil || errors.Is(err, errUnforeseeable)):
		return j.planned(stages), nil
	case err != nil && !j.recorded:
		return nil, err
	case err != nil && j.record.Status != storage.StatusDone:
		j.record.Status, j.record.Problem = storage.StatusFailed, err.Error()
		if ctx.Err() != nil {
			j.record.Status, j.record.Problem = storage.StatusInterrupted, ""
		}
		_ = j.store.UpdateRun(context.WithoutCancel(ctx), &j.record) // without this it shows as interrupted
	}
	return j.describe(), err
}

// advanceAll stores nothing while a later stage could still refuse a file, and records the run
// once the fit is all that stands ahead.
func (j *job) advanceAll(ctx context.Context, stages []pipeline.Stage) error {
	saved := func() error { return nil }
	for at, s := range stages {
		err := j.advance(ctx, s)
		switch {
		case err != nil:
			return cmp.Or(saved(), err)
		case j.DryRun:
		case at >= slices.Index(Names, "init") || at == len(stages)-1:
			if err = saved(); err == nil {
				err = j.save(ctx, stages[at+1:])
			}
		case s.Name == "split" && j.settings.Features > 0: // init will read no file
			saved = j.chain.SaveMeanwhile(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// errUnforeseeable ends a dry run at the first costly stage, on whose output all later keys depend.
var errUnforeseeable = errors.New("the stage must run")

func (j *job) advance(ctx context.Context, s pipeline.Stage) error {
	plan, err := j.chain.Plan(ctx, s, j.Force && cmp.Or(j.Stage, s.Name) == s.Name)
	if err != nil {
		return err
	}
	j.reasons = append(j.reasons, plan.Reason)
	if plan.Reason != "" {
		if j.DryRun && slices.Index(Names, s.Name) >= slices.Index(Names, "optimize") {
			return errUnforeseeable
		}
		j.report(Event{Kind: Started, Stage: s.Name, Reason: plan.Reason})
	}
	if err = j.chain.Follow(ctx, plan); err == nil {
		err = j.checkFit()
	}
	if err != nil {
		return err
	}
	if s.Name == "split" {
		j.chain.Release(allRatings, allTimes, fileTest, fileTestTimes)
	}
	j.record.Steps = j.chain.Steps
	j.report(Event{Kind: Finished, Stage: s.Name, Reason: plan.Reason, Run: j.describe()})
	return nil
}
