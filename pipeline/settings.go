package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// ErrUsage marks a request that is wrong whatever the data: an unknown setting, a bad value.
var ErrUsage = errors.New("wrong usage")

// Usagef returns an error that is ErrUsage.
func Usagef(format string, args ...any) error { return Mark(ErrUsage, fmt.Errorf(format, args...)) }

// Mark returns err, with its text unchanged, as an error that is also kind.
func Mark(kind, err error) error { return marked{err, kind} }

type marked struct{ error, kind error }

func (m marked) Error() string   { return m.error.Error() }
func (m marked) Unwrap() []error { return []error{m.error, m.kind} }

// Setting is read from the tags of one struct field, which is a string, int, float64 or bool:
//
//	name, stage, help
//	default:"60 gibbs=30"  a value, then others for some values of the schema's selector
//	only:"als sgd"         the selector's values for which the setting has a use
//	choices:"svd random"   the words allowed; a number setting reads its word as NaN
//	range:"0 1"            the least and greatest number
//	path:"FILE"            anything but a choice is a path, which enters no key
type Setting struct {
	Name, Stage, Help, Path string
	Defaults, Only, Choices []string
	Min, Max                float64
	Kind                    reflect.Kind
	field                   int
}

// Schema is the settings that a struct declares.
type Schema struct {
	Settings []Setting
	selector string // the setting that others' defaults and uses depend on
}

// Values are settings by name, in canonical spelling. A setting without a value is left out.
type Values map[string]string

// Declare reads a schema from the fields of T.
func Declare[T any](selector string) *Schema {
	schema := &Schema{selector: selector}
	for f := range reflect.TypeFor[T]().Fields() {
		s := Setting{Name: f.Tag.Get("name"), Stage: f.Tag.Get("stage"), Help: f.Tag.Get("help"), Path: f.Tag.Get("path"),
			Defaults: strings.Fields(f.Tag.Get("default")), Only: strings.Fields(f.Tag.Get("only")),
			Choices: strings.Fields(f.Tag.Get("choices")), Kind: f.Type.Kind(), field: f.Index[0]}
		_, _ = fmt.Sscan(f.Tag.Get("range"), &s.Min, &s.Max) // only numbers have a range
		schema.Settings = append(schema.Settings, s)
	}
	return schema
}

// Lookup finds a setting by name.
func (schema *Schema) Lookup(name string) (Setting, error) {
	var names []string
	for _, s := range schema.Settings {
		if names = append(names, s.Name); s.Name == name {
			return s, nil
		}
	}
	return Setting{}, Usagef("unknown setting %q%s", name, Suggestion(name, names))
}

// Suggestion returns "; did you mean …?" if one of the names is close to the word.
func Suggestion(word string, names []string) string {
	best, nearest := "", 2+len(word)/4
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), name); distance < min(nearest, len(word)) {
			best, nearest = fmt.Sprintf("; did you mean %q?", name), distance
		}
	}
	return best
}

// Canonical checks a value and spells it the one way that keys use, so that 1e1 is 10.
func (s Setting) Canonical(text string) (string, error) {
	if word := strings.ToLower(strings.TrimSpace(text)); slices.Contains(s.Choices, word) {
		return word, nil
	}
	wanted := s.Choices
	switch s.Kind {
	case reflect.String:
		if text != "" && (s.Path != "" || len(s.Choices) == 0) {
			return text, nil
		} else if len(wanted) == 0 {
			wanted = []string{"a value"}
		}
	case reflect.Bool:
		if value, err := strconv.ParseBool(text); err == nil {
			return strconv.FormatBool(value), nil
		}
		wanted = []string{"true", "false"}
	default:
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err == nil && value >= s.Min && value <= s.Max && (s.Kind != reflect.Int || value == math.Trunc(value)) {
			return strconv.FormatFloat(math.Abs(value), 'f', -1, 64), nil
		}
		kind := map[bool]string{true: "whole number", false: "number"}[s.Kind == reflect.Int]
		wanted = append([]string{fmt.Sprintf("a %s from %.10g to %.10g", kind, s.Min, s.Max)}, wanted...)
	}
	hint := Suggestion(text, s.Choices)
	if strings.Contains(text, ",") {
		hint = "; a list is for sweep, and a decimal point is a dot"
	}
	return "", Usagef("--%s takes %s, not %q%s", s.Name, strings.Join(wanted, " or "), text, hint)
}

