package request

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/sample"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/storage"
)

const (
	standardInput = "-"
	sampleName    = "sample"
)

// files are the files that a request's settings name. They enter keys by their bytes. One that the
// parent has read is pinned to its hash then, so it may be gone, unless a stage needs it again.
type files struct {
	values, given settings.Values
	progress      func(pipeline.Event)
	opened        map[string]*source.File // by setting; nil if it names none
}

func newFiles(values, given settings.Values, progress func(pipeline.Event)) *files {
	return &files{values: values, given: given, progress: progress, opened: map[string]*source.File{}}
}

// identify hashes or pins each file. It also lists the pinned ones that have changed.
func (f *files) identify(ctx context.Context, r Request, base inheritance) (all map[string]pipeline.File, changed []string, err error) {
	all = map[string]pipeline.File{}
	for _, s := range r.Pipeline.Schema() {
		if s.Path != "FILE" {
			continue
		}
		isInherited := !f.given.Has(s.Name) && f.values[s.Name] == base.values[s.Name]
		var file pipeline.File
		switch {
		case s.Name == "input" && r.Ratings != nil:
			file, err = inMemory(r.Ratings, f.values["feedback"])
		case isInherited && s.Stage == ingest.Name && !r.Rereads && !r.namesData(),
			isInherited && s.Stage != ingest.Name && s.IsPath(f.values[s.Name]):
			file = f.pin(s, base.hashes[s.Name])
			if !r.Resumes && f.hasChanged(ctx, s, file.Hash) {
				changed = append(changed, strings.Join(f.values.List(s.Name), ", "))
			}
		default:
			file, err = f.hash(ctx, s)
		}
		if err != nil {
			return nil, nil, err
		}
		if file.Hash != "" {
			all[s.Name] = file
		}
	}
	return all, changed, nil
}

// hash identifies a setting's file as it is now.
func (f *files) hash(ctx context.Context, s settings.Setting) (pipeline.File, error) {
	opened, err := f.open(ctx, s)
	if opened == nil || err != nil {
		return pipeline.File{}, err
	}
	hash, err := opened.Hash(ctx)
	return pipeline.File{Hash: hash, Open: func(context.Context) (any, error) { return opened, nil }}, err
}

// pin identifies a setting's file as the parent read it.
func (f *files) pin(s settings.Setting, hash string) pipeline.File {
	open := func(ctx context.Context) (any, error) {
		now, err := f.hash(ctx, s)
		switch {
		case err != nil:
			return nil, err
		case now.Hash == "":
			return nil, source.Badf("the %s file of the earlier run is needed again: give --%s", s.Name, s.Name)
		case now.Hash != hash:
			return nil, source.Badf("%s has changed since the earlier run read it: to use it as it is now, give --%s",
				f.opened[s.Name].Name, s.Name)
		}
		return now.Open(ctx)
	}
	return pipeline.File{Hash: hash, Open: open}
}

// hasChanged says whether a pinned file is still there, but with other bytes. It never touches a pipe.
func (f *files) hasChanged(ctx context.Context, s settings.Setting, pinned string) bool {
	isGoneOrPipe := func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() && !info.IsDir()
	}
	if pinned == "" || !f.values.Has(s.Name) || slices.ContainsFunc(f.values.List(s.Name), isGoneOrPipe) {
		return false
	}
	now, err := f.hash(ctx, s)
	return err == nil && now.Hash != pinned
}

// open returns the file of a setting, or nil if there is none.
func (f *files) open(ctx context.Context, s settings.Setting) (file *source.File, err error) {
	if file, ok := f.opened[s.Name]; ok {
		return file, nil
	}
	paths := f.values.List(s.Name)
	switch {
	case slices.Contains(paths, standardInput) && !f.given.Has(s.Name):
		err = source.Badf("the ratings came from standard input and are needed again: give --%s", s.Name)
	case s.Name == "titles":
		file, err = f.openTitles(ctx)
	case s.IsPath(f.values[s.Name]):
		file, err = source.OpenAll(paths)
	case s.Name == "input" && f.values.Has("dataset"):
		file, err = f.openDataset(ctx, f.values["dataset"])
	}
	if err == nil {
		f.opened[s.Name] = file
	}
	return file, err
}

func (f *files) openTitles(ctx context.Context) (*source.File, error) {
	switch {
	case f.values.Has("titles"):
		return source.OpenTitles(f.values["titles"])
	case f.values["dataset"] == sampleName:
		return source.FromBytes("the sample's titles", sample.Titles()), nil
	}
	ratingsFile, err := f.open(ctx, settings.Setting{Name: "input", Path: "FILE"})
	if ratingsFile == nil || err != nil {
		return nil, err
	}
	return ratingsFile.TitlesBeside(), nil
}

func (f *files) openDataset(ctx context.Context, name string) (*source.File, error) {
	if name == sampleName {
		return source.FromBytes("the sample", sample.Ratings()), nil
	}
	path, err := source.Download(ctx, name, func(done, total int64) {
		if f.progress != nil {
			progress := pipeline.Progress{Done: done, Total: total}
			f.progress(pipeline.Event{Kind: pipeline.Advanced, Stage: "download", Progress: progress})
		}
	})
	if err != nil {
		return nil, err
	}
	return source.Open(path)
}

func (f *files) close() {
	for _, file := range f.opened {
		_ = file.Close() // it was only read
	}
}

// inMemory stands in for the input file. Its hash is that of the table, so the order of the ratings does not matter.
func inMemory(all []ratings.Rating, feedback string) (pipeline.File, error) {
	users := make([]string, len(all))
	items := make([]string, len(all))
	values := make([]float32, len(all))
	seconds := make([]uint32, len(all))
	for j, r := range all {
		users[j], items[j], values[j], seconds[j] = r.User, r.Item, r.Value, r.Seconds
	}
	if slices.Contains(seconds, 0) {
		seconds = nil
	}
	data, err := input.BuildAs(feedback, users, items, values, seconds)
	if err != nil {
		return pipeline.File{}, err
	}
	encoded, err := storage.Encode(data)
	if err != nil {
		return pipeline.File{}, err
	}
	return pipeline.File{Hash: string(encoded.Hash), Open: func(context.Context) (any, error) { return data, nil }}, nil
}

// SourceName words where a run's ratings came from.
func SourceName(values settings.Values) string {
	switch dataset := values["dataset"]; {
	case dataset == sampleName:
		return "the built-in synthetic sample"
	case dataset != "":
		return dataset + " (terms of use: " + source.Terms(dataset) + ")"
	case values["input"] == standardInput:
		return "standard input"
	case !values.Has("input"):
		return "ratings in memory"
	}
	return source.SomeOf(values.List("input"))
}
