package stages

import (
	"time"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/export"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/initialize"
	"github.com/cofipipe/cofipipe/stages/internal/request"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/rank"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

// Run describes one set of settings on one set of data. A part that it has not reached is nil.
type Run struct {
	Number     int       `json:"run,omitempty"` // zero in a dry run that would be a new one
	Status     string    `json:"status"`        // one of storage's, or "planned"
	Problem    string    `json:"problem,omitempty"`
	Leak       string    `json:"leak,omitempty"` // how the fit has seen the test rows; such a run is never ranked
	Tags       []string  `json:"tags,omitempty"`
	PendingTag string    `json:"pending_tag,omitempty"` // another run's, which moves here once this one is done
	Created    time.Time `json:"created,omitzero"`
	Params     Settings  `json:"params"` // with the numbers that stages chose in place of "auto"
	Stages     []Step    `json:"stages"`

	Data    *Data             `json:"data,omitempty"`
	Start   *initialize.Facts `json:"start,omitempty"`
	Fit     *optimize.Facts   `json:"fit,omitempty"` // of an unfinished fit, only the iterations saved
	Rank    *rank.Facts       `json:"rank,omitempty"`
	Metrics *evaluate.Metrics `json:"metrics,omitempty"`
	Export  *export.Facts     `json:"export,omitempty"`

	// Changed lists, in what Project.Run returns, the files that have changed since an earlier run
	// read them. The run used what was read then.
	Changed []string `json:"changed_files,omitempty"`

	record storage.Run
	values settings.Values
}

// Step is how a run came by one stage's result.
type Step struct {
	Name     string  `json:"name"`
	Cached   bool    `json:"cached"`
	Reason   string  `json:"reason,omitempty"` // why it ran, in what Project.Run returns
	Seconds  float64 `json:"seconds"`          // that computing it took, whenever that was
	Artifact string  `json:"artifact,omitempty"`
}

// Data describes a run's ratings: the input, the test file and the user's own together.
type Data struct {
	Source string `json:"source"`
	ingest.Facts
	*split.Sizes
}

// Describe describes a run in progress, from the State of an Event.
func Describe(state *pipeline.State) *Run {
	r := describe(state.Record)
	for _, name := range state.Planned {
		r.Stages = append(r.Stages, Step{Name: name})
	}
	for j, step := range r.Stages {
		r.Stages[j].Reason = state.Reasons[step.Name]
	}
	return r
}

func describe(record storage.Run) *Run {
	steps := pipeline.Steps(record.Steps)
	values := Schema.Stored(record.Settings)
	r := &Run{
		Number:     record.Number,
		Status:     record.Status,
		Problem:    record.Problem,
		Leak:       record.Leak,
		Tags:       record.Tags,
		PendingTag: record.PendingTag,
		Created:    record.Created,
		Params:     Pipeline.Params(values, steps),
		Stages:     []Step{},
		Start:      initialize.FactsOf(steps),
		Fit:        optimize.FactsOf(steps),
		Rank:       rank.FactsOf(steps),
		Metrics:    evaluate.FactsOf(steps),
		Export:     export.FactsOf(steps),
		record:     record,
		values:     values,
	}
	for _, step := range steps {
		r.Stages = append(r.Stages, describeStep(step))
	}
	if facts := ingest.FactsOf(steps); facts != nil {
		r.Data = &Data{Source: request.SourceName(values), Facts: *facts, Sizes: split.FactsOf(steps)}
	}
	if r.Export != nil {
		r.Export.Folder = record.Folder
	}
	return r
}

func describeStep(step storage.Step) Step {
	outputs := settings.Values{}
	for name, hash := range step.Outputs {
		outputs[name] = string(hash)
	}
	return Step{Name: step.Stage, Cached: step.Cached, Seconds: step.Seconds, Artifact: string(pipeline.KeyOf(outputs))}
}

// Step returns the step of a stage, or nil if the run has not done it.
func (r *Run) Step(stage string) *Step {
	for j := range r.Stages {
		if r.Stages[j].Name == stage {
			return &r.Stages[j]
		}
	}
	return nil
}

// Remaining lists the stages that the run has yet to do.
func (r *Run) Remaining() []string { return Pipeline.Remaining(r.values, r.record.Steps) }

// Has says whether the run has a metric on test rows.
func (r *Run) Has(m *metric.Metric) bool {
	_, ok := r.Metrics.Value(m)
	return ok
}

// Headline returns the metric by which the run is judged unless another is asked for: RMSE or, for
// data without ratings, NDCG. It is nil until the run has been scored on test rows.
func (r *Run) Headline() *metric.Metric {
	for _, m := range Headlines {
		if r.Has(m) {
			return m
		}
	}
	return nil
}

// Headlines are the chief metric of each model.
var Headlines = []*metric.Metric{metric.RMSE, metric.NDCG}

// Scored says whether the run has been scored on test rows.
func (r *Run) Scored() bool { return r.Headline() != nil }

// StoppedEarly says whether the fit ran out of iterations before it reached its tolerance.
func (r *Run) StoppedEarly() bool { return optimize.StoppedEarly(r.values, r.record.Steps) }

// Identity names the run's settings and data, in any store.
func (r *Run) Identity() storage.Key { return r.record.Identity }

// Settings returns the fewest settings that make this run again, up to its export.
func (r *Run) Settings() settings.Values {
	withoutExport := r.values.Without(Schema.NamesOf(export.Name)...)
	return request.Fewest(Pipeline.Schema(), withoutExport)
}

// HasModel says whether the run has a model to query.
func (r *Run) HasModel() bool { return r.Step(optimize.Name) != nil || r.Step(rank.Name) != nil }

func (r *Run) hash(artifact pipeline.Named) storage.Hash {
	return pipeline.Steps(r.record.Steps).Hash(artifact)
}
