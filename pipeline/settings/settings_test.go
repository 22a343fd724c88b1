package settings_test

import (
	"errors"
	"maps"
	"reflect"
	"testing"

	"github.com/cofipipe/cofipipe/pipeline/settings"
)

type oven struct {
	Mode    string                    `name:"mode" default:"bake" choices:"bake grill"`
	Minutes int                       `name:"minutes" default:"60 grill=10" by:"mode" range:"1 600"`
	Heat    settings.Tunable[float64] `name:"heat" default:"auto" choices:"auto" range:"0 300" only:"mode=bake"`
	Fan     bool                      `name:"fan" default:"true" neutral:"false"`
	Rest    *float64                  `name:"rest" range:"-5 5"`
	Recipes []string                  `name:"recipe" path:"FILE"`
}

var schema = settings.Schema(settings.Declare[oven]("oven"))

func TestAValueHasOneSpellingAndFillsItsField(t *testing.T) {
	given, err := schema.Parse(map[string]any{"minutes": "1e1", "heat": 180.5, "fan": "F", "rest": -2, "recipe": []string{"a", "b"}})
	if err != nil || given["minutes"] != "10" {
		t.Fatalf("%q, %v", given, err)
	}
	want := oven{Mode: "bake", Minutes: 10, Heat: settings.Tunable[float64]{Value: 180.5}, Rest: new(-2.0), Recipes: []string{"a", "b"}}
	if got := settings.Fill[oven](schema, schema.Resolve(given)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := settings.Fill[oven](schema, schema.Resolve(nil)); !got.Heat.IsAuto() || got.Rest != nil || !got.Fan {
		t.Errorf("the defaults are %+v", got)
	}
}

func TestBadValuesAreWrongUsage(t *testing.T) {
	for _, given := range []map[string]any{
		{"minuets": 1}, {"minutes": 0}, {"minutes": 601}, {"minutes": 1.5}, {"minutes": []int{1, 2}},
		{"heat": "NaN"}, {"mode": "fry"}, {"fan": "maybe"}, {"recipe": ""}, {"recipe": []string{}},
	} {
		if _, err := schema.Parse(given); !errors.Is(err, settings.ErrUsage) {
			t.Errorf("%v gives %v", given, err)
		}
	}
	given := settings.Values{"mode": "grill", "heat": "200"}
	if err := schema.CheckUse(given, schema.Resolve(given)); !errors.Is(err, settings.ErrUsage) {
		t.Errorf("a setting without a use gives %v", err)
	}
}

func TestAContinuedRunKeepsWhatItsUserChose(t *testing.T) {
	stored := schema.Stored(settings.Values{"mode": "bake", "minutes": "60", "heat": "200"}) // from before there was a fan
	for minutes, named := range map[string][]string{"10": nil, "60": {"minutes"}} {
		got := schema.Resolve(schema.Chosen(stored, named).With(settings.Values{"mode": "grill"}))
		if want := (settings.Values{"mode": "grill", "minutes": minutes, "fan": "false"}); !maps.Equal(got, want) {
			t.Errorf("having named %v: got %v, want %v", named, got, want)
		}
	}
}
