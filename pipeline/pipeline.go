package pipeline

import (
	"maps"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/storage"
)

// Pipeline is stages in the order in which they run.
type Pipeline []Definition

// Names lists the stages.
func (p Pipeline) Names() (names []string) {
	for _, d := range p {
		names = append(names, d.Name)
	}
	return names
}

// Schema lists the settings that the stages declare.
func (p Pipeline) Schema() (schema settings.Schema) {
	for _, d := range p {
		for _, s := range d.Settings {
			if !s.Borrowed {
				schema = append(schema, s)
			}
		}
	}
	return schema
}

// Stages makes every stage.
func (p Pipeline) Stages(config Config) (stages []Stage) {
	for _, d := range p {
		stages = append(stages, d.Stage(config))
	}
	return stages
}

// Identity is the same for the same settings on the same data, however they are copied out.
func (p Pipeline) Identity(config Config) storage.Key {
	all := settings.Values{}
	for _, s := range p.Stages(config) {
		if s.Copy == nil {
			maps.Copy(all, s.Settings)
		}
	}
	return KeyOf(all)
}

// Params returns the settings as the steps used them: typed, with the numbers that stages chose,
// and without those of skipped stages.
func (p Pipeline) Params(values settings.Values, steps Steps) map[string]any {
	params := map[string]any{}
	schema := p.Schema()
	for _, s := range p.Stages(Config{Values: values}) {
		if s.SkippedAfter(steps) != "" && !s.skippedByChoice() {
			continue
		}
		maps.Copy(params, schema.Typed(schema.Of(values, s.Name)))
		for name, number := range s.chosen(steps) {
			params[name] = number
		}
	}
	return params
}

// Remaining lists the stages that are neither among the steps nor skipped after them.
func (p Pipeline) Remaining(values settings.Values, steps Steps) (names []string) {
	for _, s := range remaining(p.Stages(Config{Values: values}), steps) {
		names = append(names, s.Name)
	}
	return names
}

func remaining(stages []Stage, steps Steps) []Stage {
	return slices.DeleteFunc(slices.Clone(stages), func(s Stage) bool {
		return steps.Find(s.Name) != nil || s.SkippedAfter(steps) != ""
	})
}

// Check refuses settings that the stages cannot serve after the steps so far, and given ones
// that would have no effect.
func (p Pipeline) Check(config Config, given settings.Values, steps Steps) error {
	schema := p.Schema()
	for _, s := range p.Stages(config) {
		if err := s.check(schema, given, steps); err != nil {
			return err
		}
	}
	return nil
}

func (s Stage) check(schema settings.Schema, given settings.Values, steps Steps) error {
	if why := s.SkippedAfter(steps); why != "" {
		return s.refuseGiven(schema, given, why)
	}
	chosen := s.chosen(steps)
	for _, setting := range schema {
		found, wasFound := chosen[setting.Name]
		wanted, isNumber := setting.Typed(given[setting.Name]).(float64)
		if wasFound && given.Has(setting.Name) && isNumber && wanted != found {
			return settings.Usagef("--%s is %v, but --%s gives %v", setting.Name, wanted, setting.DependsOn(), found)
		}
	}
	if s.Check == nil {
		return nil
	}
	return s.Check(steps)
}

// refuseGiven refuses the settings of a stage that the data leave without a use.
func (s Stage) refuseGiven(schema settings.Schema, given settings.Values, why string) error {
	if s.skippedByChoice() {
		return nil
	}
	for _, setting := range schema {
		if setting.Stage != s.Name || !given.Has(setting.Name) {
			continue
		}
		if setting.Instead != "" {
			why += "; its counterpart is --" + setting.Instead
		}
		return settings.Usagef("--%s has no use here, because %s", setting.Name, why)
	}
	return nil
}

// skippedByChoice says whether the stage's own settings turn it off, whatever the data.
func (s Stage) skippedByChoice() bool { return s.SkippedAfter(nil) != "" }

func (s Stage) chosen(steps Steps) map[string]float64 {
	if s.Chosen == nil || steps.Find(s.Name) == nil {
		return nil
	}
	return s.Chosen(steps)
}
