package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/storage"
)

// Job asks for a pipeline to be run. Only Pipeline and Config are needed.
type Job struct {
	Pipeline Pipeline
	Config   Config
	Store    *storage.Store // nil to keep everything in memory

	Given  settings.Values // what the user asked for in this request; it must all take effect
	Chosen []string        // the settings that the user named, now or for the parent

	// Parent is the run against which changes are explained. Kept are the steps that the job takes
	// over from it: while nothing else differs, they stand even if a later release computes them
	// otherwise. If the job Continues a partial parent without changing its steps, it keeps its number.
	Parent    *storage.Run
	Kept      Steps
	Continues bool

	// Leak, if set, looks among the store's other runs for a reason to distrust this one's score.
	// It is asked when the run is first recorded.
	Leak func(ctx context.Context, store *storage.Store, run storage.Run, others []storage.Run) (string, error)

	Target   string // the last stage to run; by default the last there is
	Force    bool   // recompute Target, or every stage if there is none
	DryRun   bool   // only say what would run, and store nothing
	Tag      string
	Wanted   []Named // artifacts to keep in memory for the caller
	Progress func(Event)
}

// State is a run as a Job has left it.
type State struct {
	Record  storage.Run
	Reasons map[string]string // why each stage ran, or would
	Planned []string          // in a dry run, the stages that would follow the record's steps
	Chain   *Chain
}

// StatusPlanned is the status of a dry run.
const StatusPlanned = "planned"

// Run brings the stages up to date, reusing every stored result that fits, and records the run.
// The caller holds the store. A run that was recorded comes back even with an error.
func (job Job) Run(ctx context.Context) (*State, error) {
	r, err := newRunner(ctx, job)
	if err != nil {
		return nil, err
	}
	err = r.advanceAll(ctx)
	switch {
	case job.DryRun && (err == nil || errors.Is(err, errUnforeseeable)):
		return r.planned(), nil
	case err != nil && !r.recorded:
		return nil, err
	case err != nil:
		r.recordFailure(ctx, err)
	}
	return r.state(), err
}

// Prepare is Run for work that is not a run: it records nothing, and leaves saving to the caller.
func (job Job) Prepare(ctx context.Context) (*Chain, error) {
	r, err := newRunner(ctx, job)
	if err != nil {
		return nil, err
	}
	for len(r.ahead()) > 0 {
		if err := r.advance(ctx, r.ahead()[0]); err != nil {
			return nil, err
		}
	}
	return r.chain, nil
}

// runner is a Job on its way through the stages.
type runner struct {
	Job
	stages  []Stage // all of the pipeline's
	chain   *Chain
	reasons map[string]string

	record   storage.Run
	others   []storage.Run
	same     *storage.Run // the stored run that this one repeats
	recorded bool
	saving   func() error // waits for what was last given to the background
}

func newRunner(ctx context.Context, job Job) (*runner, error) {
	if err := job.Pipeline.Check(job.Config, job.Given, nil); err != nil {
		return nil, err
	}
	r := &runner{Job: job, stages: job.Pipeline.Stages(job.Config), reasons: map[string]string{}}
	if err := r.beginRecord(ctx); err != nil {
		return nil, err
	}
	r.chain = NewChain(job.Store, nil)
	r.chain.kept = job.Kept
	r.chain.hooks = hooks{report: r.report, resumed: r.recordResume, origin: r.origin}
	for _, run := range []*storage.Run{r.same, job.Parent} {
		if run != nil {
			r.chain.earlier = append(r.chain.earlier, run.Steps...)
		}
	}
	return r, nil
}

// ahead lists the stages that are still to run, as far as the target.
func (r *runner) ahead() []Stage {
	last := slices.IndexFunc(r.stages, func(s Stage) bool { return s.Name == r.record.Target })
	return remaining(r.stages[:last+1], r.chain.Steps)
}

