package stages

import (
	"maps"
	"strconv"
	"time"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/storage"
)

// Run describes one set of settings on one set of data. A part that it has not reached is nil.
type Run struct {
	Number  int       `json:"run,omitempty"` // zero in a dry run that would be a new one
	Status  string    `json:"status"`        // one of storage's, or "planned"
	Problem string    `json:"problem,omitempty"`
	Tags    []string  `json:"tags,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Params  Settings  `json:"params"` // lambda and features are the numbers used
	Data    *Data     `json:"data,omitempty"`
	Stages  []Step    `json:"stages"`
	Start   *Start    `json:"start,omitempty"`
	Fit     *Fitting  `json:"fit,omitempty"`
	Metrics *Metrics  `json:"metrics,omitempty"`
	Export  *Export   `json:"export,omitempty"`

	// Changed lists, in what Project.Run returns, the files that have changed since an earlier run
	// read them. The run used what was read then.
	Changed []string `json:"changed_files,omitempty"`

	record storage.Run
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
	Ingested
	*Split
}

// A run's record keeps these beside its settings.
const (
	resumedNote = "resumed from"
	folderNote  = "exported to"
)

func describe(record storage.Run) *Run {
	steps, values := record.Steps, pipeline.Values(record.Settings)
	r := &Run{Number: record.Number, Status: record.Status, Problem: record.Problem, Tags: record.Tags, Created: record.Created,
		Params: typed(values), Stages: []Step{}, record: record,
		Start: pipeline.Facts[Start](steps, "init"), Fit: pipeline.Facts[Fitting](steps, "optimize"),
		Metrics: pipeline.Facts[Metrics](steps, "evaluate"), Export: pipeline.Facts[Export](steps, "export")}
	for _, step := range steps {
		outputs := pipeline.Values{}
		for name, hash := range step.Outputs {
			outputs[name] = string(hash)
		}
		r.Stages = append(r.Stages, Step{Name: step.Stage, Cached: step.Cached, Seconds: step.Seconds,
			Artifact: string(storage.KeyOf(outputs.Manifest()))})
	}
	if ingested := pipeline.Facts[Ingested](steps, "ingest"); ingested != nil {
		r.Data = &Data{sourceName(values), *ingested, pipeline.Facts[Split](steps, "split")}
	}
	if r.Start != nil {
		r.Params["features"] = float64(r.Start.Features)
	}
	if r.Fit != nil && r.Params["lambda"] != nil {
		r.Params["lambda"] = r.Fit.Lambda
	}
	if r.Export != nil {
		r.Export.Folder = values[folderNote]
	}
	return r
}

func (r *Run) describeUnfinished(saved *storage.Checkpoint) {
	r.Fit = &Fitting{}
	if r.Fit.ResumedFrom, _ = strconv.Atoi(r.record.Settings[resumedNote]); saved != nil {
		r.Fit.Iterations = saved.Iteration
	}
}

func typed(values pipeline.Values) Settings {
	params := Settings{}
	for _, s := range Schema.Settings {
		if value, ok := values[s.Name]; ok {
			params[s.Name] = s.Typed(value)
		}
	}
	return params
}

// Scored says whether the run has a test RMSE.
func (r *Run) Scored() bool { return r.Metrics != nil && r.Metrics.HeldOut != nil }

// StoppedEarly says whether the fit ran out of iterations before it reached its tolerance.
func (r *Run) StoppedEarly() bool {
	return r.hasModel() && !r.Fit.Converged && r.Params["tolerance"] != nil && r.Params["tolerance"] != 0.0
}

// Identity names the run's settings and data, in any store.
func (r *Run) Identity() storage.Key { return r.record.Identity }

// Settings returns the fewest settings that make this run again, up to its export.
func (r *Run) Settings() pipeline.Values {
	values := Schema.Of(r.record.Settings, Names[:len(Names)-1]...)
	defaults, _ := Schema.Resolve(pipeline.Values{"solver": values["solver"]}, nil)
	defaults["solver"] = "als"
	maps.DeleteFunc(values, func(name, value string) bool { return defaults[name] == value })
	return values
}

func (r *Run) hasModel() bool { return r.artifact(fitted) != "" }

func (r *Run) artifact(name string) storage.Hash {
	for _, step := range r.record.Steps {
		if hash, ok := step.Outputs[name]; ok {
			return hash
		}
	}
	return ""
}

// Event reports progress. Calls come one at a time.
type Event struct {
	Kind   EventKind
	Stage  string
	Reason string // why a Started stage runs
	Run    *Run   // the run so far, when a stage has Finished

	// Done of Total counts iterations or cells, or the bytes of a download.
	Done, Total int64
	Objective   float64 // after an iteration
	Trial       *Trial  // instead, while lambda is being chosen
}

// EventKind says what an Event reports.
type EventKind int

// The kinds of Event. A stage whose result is reused only finishes.
const (
	Started EventKind = iota
	Advanced
	Finished
)
