package stages

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/storage"
)

// Request asks for a run. The zero value runs every stage with the default settings, on the data
// and split of the latest run or else on the built-in sample.
type Request struct {
	Settings Settings
	Ratings  []Rating // in place of the "input" setting

	// Stage is the last stage to run. Setting it, or From, continues an earlier run: that run's
	// settings stand where the request gives none.
	Stage string
	From  string // the run to continue; the latest by default

	Tag      string
	Force    bool // recompute Stage, or every stage if there is none
	DryRun   bool // only say what would run, and store nothing
	Progress func(Event)

	resuming bool // it goes on with work whose files have been looked at
}

// Rating is one rating held in memory.
type Rating struct {
	User, Item string
	Value      float32
	Seconds    uint32 // Unix time; zero if unknown
}

func (request *Request) check() error {
	if request.Stage != "" && !slices.Contains(Names, request.Stage) {
		return pipeline.Usagef("there is no stage %q%s", request.Stage, pipeline.Suggestion(request.Stage, Names))
	}
	if _, err := strconv.Atoi(request.Tag); err == nil || request.Tag == "latest" || request.Tag == "best" || strings.ContainsFunc(request.Tag, unicode.IsSpace) {
		return pipeline.Usagef("--tag takes one word, but not a number, latest or best, since those name runs already")
	}
	if request.Ratings != nil && (request.Settings["input"] != nil || request.Settings["dataset"] != nil) {
		return pipeline.Usagef("give ratings in memory or an input, not both")
	}
	return nil
}

// newJob resolves a request into settings and the hashes of its files. The caller closes j.files.
func newJob(ctx context.Context, store *storage.Store, request Request) (*job, error) {
	given, err := readSettings(request.Settings)
	if err = cmp.Or(err, request.check()); err != nil {
		return nil, err
	}
	if given["test-variable"] != "" && given["test"] == "" { // both parts are in one MAT file
		if given["test"] = given["input"]; given["input"] == "" || given["input"] == "-" {
			return nil, pipeline.Usagef("--test-variable needs the file, as --input or --test")
		}
	}
	j := &job{Request: request, store: store, given: given}
	if store != nil {
		if j.runs, err = (&Project{store}).Runs(ctx); err != nil && !errors.Is(err, storage.ErrNoStore) {
			return nil, err
		}
	}
	if len(j.runs) > 0 || request.From != "" {
		if j.parent, err = Pick(j.runs, request.From); err != nil {
			return nil, err
		}
	}
	newData := given["input"] != "" || given["dataset"] != "" || request.Ratings != nil
	switch {
	case j.parent == nil:
	case j.continues():
		j.inherited = maps.Clone(j.parent.record.Settings)
		if !request.resuming { // another run must not write over this one's export
			delete(j.inherited, "out")
		}
	case !newData:
		j.inherited = dataSettings(j.parent.record.Settings)
	}
	if request.Ratings != nil {
		maps.DeleteFunc(j.inherited, func(name, _ string) bool { return Schema.Of(j.inherited, "ingest")[name] != "" })
	} else if j.inherited == nil && !newData {
		given["dataset"] = "sample"
	}
	return j, j.settle(ctx, newData)
}

func (j *job) settle(ctx context.Context, newData bool) (err error) {
	if j.values, j.settings, err = resolve(j.given, j.inherited); err != nil {
		return err
	}
	j.files = &files{job: j, opened: map[string]*source.File{}, hashed: map[string]bool{}}
	if err = j.files.hash(ctx, newData); err != nil {
		j.files.close()
	}
	return err
}

// dataSettings returns the settings that decide the training and test rows, with their files pinned.
func dataSettings(values pipeline.Values) pipeline.Values {
	return Schema.Of(values, "ingest", "split").With(hashesIn(values, dataFiles...))
}

func (j *job) continues() bool { return j.Stage != "" || j.From != "" }

// own returns a stage's settings as its key holds them: files by content, and no paths.
func (j *job) own(stage string) pipeline.Values {
	values := Schema.Of(j.values, stage)
	for _, s := range Schema.Settings {
		if s.Stage == stage {
			if maps.Copy(values, hashesIn(j.values, s.Name)); s.IsPath(values[s.Name]) || s.Name == "dataset" {
				delete(values, s.Name)
			}
		}
	}
	return values
}

// identity is the same for the same settings on the same data, however they are exported.
func (j *job) identity() storage.Key {
	all := pipeline.Values{}
	for _, stage := range Names[:len(Names)-1] {
		all = all.With(j.own(stage))
	}
	return storage.KeyOf(all.Manifest())
}

// extendsParent says whether the job only takes a partial run further, so that it needs no new number.
func (j *job) extendsParent() bool {
	if j.parent == nil || !j.continues() || j.parent.Status != storage.StatusPartial {
		return false
	}
	before := &job{values: j.parent.record.Settings}
	return !slices.ContainsFunc(j.parent.Stages, func(s Step) bool { return !maps.Equal(before.own(s.Name), j.own(s.Name)) })
}

// checkFit refuses settings that the data, as far as they are known, cannot serve.
func (j *job) checkFit() error {
	const mostFloats = 4e9
	data := pipeline.Facts[Ingested](j.chain.Steps, "ingest")
	if rows := data.Users + data.Items; float64(rows)*float64(j.settings.Features) > mostFloats {
		return pipeline.Usagef("--features %d for %d users and items is past the limit of %.0f numbers in a model", j.settings.Features, rows, mostFloats)
	}
	if !data.HasTimes {
		why := cmp.Or(data.TimesProblem, sourceName(j.values)+" has none")
		if j.settings.UseTime {
			return badInput("--use-time needs the ratings' times: %s", why)
		} else if j.settings.Split == ratings.ByTime {
			return badInput("--split time needs the ratings' times: %s", why)
		}
	}
	if start := pipeline.Facts[Start](j.chain.Steps, "init"); start != nil {
		if given := j.given["features"]; given != "" && given != strconv.Itoa(start.Features) {
			return pipeline.Usagef("--features is %s, but --init gives %d", given, start.Features)
		} else if j.settings.Freeze == "users" && start.UsersMissing > 0 && start.UsersGiven == 0 ||
			j.settings.Freeze == "items" && start.ItemsMissing > 0 && start.ItemsGiven == 0 {
			return pipeline.Usagef("--freeze %s needs their vectors, which --init does not give", j.settings.Freeze)
		}
	}
	return nil
}
