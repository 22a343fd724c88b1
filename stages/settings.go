package stages

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/model"
)

// Settings are named as the command's flags are: Settings{"input": "u.data", "lambda": 10}.
// Values may be numbers, bools or their text. What is left out takes its default.
type Settings map[string]any

// settings declares every setting, once. Flags, config keys, cache keys, sweep axes and the
// reference page all derive from these tags; see pipeline.Setting.
type settings struct {
	Input        string `name:"input" stage:"ingest" path:"FILE" help:"ratings: a table, a matrix or a MAT file; a MovieLens folder or zip; - for standard input"`
	Dataset      string `name:"dataset" stage:"ingest" choices:"sample ml-100k ml-1m ml-10m ml-20m ml-25m ml-latest-small" help:"the built-in synthetic sample, or a MovieLens set to download once"`
	Test         string `name:"test" stage:"ingest" path:"FILE" help:"ratings to score on, in place of a split"`
	Titles       string `name:"titles" stage:"ingest" path:"FILE" help:"item titles and genres, if they are not beside the input"`
	MyRatings    string `name:"my-ratings" stage:"ingest" path:"FILE" help:"your own item,rating rows, which join the training rows as user me"`
	Variable     string `name:"variable" stage:"ingest" help:"the variable of a MAT file that holds the ratings"`
	TestVariable string `name:"test-variable" stage:"ingest" help:"the variable that holds the test ratings, in the test file or else the input"`
	Rows         string `name:"rows" stage:"ingest" choices:"items users" help:"read the input as a matrix with these as its rows"`
	Missing      string `name:"missing" stage:"ingest" help:"the value that stands for no rating"`
	Columns      string `name:"columns" stage:"ingest" help:"which columns hold the user, item, rating and time"`

	TestFraction float64 `name:"test-fraction" stage:"split" default:"0.2" range:"0 0.99" help:"share of the ratings to hold out; 0 trains on everything"`
	Split        string  `name:"split" stage:"split" default:"random" choices:"random per-user time" help:"hold out any ratings, a share of each user's, or the newest"`
	SplitSeed    int     `name:"split-seed" stage:"split" default:"1" range:"0 1e15" help:"seed of the split"`

	Normalize string  `name:"normalize" stage:"normalize" default:"baseline" choices:"baseline item-mean none" help:"offsets: the mean with learned user and item biases, each item's fixed mean, or none"`
	Damping   float64 `name:"damping" stage:"normalize" default:"3" range:"0 1e9" help:"pull of the baseline's biases towards zero, counted in ratings"`

	Features int    `name:"features" stage:"init" default:"60 gibbs=30" range:"1 1000" help:"length of each user's and item's vector"`
	Init     string `name:"init" stage:"init" default:"svd" choices:"svd random genres" path:"FILE" help:"where the vectors start; a file is a table of item features, or a MAT file with X or Theta"`
	Seed     int    `name:"seed" stage:"init" default:"1" range:"0 1e15" help:"seed of the start and the fit"`

	Solver         string  `name:"solver" stage:"optimize" default:"als" choices:"als lbfgs sgd gibbs" help:"how to fit; gibbs is the most accurate"`
	Lambda         float64 `name:"lambda" stage:"optimize" default:"auto" choices:"auto" range:"0 1e15" only:"als lbfgs sgd" help:"regularisation, on the textbook's scale (about 10 on MovieLens 100K), not per rating as in Spark or LIBMF (about 0.1); auto searches within the training rows"`
	LambdaExponent float64 `name:"lambda-exponent" stage:"optimize" default:"0.5" range:"0 2" only:"als lbfgs sgd" help:"scale each row's lambda by (its rating count / the mean count) to this power; 0 is the textbook objective"`
	Iterations     int     `name:"iterations" stage:"optimize" default:"100 lbfgs=1000" range:"0 1e6" help:"most iterations; raising it continues a fit"`
	Tolerance      float64 `name:"tolerance" stage:"optimize" default:"5e-4 sgd=1e-4 lbfgs=3e-8" range:"0 1" only:"als lbfgs sgd" help:"stop when an iteration changes the objective by less than this share; 0 never stops early"`
	Freeze         string  `name:"freeze" stage:"optimize" default:"none" choices:"none items users" only:"als lbfgs sgd" help:"keep this side as it starts, and learn only the other"`
	UseTime        bool    `name:"use-time" stage:"optimize" default:"false" only:"gibbs" help:"learn a shift for each of a user's visits"`

	Out    string `name:"out" stage:"export" path:"FOLDER" help:"where to export; by default a folder for each run, beside the store"`
	Format string `name:"format" stage:"export" default:"csv" choices:"csv npy mat" help:"format of the export"`

	Preset string `name:"preset" choices:"ex8" help:"exercise 8 of the Machine Learning course: item-mean, lambda 10 with exponent 0, 100 features, lbfgs"`
}

