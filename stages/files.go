package stages

import (
	"context"
	"os"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/sample"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/storage"
)

// dataFiles are the settings that name the files of ingest.
var dataFiles = []string{"input", "titles", "test", "my-ratings"}

// files are the files that a job's settings name. They enter keys by their bytes. One that an
// earlier run has read is pinned to its hash then, so it may be gone, unless a stage needs it again.
type files struct {
	job     *job
	opened  map[string]*source.File
	hashed  map[string]bool // as opposed to pinned
	memory  *input.Data
	changed []string // pinned files that now hold something else
}

func hashesIn(values pipeline.Values, names ...string) pipeline.Values {
	hashes := pipeline.Values{}
	for _, name := range names {
		if hash := values[name+pipeline.FileSuffix]; hash != "" {
			hashes[name+pipeline.FileSuffix] = hash
		}
	}
	return hashes
}

// hash adds each file's hash to the job's values.
func (f *files) hash(ctx context.Context, newData bool) error {
	j := f.job
	rereads := newData || j.Stage == "ingest" && !j.resuming || j.inherited == nil
	for _, name := range append(dataFiles, "init") {
		if j.given[name] == "" && j.values[name] == j.inherited[name] && (!rereads || name == "init") {
			j.values = j.values.With(hashesIn(j.inherited, name))
			if !j.resuming {
				f.noteIfChanged(ctx, name)
			}
			continue
		}
		file, err := f.open(ctx, name)
		if file != nil && err == nil {
			j.values[name+pipeline.FileSuffix], err = file.Hash(ctx)
			f.hashed[name] = true
		}
		if err != nil {
			return err
		}
	}
	if j.Ratings == nil {
		return nil
	}
	var err error
	if f.memory, err = build(j.Ratings); err != nil {
		return err
	}
	encoded, err := storage.Encode(f.memory)
	if err == nil {
		j.values["input"+pipeline.FileSuffix] = string(encoded.Hash)
	}
	return err
}

func (f *files) noteIfChanged(ctx context.Context, name string) {
	path, pinned := f.job.values[name], f.job.values[name+pipeline.FileSuffix]
	if info, err := os.Stat(path); pinned == "" || err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		return
	}
	if file, err := f.open(ctx, name); err == nil && file != nil {
		if hash, err := file.Hash(ctx); err == nil && hash != pinned {
			f.changed = append(f.changed, path)
		}
	}
}

func build(all []Rating) (*input.Data, error) {
	users, items, values := make([]string, len(all)), make([]string, len(all)), make([]float32, len(all))
	var seconds []uint32
	for j, r := range all {
		if users[j], items[j], values[j] = r.User, r.Item, r.Value; r.Seconds != 0 {
			seconds = append(seconds, r.Seconds)
		}
	}
	if len(seconds) < len(all) {
		seconds = nil
	}
	return input.Build(users, items, values, seconds)
}

// open returns the file of a setting, or nil if there is none.
func (f *files) open(ctx context.Context, name string) (file *source.File, err error) {
	if file, ok := f.opened[name]; ok {
		return file, nil
	}
	j := f.job
	setting, _ := Schema.Lookup(name)
	switch path := j.values[name]; {
	case path == "-" && j.given[name] == "":
		return nil, badInput("the ratings came from standard input and are needed again: give --%s", name)
	case path != "" && name == "titles":
		file, err = source.OpenTitles(path)
	case path != "" && setting.IsPath(path):
		file, err = source.Open(path)
	case name == "input" && j.settings.Dataset == "sample":
		file = source.FromBytes("the sample", sample.Ratings())
	case name == "titles" && j.settings.Dataset == "sample":
		file = source.FromBytes("the sample's titles", sample.Titles())
	case name == "input" && j.settings.Dataset != "":
		file, err = f.download(ctx)
	case name == "titles":
		if file, err = f.open(ctx, "input"); file != nil {
			file = file.TitlesBeside()
		}
	}
	if err == nil {
		f.opened[name] = file
	}
	return file, err
}

func (f *files) download(ctx context.Context) (*source.File, error) {
	path, err := source.Download(ctx, f.job.settings.Dataset, func(done, total int64) {
		f.job.report(Event{Kind: Advanced, Stage: "download", Done: done, Total: total})
	})
	if err != nil {
		return nil, err
	}
	return source.Open(path)
}

// read returns the file that the job's keys speak of, or nil if they speak of none.
func (f *files) read(ctx context.Context, name string) (*source.File, error) {
	wanted := f.job.values[name+pipeline.FileSuffix]
	if wanted == "" {
		return nil, nil
	} else if f.hashed[name] {
		return f.opened[name], nil
	}
	file, err := f.open(ctx, name)
	if err != nil {
		return nil, err
	} else if file == nil {
		return nil, badInput("the %s file of the earlier run is needed again: give --%s", name, name)
	}
	hash, err := file.Hash(ctx)
	if err == nil && hash != wanted {
		err = badInput("%s has changed since the earlier run read it: to use it as it is now, give --%s", file.Name, name)
	}
	return file, err
}

func (f *files) close() {
	for _, file := range f.opened {
		if file != nil {
			_ = file.Close() // it was only read
		}
	}
}

func sourceName(values pipeline.Values) string {
	switch dataset := values["dataset"]; {
	case dataset == "sample":
		return "the built-in synthetic sample"
	case dataset != "":
		return dataset + " (terms of use: " + source.Terms(dataset) + ")"
	case values["input"] == "-":
		return "standard input"
	case values["input"] == "":
		return "ratings in memory"
	}
	return values["input"]
}
