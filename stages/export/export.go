// Package export is the stage that writes a run's models in files that other tools read.
package export

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/rank"
)

// Name is the name of the stage.
const Name = "export"

// Definition declares the stage.
var Definition = pipeline.Define(Name, Stage)

// Settings say where the files go, and in which format.
type Settings struct {
	Out string `name:"out" path:"FOLDER" help:"where to export; by default a folder for each run, beside the store. With run split, where to write train.csv and test.csv"`

	Format string `name:"format" default:"csv" choices:"csv npy mat parquet" help:"format of the export"`
}

// listing is the artifact of the stage: the hash of each file, by name.
const listing pipeline.Artifact[struct{ Hashes map[string]string }] = "files"

// Facts list the files of a run.
type Facts struct {
	Folder string   `json:"folder"` // kept with the run, since runs in other folders share the result
	Files  []string `json:"files"`
}

// FactsOf returns the stage's facts, or nil if it is not among the steps.
func FactsOf(steps pipeline.Steps) *Facts { return pipeline.Facts[Facts](steps, Name) }

// Stage makes the stage.
func Stage(s Settings) pipeline.Stage {
	return pipeline.Stage{
		Version: 2,
		Reads:   []pipeline.Named{optimize.Model, rank.Model, evaluate.NewItems, ingest.Titles},
		Do:      s.export,
		Copy: &pipeline.Copy{
			Folder:  func(run pipeline.Origin) string { return s.folder(run).path },
			Present: func(run pipeline.Origin) bool { return s.folder(run).has(s.Format) },
		},
	}
}

// DefaultFolder is where a run of a store is exported unless the user says otherwise.
func DefaultFolder(store string, run int) string {
	store, _ = filepath.Abs(store)
	return filepath.Join(strings.TrimSuffix(store, filepath.Ext(store))+"-export", fmt.Sprint("run-", run))
}

func (s Settings) folder(run pipeline.Origin) folder {
	models := run.Steps.Hash(optimize.Model) + run.Steps.Hash(rank.Model) + run.Steps.Hash(evaluate.NewItems)
	f := folder{path: s.Out, fingerprint: string(run.Identity) + string(models)}
	if s.Out == "" {
		f.path = DefaultFolder(run.Store, run.Number)
	}
	return f
}

func (s Settings) export(_ context.Context, w *pipeline.Work) (any, error) {
	added := evaluate.NewItems.Read(w)
	m := models{
		rating:  optimize.Model.Read(w).With(added),
		ranking: rank.Model.Read(w).With(added),
		added:   added,
		titles:  ingest.Titles.Read(w),
	}
	if err := w.Err(); err != nil {
		return nil, err
	}
	run := w.Origin()
	hashes, err := s.folder(run).write(s.Format, m.files(s.Format), m.describe(run.Params))
	if err != nil {
		return nil, err
	}
	listing.Write(w, &struct{ Hashes map[string]string }{hashes})
	return Facts{Files: slices.Sorted(maps.Keys(hashes))}, nil
}
