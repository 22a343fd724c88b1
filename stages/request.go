package stages

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/request"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/storage"
)

// Request asks for a run. The zero value runs every stage with the default settings, on the data
// and split of the latest run or else on the built-in sample.
type Request struct {
	Settings Settings
	Ratings  []Rating // in place of the "input" setting

	// Stage is the last stage to run. Setting it, or From, continues an earlier run: that run's
	// settings stand where the request gives none.
	Stage string
	From  string // the run to continue; the latest by default

	Tag      string
	Force    bool // recompute Stage, or every stage if there is none
	DryRun   bool // only say what would run, and store nothing
	Progress func(Event)

	resumes bool
}

// Run brings the stages of a run up to date, reusing every stored result that fits. If ctx ends
// during a fit, it saves a checkpoint. A run that was stored comes back even with an error.
func (p *Project) Run(ctx context.Context, r Request) (*Run, error) {
	if !r.DryRun {
		release, err := p.Store.Hold(ctx)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	parent, err := p.parent(ctx, r.From)
	if err != nil {
		return nil, err
	}
	resolved, err := r.resolve(ctx, parent)
	if err != nil {
		return nil, err
	}
	defer resolved.Close()
	resolved.Job.Store = p.Store
	state, err := resolved.Job.Run(ctx)
	if state == nil {
		return nil, err
	}
	run := Describe(state)
	run.Changed = resolved.Changed
	return run, err
}

// Resume takes a run as far as it was asked to go or, if it got there, to the end.
func (p *Project) Resume(ctx context.Context, name string, progress func(Event)) (*Run, error) {
	run, err := p.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	r := Request{From: strconv.Itoa(run.Number), Progress: progress, resumes: true}
	if run.Status != storage.StatusPartial && run.Status != storage.StatusDone {
		r.Stage = run.record.Target
	}
	return p.Run(ctx, r)
}

// Fit learns from ratings in memory, without a store or any file. Unless the settings give a
// "test-fraction", it trains on all of them.
func Fit(ctx context.Context, all []Rating, given Settings) (*model.Recommender, *Run, error) {
	r := Request{Ratings: append([]Rating{}, all...), Settings: Settings{"test-fraction": 0}, Stage: evaluate.Name}
	maps.Copy(r.Settings, given)
	resolved, err := r.resolve(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	defer resolved.Close()
	resolved.Job.Wanted = recommenderArtifacts
	state, err := resolved.Job.Run(ctx)
	if err != nil {
		return nil, nil, err
	}
	state.Record.Status = storage.StatusDone
	recommender, err := loadRecommender(ctx, state.Chain)
	return recommender, Describe(state), err
}

// parent returns the named run, or else the latest, or nil if there is none.
func (p *Project) parent(ctx context.Context, name string) (*storage.Run, error) {
	run, err := p.Find(ctx, name)
	isNew := errors.Is(err, storage.ErrNoStore) || errors.Is(err, errNoRuns)
	switch {
	case isNew && name == "":
		return nil, nil
	case isNew:
		return nil, errNoRuns
	case err != nil:
		return nil, err
	}
	return &run.record, nil
}

func (r Request) resolve(ctx context.Context, parent *storage.Run) (*request.Resolved, error) {
	if names := Pipeline.Names(); r.Stage != "" && !slices.Contains(names, r.Stage) {
		return nil, settings.Usagef("there is no stage %q%s", r.Stage, settings.Suggestion(r.Stage, names))
	}
	given, err := request.Parse(Pipeline, r.Settings)
	if err != nil {
		return nil, err
	}
	resolved, err := request.Request{
		Pipeline:  Pipeline,
		Given:     given,
		Ratings:   r.Ratings,
		Parent:    parent,
		Continues: r.Stage != "" || r.From != "",
		Resumes:   r.resumes,
		Rereads:   r.Stage == ingest.Name && !r.resumes,
		Tag:       r.Tag,
		Progress:  r.Progress,
	}.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	resolved.Job.Target = r.Stage
	resolved.Job.Force = r.Force
	resolved.Job.DryRun = r.DryRun
	return resolved, nil
}
