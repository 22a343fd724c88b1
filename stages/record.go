package stages

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/storage"
)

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
