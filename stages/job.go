package stages

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/ratings"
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

// begin starts the chain, and the record that will be stored once the input has proved good.
func (j *job) begin() {
	j.record = storage.Run{Identity: j.identity(), Settings: j.values, Status: storage.StatusRunning, Target: cmp.Or(j.Stage, "export")}
	if j.Tag != "" {
		j.record.Tags = []string{j.Tag}
	}
	var earlier []storage.Step
	if at := slices.IndexFunc(j.runs, func(r *Run) bool { return r.Identity() == j.record.Identity }); at >= 0 {
		j.same = j.runs[at]
		j.record.Number, earlier = j.same.Number, j.same.record.Steps
		j.values[folderNote] = j.same.record.Settings[folderNote]
	} else if j.extendsParent() {
		j.record.Number = j.parent.Number
	}
	if j.parent != nil {
		earlier = slices.Concat(earlier, j.parent.record.Steps)
	}
	j.chain = pipeline.NewChain(j.store, earlier)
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

// checkFit refuses settings that the data, as far as they are known, cannot serve.
func (j *job) checkFit() error {
	const mostFloats = 4e9
	data := pipeline.Facts[Ingested](j.chain.Steps, "ingest")
	if rows := data.Users + data.Items; float64(rows)*float64(j.settings.Features) > mostFloats {
		return pipeline.Usagef("--features %d for %d users and items is past the limit of %.0f numbers in a model", j.settings.Features, rows, mostFloats)
	}
	if !data.HasTimes {
		why := cmp.Or(data.TimesProblem, sourceName(j.values)+" has none")
		if j.settings.UseTime {
			return badInput("--use-time needs the ratings' times: %s", why)
		} else if j.settings.Split == ratings.ByTime {
			return badInput("--split time needs the ratings' times: %s", why)
		}
	}
	if start := pipeline.Facts[Start](j.chain.Steps, "init"); start != nil {
		if given := j.given["features"]; given != "" && given != strconv.Itoa(start.Features) {
			return pipeline.Usagef("--features is %s, but --init gives %d", given, start.Features)
		} else if j.settings.Freeze == "users" && start.UsersMissing > 0 && start.UsersGiven == 0 ||
			j.settings.Freeze == "items" && start.ItemsMissing > 0 && start.ItemsGiven == 0 {
			return pipeline.Usagef("--freeze %s needs their vectors, which --init does not give", j.settings.Freeze)
		}
	}
	return nil
}

// save stores the new results, and then the run that names them.
func (j *job) save(ctx context.Context, left []pipeline.Stage) error {
	if j.store == nil {
		return nil
	}
	if err := j.chain.Save(ctx); err != nil {
		return err
	}
	ctx, steps := context.WithoutCancel(ctx), j.chain.Steps
	// What a repeated run had finished stays finished.
	if n := len(steps); j.same != nil && len(j.same.Stages) > n && maps.Equal(j.same.record.Steps[n-1].Outputs, steps[n-1].Outputs) {
		j.record.Steps = slices.Concat(steps, j.same.record.Steps[n:])
		for at := n; at < len(j.record.Steps); at++ {
			j.record.Steps[at].Cached = true
		}
	}
	switch j.record.Checkpoint = ""; {
	case len(j.record.Steps) > slices.Index(Names, "evaluate"): // an export is only a copy
		j.record.Status = storage.StatusDone
	case len(left) == 0:
		j.record.Status = storage.StatusPartial
	case left[0].Name == "optimize":
		j.record.Checkpoint = j.chain.CheckpointKey(left[0])
	}
	write := j.store.UpdateRun
	if !j.recorded {
		write = j.store.StartRun
	}
	if err := write(ctx, &j.record); err != nil {
		return err
	}
	j.recorded = true
	j.chain.Release(trainTimes) // seldom needed, and now stored
	return nil
}

func (j *job) describe() *Run {
	record := j.record
	record.Settings = maps.Clone(record.Settings)
	r := describe(record)
	r.Changed = j.files.changed
	for at := range min(len(j.reasons), len(r.Stages)) {
		r.Stages[at].Reason = j.reasons[at]
	}
	return r
}

// planned describes a dry run. The stages after one that must run get new inputs.
func (j *job) planned(stages []pipeline.Stage) *Run {
	r := j.describe()
	r.Status = "planned"
	for at := len(r.Stages); at < len(stages); at++ {
		step := Step{Name: stages[at].Name, Reason: "follows " + stages[at-1].Name}
		if at < len(j.reasons) {
			step.Reason = j.reasons[at]
		}
		r.Stages = append(r.Stages, step)
	}
	return r
}
