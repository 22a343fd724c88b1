// Package request turns what a user asks for into a pipeline.Job: it applies presets, inherits from
// an earlier run, fills in defaults, and hashes or pins the files.
package request

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/provenance"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

// DataStages decide the training and test rows.
var DataStages = []string{ingest.Name, split.Name}

// Request is what a user asks for.
type Request struct {
	Pipeline pipeline.Pipeline
	Given    settings.Values  // from Parse
	Ratings  []ratings.Rating // in place of the "input" setting

	// Parent is the run to continue if Continues is set. Otherwise it is the latest run, whose data
	// and split serve unless the request names data. It may be nil.
	Parent    *storage.Run
	Continues bool
	Resumes   bool // it goes on with the parent's own request, whose files have been looked at
	Rereads   bool // it reads the parent's data files as they are now

	Tag      string
	Progress func(pipeline.Event)
}

// Resolved is a request that is ready to run. Close it afterwards.
type Resolved struct {
	Job pipeline.Job // without a store or a target
	// Changed lists the pinned files that now hold something else. The job uses what was read then.
	Changed []string

	files *files
}

// Close releases the files.
func (r *Resolved) Close() { r.files.close() }

// Parse checks what a user gave, and makes its paths independent of the working folder.
func Parse(p pipeline.Pipeline, given map[string]any) (settings.Values, error) {
	schema := Schema(p)
	values, err := schema.Parse(given)
	if err != nil {
		return nil, err
	}
	for _, s := range schema {
		if !s.IsPath(values[s.Name]) {
			continue
		}
		paths := values.List(s.Name)
		for j, path := range paths {
			if path == standardInput {
				continue
			}
			paths[j], err = filepath.Abs(path)
			if err != nil {
				return nil, err
			}
		}
		values.SetList(s.Name, paths)
	}
	return values, nil
}

// Resolve gives every setting its value, and every file its hash.
func (r Request) Resolve(ctx context.Context) (*Resolved, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	if r.Parent == nil && !r.namesData() {
		r.Given = r.Given.With(settings.Values{"dataset": sampleName})
	}
	base := r.inherit()
	given, values, err := resolve(r.Pipeline.Schema(), r.Given, base)
	if err != nil {
		return nil, err
	}
	// Wrong usage is reported before any file is read.
	if err := r.Pipeline.Check(pipeline.Config{Values: values}, given, nil); err != nil {
		return nil, err
	}
	resolved := &Resolved{files: newFiles(values, given, r.Progress)}
	config := pipeline.Config{Values: values}
	config.Files, resolved.Changed, err = resolved.files.identify(ctx, r, base)
	if err != nil {
		resolved.Close()
		return nil, err
	}
	resolved.Job = pipeline.Job{
		Pipeline:  r.Pipeline,
		Config:    config,
		Given:     given,
		Chosen:    slices.Sorted(maps.Keys(base.chosen.With(given))),
		Parent:    r.Parent,
		Kept:      base.steps,
		Continues: r.Continues,
		Leak:      provenance.Leak,
		Tag:       r.Tag,
		Progress:  r.Progress,
	}
	return resolved, nil
}

func (r Request) check() error {
	_, err := strconv.Atoi(r.Tag)
	namesAnotherRun := err == nil || r.Tag == "latest" || r.Tag == "best"
	switch {
	case namesAnotherRun || strings.ContainsFunc(r.Tag, unicode.IsSpace):
		return settings.Usagef("--tag takes one word, but not a number, latest or best, since those name runs already")
	case r.Given.Has("input") && r.Given.Has("dataset"):
		return settings.Usagef("give --input or --dataset, not both")
	case r.Ratings != nil && (r.Given.Has("input") || r.Given.Has("dataset")):
		return settings.Usagef("give ratings in memory or an input, not both")
	}
	return nil
}

func (r Request) namesData() bool {
	return r.Given.Has("input") || r.Given.Has("dataset") || r.Ratings != nil
}

// inheritance is what a request takes over from its parent.
type inheritance struct {
	values settings.Values   // as they were resolved for the parent
	chosen settings.Values   // those of them that do not merely follow their defaults
	hashes map[string]string // of the parent's files
	steps  pipeline.Steps
}

func (r Request) inherit() inheritance {
	if r.Parent == nil || !r.Continues && r.namesData() {
		return inheritance{}
	}
	schema := r.Pipeline.Schema()
	stages := DataStages
	if r.Continues {
		stages = r.Pipeline.Names()
	}
	base := inheritance{values: schema.Of(schema.Stored(r.Parent.Settings), stages...), hashes: r.Parent.Files}
	for _, step := range r.Parent.Steps {
		isReadAnew := step.Stage == ingest.Name && (r.Rereads || r.namesData())
		if slices.Contains(stages, step.Stage) && !isReadAnew {
			base.steps = append(base.steps, step)
		}
	}
	base.values = base.values.Without(r.notInherited(schema, base.values)...)
	base.chosen = schema.Chosen(base.values, r.Parent.Chosen)
	return base
}

// notInherited lists the parent's settings that do not carry over.
func (r Request) notInherited(schema settings.Schema, values settings.Values) (names []string) {
	if !r.Resumes { // another run must not write over this one's export
		names = append(names, "out")
	}
	// A file is a list with columns, or a matrix with rows.
	if r.Given.Has("rows") {
		names = append(names, "columns")
	}
	if r.Given.Has("columns") {
		names = append(names, "rows")
	}
	otherDataset := r.Given.Has("dataset") && r.Given["dataset"] != values["dataset"]
	switch {
	case otherDataset || r.Ratings != nil: // they describe a file
		return append(names, schema.NamesOf(ingest.Name)...)
	case r.Given.Has("input") && values["test"] == values["input"]: // the test rows were a part of the input
		return append(names, "dataset", "test")
	case r.Given.Has("input"):
		return append(names, "dataset")
	}
	return names
}
