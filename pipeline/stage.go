// Package pipeline runs stages against a cache. It knows nothing of what they compute, and none by name.
//
// A stage's key is the hash of a readable manifest: its name, its version, its settings and the
// content hash of each file and artifact that it reads. Resuming, rerunning one stage and sweeping
// are all just running stages whose keys may already have results.
//
// A Chain brings stages up to date one by one. A Job takes a whole Pipeline through a Chain, and
// records that as a run.
package pipeline

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/storage"
)

// Stage is one step of a pipeline, made for one set of settings.
type Stage struct {
	// Name and Settings are filled in by Definition.Stage. Settings is the stage's part of its
	// manifest: all that decides the outputs, apart from the artifacts that it reads.
	Name     string
	Settings settings.Values

	// Version is raised whenever the same manifest would give other bytes.
	Version int
	// Reads lists the artifacts that the stage may read. One that no stage has made is left out.
	Reads []Named
	// Do writes the outputs through w, and returns a few facts to keep with them.
	Do func(ctx context.Context, w *Work) (facts any, err error)

	// The rest is optional.

	// Budget names the setting that only says how far to go. Checkpoints ignore it.
	Budget string
	// Costly marks a stage that can take long. The run is recorded before it starts, and a dry run stops at it.
	Costly bool
	// Memory returns what the stage will need. A run that must compute anything is refused if a stage ahead cannot have that.
	Memory func(Steps) Need
	// MayRefuse marks a stage that can find fault with the request. Nothing is stored before it has run.
	MayRefuse bool
	// Skip returns why the stage has no use after the steps so far, or "" if it has one.
	Skip func(Steps) string
	// Check refuses settings that do not suit each other, or the steps so far. It is called before the
	// first step and after each, reused or not, so that the cache never changes an outcome.
	Check func(Steps) error
	// Chosen returns the numbers that the stage found for settings that were left to it.
	Chosen func(Steps) map[string]float64
	// Copy marks a stage that only copies a finished run out of the store.
	Copy *Copy

	files map[string]File
}

// Copy describes a stage that writes outside the store. Its settings are no part of a run's identity,
// and a run is done without it.
type Copy struct {
	// Folder returns where the copy of a run goes.
	Folder func(Origin) string
	// Present says whether the copy is there, unchanged. If not, the stage runs although its result is stored.
	Present func(Origin) bool
}

// Origin is the run that a Copy is made of.
type Origin struct {
	Store    string // its path
	Number   int
	Identity storage.Key
	Params   map[string]any // without paths and the copy's own settings
	Steps    Steps
}

// File is an input from outside the store. It enters keys by its hash.
type File struct {
	Hash string
	// Open returns the file, or an error if its bytes are no longer those of Hash.
	Open func(ctx context.Context) (any, error)
}

// Config is the resolved settings of a run, and the files that they name.
type Config struct {
	Values settings.Values
	Files  map[string]File // by the name of their setting
}

// Hashes returns the hash of each file.
func (c Config) Hashes() map[string]string {
	hashes := map[string]string{}
	for name, file := range c.Files {
		hashes[name] = file.Hash
	}
	return hashes
}

// Definition is a stage before its settings are known.
type Definition struct {
	Name     string
	Settings []settings.Setting

	build func(settings.Values) Stage
}

// Define declares a stage whose settings are the tagged fields of S; see settings.Setting.
func Define[S any](name string, build func(S) Stage) Definition {
	declared := settings.Declare[S](name)
	return Definition{
		Name:     name,
		Settings: declared,
		build:    func(values settings.Values) Stage { return build(settings.Fill[S](declared, values)) },
	}
}

// Stage makes the stage. It sees only the settings and files that it declares, and they make its key.
func (d Definition) Stage(config Config) Stage {
	values := settings.Useful(d.Settings, config.Values)
	for _, s := range d.Settings {
		if s.AutoValue != "" && values[s.Name] == settings.Auto {
			values[s.Name] = s.AutoValue
		}
	}
	stage := d.build(values)
	stage.Name = d.Name
	stage.Settings = settings.Values{}
	stage.files = map[string]File{}
	for _, s := range d.Settings {
		if file, ok := config.Files[s.Name]; ok {
			stage.files[s.Name] = file
			stage.Settings[s.Name+fileSuffix] = file.Hash
		}
		value := values[s.Name]
		if value != "" && value != s.Neutral && !s.Unkeyed && !s.IsPath(value) {
			stage.Settings[s.Name] = value
		}
	}
	return stage
}

// SkippedAfter returns why the stage has no use after the steps, or "" if it has one.
func (s Stage) SkippedAfter(steps Steps) string {
	if s.Skip == nil {
		return ""
	}
	return s.Skip(steps)
}