// Takes words the values of the setting for a help page: "svd|random|FILE".
func (s Setting) Takes() string {
	other := map[reflect.Kind]string{reflect.Int: "N", reflect.Float64: "X", reflect.String: s.Path}[s.Kind]
	if other == "" && len(s.Choices) == 0 {
		other = "TEXT"
	}
	return strings.Trim(strings.Join(s.Choices, "|")+"|"+other, "|")
}

// IsPath says whether a value of the setting names a file or folder.
func (s Setting) IsPath(value string) bool { return s.Path != "" && !slices.Contains(s.Choices, value) }

// Typed returns a canonical value as a number, a bool or a string.
func (s Setting) Typed(value string) any {
	if number, err := strconv.ParseFloat(value, 64); err == nil && s.Kind != reflect.String {
		return number
	} else if s.Kind == reflect.Bool {
		return value == "true"
	}
	return value
}

// Read checks settings as a user gave them.
func (schema *Schema) Read(given map[string]any) (Values, error) {
	values := Values{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		s, err := schema.Lookup(name)
		if err == nil {
			values[name], err = s.Canonical(fmt.Sprint(given[name]))
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (schema *Schema) selected(values Values) string {
	if value, ok := values[schema.selector]; ok {
		return value
	}
	s, _ := schema.Lookup(schema.selector)
	return s.Defaults[0]
}

func (schema *Schema) applies(s Setting, values Values) bool {
	return len(s.Only) == 0 || slices.Contains(s.Only, schema.selected(values))
}

// Applicable returns those of some values that have a use alongside others.
func (schema *Schema) Applicable(some, others Values) Values {
	return schema.filter(some, func(s Setting) bool { return schema.applies(s, others) })
}

// defaultOf returns a setting's default alongside the values, or "" if it has none.
func (schema *Schema) defaultOf(s Setting, values Values) (value string) {
	for j, option := range s.Defaults {
		if special, ok := strings.CutPrefix(option, schema.selected(values)+"="); ok || j == 0 {
			value, _ = s.Canonical(special)
		}
	}
	return value
}

// Resolve fills in what was not given from what is inherited, and then from the defaults.
// An inherited value is dropped if it has no use now, or if it was merely another selection's default.
func (schema *Schema) Resolve(given, inherited Values) (Values, error) {
	values := Values{schema.selector: cmp.Or(given[schema.selector], schema.selected(inherited))}
	for _, s := range schema.Settings {
		value, isGiven := given[s.Name]
		if !schema.applies(s, values) {
			if isGiven && value != schema.defaultOf(s, values) {
				return nil, Usagef("--%s has no use with --%s %s; it is for %s", s.Name, schema.selector,
					values[schema.selector], strings.Join(s.Only, ", "))
			}
			continue
		}
		if !isGiven && inherited[s.Name] != schema.defaultOf(s, inherited) {
			value = inherited[s.Name]
		}
		if value = cmp.Or(value, schema.defaultOf(s, values)); value != "" {
			values[s.Name] = value
		}
	}
	return values, nil
}

// Fill sets the fields of the struct that declared the schema.
func (schema *Schema) Fill(into any, values Values) {
	for _, s := range schema.Settings {
		if text, ok := values[s.Name]; ok {
			field, value := reflect.ValueOf(into).Elem().Field(s.field), s.Typed(text)
			if _, isWord := value.(string); isWord && s.Kind != reflect.String {
				value = math.NaN()
			}
			field.Set(reflect.ValueOf(value).Convert(field.Type()))
		}
	}
}

// Of returns the values that belong to the given stages.
func (schema *Schema) Of(values Values, stages ...string) Values {
	return schema.filter(values, func(s Setting) bool { return slices.Contains(stages, s.Stage) })
}

func (schema *Schema) filter(values Values, keep func(Setting) bool) Values {
	some := Values{}
	for _, s := range schema.Settings {
		if value, ok := values[s.Name]; ok && keep(s) {
			some[s.Name] = value
		}
	}
	return some
}