var presets = map[string]pipeline.Values{"ex8": {"normalize": model.ItemMean, "lambda": "10", "lambda-exponent": "0",
	"features": "100", "init": "svd", "solver": "lbfgs"}}

// Schema describes every setting.
var Schema = pipeline.Declare[settings]("solver")

// Names lists the stages in order.
var Names = []string{"ingest", "split", "normalize", "init", "optimize", "evaluate", "export"}

// readSettings checks what a user gave, and makes its paths independent of the working folder.
func readSettings(given Settings) (pipeline.Values, error) {
	values, err := Schema.Read(given)
	for _, s := range Schema.Settings {
		if value, ok := values[s.Name]; ok && err == nil && s.IsPath(value) && value != "-" {
			values[s.Name], err = filepath.Abs(value)
		}
	}
	return values, err
}

// resolve gives every setting its value: from the user, else a preset, else an earlier run, else its default.
func resolve(given, inherited pipeline.Values) (pipeline.Values, *settings, error) {
	has := func(name string) bool { return given[name] != "" }
	preset, inherited := presets[given["preset"]], maps.Clone(inherited)
	given = Schema.Applicable(preset, preset.With(given)).With(given)
	if has("input") && has("dataset") {
		return nil, nil, pipeline.Usagef("give --input or --dataset, not both")
	}
	if has("input") && given["input"] != inherited["input"] || has("dataset") && given["dataset"] != inherited["dataset"] {
		for name := range Schema.Of(inherited, "ingest") { // they described other data
			delete(inherited, name)
		}
	}
	values, err := Schema.Resolve(given, inherited)
	if err != nil {
		return nil, nil, err
	}
	delete(values, "preset")
	// A test file stands in for the split, until a later run asks for a fraction of both files.
	if has("test") && has("test-fraction") && given["test-fraction"] != "0" {
		return nil, nil, pipeline.Usagef("give --test or --test-fraction, not both")
	} else if has("test") || values["test"] != "" && !has("test-fraction") && inherited["test-fraction"] == "" {
		delete(values, "test-fraction")
	}
	if normalize := values["normalize"]; has("damping") && normalize != model.Baseline {
		return nil, nil, pipeline.Usagef("--damping has no use with --normalize %s", normalize)
	}
	values = useful(values)
	s := &settings{}
	Schema.Fill(s, values)
	if s.Solver == "gibbs" && s.Iterations == 0 {
		return nil, nil, pipeline.Usagef("--solver gibbs needs --iterations of 1 or more")
	}
	if err := s.inputOptions().Check(); err != nil {
		return nil, nil, pipeline.Mark(ErrUsage, err)
	}
	return values, s, nil
}

// useful leaves out the settings that the others make pointless.
func useful(values pipeline.Values) pipeline.Values {
	values = Schema.Applicable(values, values)
	if cmp.Or(values["normalize"], model.Baseline) != model.Baseline {
		delete(values, "damping")
	}
	if !slices.Contains([]string{"", "svd", "random"}, values["init"]) { // the features are given
		delete(values, "features")
	}
	return values
}

func (s *settings) inputOptions() input.Options {
	return input.Options{Variable: s.Variable, Rows: s.Rows, Missing: s.Missing, Columns: s.Columns}
}
