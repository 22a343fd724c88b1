package settings

import (
	"maps"
	"slices"
	"strings"
)

// Schema is all the settings of a pipeline, in the order of its stages.
type Schema []Setting

// Lookup finds a setting by name.
func (schema Schema) Lookup(name string) (Setting, error) {
	for _, s := range schema {
		if s.Name == name {
			return s, nil
		}
	}
	var names []string
	for _, s := range schema {
		names = append(names, s.Name)
	}
	return Setting{}, Usagef("unknown setting %q%s", name, Suggestion(name, names))
}

// Parse checks settings as a user gave them: as numbers, bools or text.
func (schema Schema) Parse(given map[string]any) (Values, error) {
	values := Values{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		s, err := schema.Lookup(name)
		if err != nil {
			return nil, err
		}
		values[name], err = s.Parse(given[name])
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Typed is the reverse of Parse.
func (schema Schema) Typed(values Values) map[string]any {
	typed := map[string]any{}
	for _, s := range schema {
		if values.Has(s.Name) {
			typed[s.Name] = s.Typed(values[s.Name])
		}
	}
	return typed
}

// Of returns the values that belong to the given stages.
func (schema Schema) Of(values Values, stages ...string) Values {
	some := Values{}
	for _, s := range schema {
		if values.Has(s.Name) && slices.Contains(stages, s.Stage) {
			some[s.Name] = values[s.Name]
		}
	}
	return some
}

// Stored completes the values of a stored run: a setting that did not exist then was at its neutral value.
func (schema Schema) Stored(values Values) Values {
	complete := values.With()
	for _, s := range schema {
		if s.Neutral != "" && !values.Has(s.Name) && s.hasUse(complete.get) {
			complete[s.Name] = s.Neutral
		}
	}
	return complete
}

// Chosen returns what a run passes on to one that continues it: the values that its user gave, by
// name, and those that differ from their defaults. The rest follow their defaults anew.
func (schema Schema) Chosen(values Values, given []string) Values {
	chosen := Values{}
	for _, s := range schema {
		isDefault := values[s.Name] == s.defaultBeside(values.get)
		if values.Has(s.Name) && (!isDefault || slices.Contains(given, s.Name)) {
			chosen[s.Name] = values[s.Name]
		}
	}
	return chosen
}

// Resolve fills in the defaults, and leaves out the settings that have no use beside the others.
func (schema Schema) Resolve(chosen Values) Values {
	// A default or a use can depend on another setting, whose value is worked out first.
	var valueOf func(name string) string
	valueOf = func(name string) string {
		s, _ := schema.Lookup(name)
		switch {
		case !s.hasUse(valueOf):
			return ""
		case chosen.Has(name):
			return chosen[name]
		}
		return s.defaultBeside(valueOf)
	}
	values := Values{}
	for _, s := range schema {
		if value := valueOf(s.Name); value != "" {
			values[s.Name] = value
		}
	}
	return values
}

// CheckUse refuses a given setting that has no use beside the resolved ones, unless it is at its default.
func (schema Schema) CheckUse(given, resolved Values) error {
	for _, s := range schema {
		if !given.Has(s.Name) || s.Only.holds(resolved.get) || given[s.Name] == s.defaultBeside(resolved.get) {
			continue
		}
		other := s.Only.Setting
		return Usagef("--%s has no use with --%s %s; it is for %s",
			s.Name, other, resolved[other], strings.Join(s.Only.Values, ", "))
	}
	return nil
}

// NamesOf lists the settings of a stage.
func (schema Schema) NamesOf(stage string) (names []string) {
	for _, s := range schema {
		if s.Stage == stage {
			names = append(names, s.Name)
		}
	}
	return names
}