// advanceAll stores nothing while a stage ahead could still refuse the request. After that, results go to the
// store in the background. It waits for them only to record the run: before the first fit, and when it is done.
func (r *runner) advanceAll(ctx context.Context) error {
	for len(r.ahead()) > 0 {
		if err := r.advance(ctx, r.ahead()[0]); err != nil {
			return errors.Join(err, r.awaitSaving())
		}
		ahead := r.ahead()
		var err error
		switch {
		case r.DryRun || r.Store == nil:
		case r.recorded && len(ahead) > 0 && ahead[0].Costly:
			err = r.saveMeanwhile(ctx)
		case r.recorded || len(ahead) == 0 || ahead[0].Costly:
			err = r.save(ctx)
		case r.saving == nil && !slices.ContainsFunc(ahead, func(s Stage) bool { return s.MayRefuse }):
			r.saving = r.chain.saveMeanwhile(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) awaitSaving() error {
	if r.saving == nil {
		return nil
	}
	return r.saving()
}

// errUnforeseeable ends a dry run at a stage that it cannot try, and on whose output later keys depend.
var errUnforeseeable = errors.New("the stage must run")

// advance brings one stage up to date.
func (r *runner) advance(ctx context.Context, s Stage) error {
	plan, err := r.plan(ctx, s)
	if err != nil {
		return err
	}
	r.reasons[s.Name] = plan.Reason
	if plan.Reason != "" {
		for _, later := range r.ahead() {
			if _, err := r.chain.Afford(later); err != nil {
				return err
			}
		}
		if r.DryRun && (s.Costly || s.Copy != nil) {
			return errUnforeseeable
		}
		r.report(Event{Kind: Started, Stage: s.Name, Reason: plan.Reason})
	}
	if err := r.chain.Follow(ctx, plan); err != nil {
		return err
	}
	if err := r.Pipeline.Check(r.Config, r.Given, r.chain.Steps); err != nil {
		return err
	}
	r.record.Steps = r.chain.Steps
	if s.Copy != nil {
		r.record.Folder = s.Copy.Folder(r.origin())
	}
	r.freeMemory()
	r.report(Event{Kind: Finished, Stage: s.Name, Reason: plan.Reason, State: r.state()})
	return nil
}

func (r *runner) plan(ctx context.Context, s Stage) (Plan, error) {
	if r.Force && (r.Target == "" || r.Target == s.Name) {
		return r.chain.planToRun(s, forced), nil
	}
	return r.chain.Plan(ctx, s)
}

// freeMemory lets go of the artifacts that neither the caller nor a stage ahead will read.
func (r *runner) freeMemory() {
	wanted := slices.Clone(r.Wanted)
	for _, s := range r.ahead() {
		wanted = append(wanted, s.Reads...)
	}
	r.chain.retain(wanted)
}

func (r *runner) report(e Event) {
	if r.Progress != nil {
		r.Progress(e)
	}
}

func (r *runner) state() *State {
	return &State{Record: r.record, Reasons: r.reasons, Chain: r.chain}
}

func (r *runner) origin() Origin {
	params := r.Pipeline.Params(r.Config.Values, r.chain.Steps)
	for j, d := range r.Pipeline {
		for _, s := range d.Settings {
			if r.stages[j].Copy != nil || s.IsPath(r.Config.Values[s.Name]) {
				delete(params, s.Name)
			}
		}
	}
	return Origin{
		Store:    r.Store.Path(),
		Number:   r.record.Number,
		Identity: r.record.Identity,
		Params:   params,
		Steps:    r.chain.Steps,
	}
}

// planned describes a dry run that has stopped. A stage that reads what is not yet known follows the one before it.
func (r *runner) planned() *State {
	state := r.state()
	state.Record.Status = StatusPlanned
	for j, s := range r.ahead() {
		if j > 0 {
			state.Reasons[s.Name] = "follows " + state.Planned[j-1]
		}
		state.Planned = append(state.Planned, s.Name)
	}
	return state
}
