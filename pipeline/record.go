package pipeline

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cofipipe/cofipipe/storage"
)

// ConfigOf returns the settings of a stored run. Its files are only hashes, and cannot be opened.
func (p Pipeline) ConfigOf(run storage.Run) Config {
	config := Config{Values: p.Schema().Stored(run.Settings), Files: map[string]File{}}
	for name, hash := range run.Files {
		config.Files[name] = File{Hash: hash}
	}
	return config
}

// beginRecord prepares the record that will be stored once the request has proved good.
func (r *runner) beginRecord(ctx context.Context) error {
	r.record = storage.Run{
		Identity:   r.Pipeline.Identity(r.Config),
		Settings:   r.Config.Values,
		Chosen:     r.Chosen,
		Files:      r.Config.Hashes(),
		Status:     storage.StatusRunning,
		Target:     cmp.Or(r.Target, r.stages[len(r.stages)-1].Name),
		PendingTag: r.Tag,
	}
	if r.Store == nil {
		return nil
	}
	runs, err := r.Store.Runs(ctx)
	if err != nil && !errors.Is(err, storage.ErrNoStore) {
		return err
	}
	r.others = runs
	at := slices.IndexFunc(runs, func(run storage.Run) bool { return run.Identity == r.record.Identity })
	switch {
	case at >= 0:
		r.same = &runs[at]
		r.record.Number = r.same.Number
		r.record.Folder = r.same.Folder
		r.record.PendingTag = cmp.Or(r.Tag, r.same.PendingTag)
	case r.extendsParent():
		r.record.Number = r.Parent.Number
		r.record.PendingTag = cmp.Or(r.Tag, r.Parent.PendingTag)
	}
	// A tag that no run has is given at once, so that an unfinished run can be named by it.
	inUse := slices.ContainsFunc(runs, func(run storage.Run) bool { return slices.Contains(run.Tags, r.Tag) })
	if r.Tag != "" && !inUse {
		r.record.Tags = []string{r.Tag}
		r.record.PendingTag = ""
	}
	return nil
}

// extendsParent says whether the job only takes a partial run further, so that it needs no new number.
func (r *runner) extendsParent() bool {
	if !r.Continues || r.Parent == nil || r.Parent.Status != storage.StatusPartial {
		return false
	}
	for j, before := range r.Pipeline.Stages(r.Pipeline.ConfigOf(*r.Parent)) {
		wasDone := Steps(r.Parent.Steps).Find(before.Name) != nil
		if wasDone && !maps.Equal(before.Settings, r.stages[j].Settings) {
			return false
		}
	}
	return true
}

// save stores the new results, and then the run that names them.
func (r *runner) save(ctx context.Context) error {
	if err := r.awaitSaving(); err != nil {
		return err
	}
	if err := r.chain.Save(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	r.record.Steps = slices.Concat(r.chain.Steps, r.finishedBefore())
	r.setStatus()
	if r.Leak != nil && !r.recorded {
		var err error
		r.record.Leak, err = r.Leak(ctx, r.Store, r.record, r.others)
		if err != nil {
			return err
		}
	}

	// A tag in use moves only to a run that can answer for it.
	tag := r.record.PendingTag
	moveTag := tag != "" && r.record.Status == storage.StatusDone
	if moveTag {
		r.record.PendingTag = ""
		r.record.Tags = append(r.record.Tags, tag)
	}
	if r.recorded && !moveTag {
		return r.Store.UpdateRun(ctx, &r.record)
	}
	if err := r.Store.StartRun(ctx, &r.record); err != nil {
		return err
	}
	r.recorded = true
	return nil
}

// saveMeanwhile is save in the background, for a run that is recorded and has more to do.
func (r *runner) saveMeanwhile(ctx context.Context) error {
	if err := r.awaitSaving(); err != nil {
		return err
	}
	awaitResults := r.chain.saveMeanwhile(ctx)
	r.record.Steps = slices.Concat(r.chain.Steps, r.finishedBefore())
	r.setStatus()
	record := r.record
	var group errgroup.Group
	group.Go(func() error {
		if err := awaitResults(); err != nil {
			return err
		}
		return r.Store.UpdateRun(context.WithoutCancel(ctx), &record)
	})
	r.saving = group.Wait
	return nil
}

// finishedBefore returns the later steps of the run that this one repeats, as long as the two agree.
// So asking again for an early stage does not undo a finished run.
func (r *runner) finishedBefore() Steps {
	done := len(r.chain.Steps)
	if r.same == nil || len(r.same.Steps) <= done {
		return nil
	}
	for j, step := range r.chain.Steps {
		if !maps.Equal(step.Outputs, r.same.Steps[j].Outputs) {
			return nil
		}
	}
	later := slices.Clone(r.same.Steps[done:])
	for j := range later {
		later[j].Cached = true
	}
	return later
}

func (r *runner) setStatus() {
	isNeeded := func(s Stage) bool { return s.Copy == nil }
	ahead := r.ahead()
	r.record.Status = storage.StatusRunning
	r.record.Checkpoint = ""
	switch {
	case !slices.ContainsFunc(remaining(r.stages, r.record.Steps), isNeeded):
		r.record.Status = storage.StatusDone
	case len(ahead) == 0:
		r.record.Status = storage.StatusPartial
	case ahead[0].Costly:
		r.record.Checkpoint = r.chain.CheckpointKey(ahead[0])
	}
}

// recordResume notes that a stage has gone on from a checkpoint, for whoever looks at the run meanwhile.
func (r *runner) recordResume(ctx context.Context, iteration int) error {
	if !r.recorded {
		return nil
	}
	if err := r.awaitSaving(); err != nil {
		return err
	}
	r.record.ResumedFrom = iteration
	return r.Store.UpdateRun(ctx, &r.record)
}

func (r *runner) recordFailure(ctx context.Context, err error) {
	switch {
	case r.record.Status == storage.StatusDone:
		return
	case ctx.Err() != nil:
		r.record.Status = storage.StatusInterrupted
	default:
		r.record.Status = storage.StatusFailed
		r.record.Problem = err.Error()
	}
	_ = r.Store.UpdateRun(context.WithoutCancel(ctx), &r.record) // if this fails, the run shows as interrupted
}
