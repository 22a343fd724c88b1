package request

import (
	"maps"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
)

// shorthands are the settings that only say how to resolve others. No run stores them.
type shorthands struct {
	Preset string `name:"preset" choices:"ex8" help:"exercise 8 of the Machine Learning course: item-mean, lambda 10 with exponent 0, 100 features, lbfgs, lists by rating"`

	PoolTest bool `name:"pool-test" help:"add the test file's ratings to the input, and hold out --test-fraction of both"`
}

var presets = map[string]settings.Values{
	"ex8": {
		"normalize":       "item-mean",
		"features":        "100",
		"init":            "svd",
		"solver":          "lbfgs",
		"lambda":          "10",
		"lambda-exponent": "0",
		"new-items":       "none",
		"rank-by":         "rating",
	},
}

// Schema lists all that a user may give: the stages' settings, and the shorthands.
func Schema(p pipeline.Pipeline) settings.Schema {
	return append(p.Schema(), settings.Declare[shorthands]("")...)
}

// Values resolves what a user gave, for a run that inherits nothing.
func Values(schema settings.Schema, given settings.Values) (settings.Values, error) {
	_, values, err := resolve(schema, given, inheritance{})
	return values, err
}

// Useful leaves out of what a user gave the settings that the others leave without a use.
func Useful(schema settings.Schema, given settings.Values) settings.Values {
	resolved := schema.Resolve(presets[given["preset"]].With(given))
	useful := given.With()
	for _, s := range schema {
		if !resolved.Has(s.Name) {
			delete(useful, s.Name)
		}
	}
	return useful
}

// resolve gives every setting its value: from the user, else a preset, else the parent, else its default.
// It also returns those that come from the user or the preset.
func resolve(schema settings.Schema, typed settings.Values, base inheritance) (given, values settings.Values, err error) {
	given = typed.Without("preset", "pool-test")
	preset := presets[typed["preset"]]
	chosen := base.chosen.With(preset, given)
	if chosen.Has("test-variable") && !chosen.Has("test") { // both parts are in one MAT file
		if input := chosen.List("input"); len(input) != 1 || input[0] == standardInput {
			return nil, nil, settings.Usagef("--test-variable needs the file, as --input or --test")
		}
		chosen["test"] = chosen["input"]
		given["test"] = chosen["input"]
	}
	values = schema.Resolve(chosen)
	if err := schema.CheckUse(given, values); err != nil {
		return nil, nil, err
	}
	standsIn, err := testFileStandsIn(given, values, base, typed["pool-test"] == "true")
	if standsIn {
		delete(values, "test-fraction")
	}
	for name, value := range preset {
		if values[name] == value {
			given[name] = value
		}
	}
	return given, values, err
}

// testFileStandsIn says whether the test rows are those of the test file. They are until a request
// pools both files: by saying so, or by giving a fraction for a run that it continues.
func testFileStandsIn(given, values settings.Values, base inheritance, pool bool) (bool, error) {
	switch {
	case pool && !values.Has("test"):
		return false, settings.Usagef("--pool-test needs --test")
	case pool || !values.Has("test"):
		return false, nil
	case !given.Has("test"):
		return !given.Has("test-fraction") && !base.values.Has("test-fraction"), nil
	case given.Has("test-fraction") && given["test-fraction"] != "0":
		return false, settings.Usagef("give --test or --test-fraction, not both; to split both files anew, add --pool-test")
	}
	return true, nil
}

// Fewest returns the fewest settings that resolve to the given values in a new store.
func Fewest(schema settings.Schema, values settings.Values) settings.Values {
	fewest := values.With()
	if values.Has("test") && values.Has("test-fraction") {
		fewest["pool-test"] = "true"
	}
	wanted, _ := Values(schema, fewest)
	for _, s := range slices.Backward(schema) {
		without := fewest.Without(s.Name)
		if resolved, err := Values(schema, without); err == nil && maps.Equal(resolved, wanted) {
			fewest = without
		}
	}
	return fewest
}
