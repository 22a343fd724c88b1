package settings

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Values are settings by name, each in the one spelling that keys and stored runs use, so that
// 1e1 is 10. A setting without a value is left out.
type Values map[string]string

// separator joins the values of a setting that repeats. No path can hold it.
const separator = "\x00"

// With returns a copy of v that the others override in turn.
func (v Values) With(others ...Values) Values {
	all := Values{}
	maps.Copy(all, v)
	for _, other := range others {
		maps.Copy(all, other)
	}
	return all
}

// Without returns a copy of v that lacks the named settings.
func (v Values) Without(names ...string) Values {
	rest := v.With()
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// Has says whether a setting has a value.
func (v Values) Has(name string) bool { return v[name] != "" }

// List returns each value of a setting that repeats, the one value of another, or nothing.
func (v Values) List(name string) []string {
	if !v.Has(name) {
		return nil
	}
	return strings.Split(v[name], separator)
}

// SetList is the reverse of List.
func (v Values) SetList(name string, values []string) { v[name] = strings.Join(values, separator) }

func (v Values) get(name string) string { return v[name] }

// Elements returns the elements of a slice of any type, or else the value alone.
func Elements(value any) []any {
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return []any{value}
	}
	elements := make([]any, list.Len())
	for j := range elements {
		elements[j] = list.Index(j).Interface()
	}
	return elements
}

// Parse checks a value as a user gave it, and returns its spelling in Values.
func (s Setting) Parse(given any) (string, error) {
	elements := Elements(given)
	if len(elements) == 0 || len(elements) > 1 && !s.Repeats {
		return "", Usagef("--%s takes one value, not %d; a list is for sweep", s.Name, len(elements))
	}
	texts := make([]string, len(elements))
	for j, element := range elements {
		text, err := s.canonical(fmt.Sprint(element))
		if err != nil {
			return "", err
		}
		texts[j] = text
	}
	return strings.Join(texts, separator), nil
}

func (s Setting) canonical(text string) (string, error) {
	if word := strings.ToLower(strings.TrimSpace(text)); slices.Contains(s.Choices, word) {
		return word, nil
	}
	switch s.Kind {
	case Text:
		if text != "" && (s.Path != "" || len(s.Choices) == 0) {
			return text, nil
		}
	case Switch:
		if on, err := strconv.ParseBool(text); err == nil {
			return strconv.FormatBool(on), nil
		}
	case Whole, Real:
		if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && s.allows(number) {
			return FormatNumber(number), nil
		}
	}
	hint := Suggestion(text, s.Choices)
	if strings.Contains(text, ",") {
		hint = "; a list is for sweep, and a decimal point is a dot"
	}
	return "", Usagef("--%s takes %s, not %q%s", s.Name, strings.Join(s.wanted(), " or "), text, hint)
}

// FormatNumber spells a number as Values do.
func FormatNumber(number float64) string {
	if number == 0 {
		return "0" // never -0
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

func (s Setting) allows(number float64) bool {
	inRange := s.Min <= number && number <= s.Max
	return inRange && (s.Kind == Real || number == math.Trunc(number))
}

// wanted words what the setting takes, for an error.
func (s Setting) wanted() []string {
	switch {
	case s.Kind == Switch:
		return []string{"true", "false"}
	case s.Kind == Whole:
		return append([]string{fmt.Sprintf("a whole number from %.10g to %.10g", s.Min, s.Max)}, s.Choices...)
	case s.Kind == Real:
		return append([]string{fmt.Sprintf("a number from %.10g to %.10g", s.Min, s.Max)}, s.Choices...)
	case len(s.Choices) == 0:
		return []string{"a value"}
	}
	return s.Choices
}

// Typed returns one of the setting's Values as a float64, a bool, a string or, if it has several, a []string.
func (s Setting) Typed(value string) any {
	switch {
	case s.Kind == Switch:
		return value == "true"
	case strings.Contains(value, separator):
		return strings.Split(value, separator)
	case s.Kind == Text || slices.Contains(s.Choices, value):
		return value
	}
	number, _ := strconv.ParseFloat(value, 64)
	return number
}

// Useful returns the values of those of the declared settings that have a use.
func Useful(declared []Setting, values Values) Values {
	useful := Values{}
	for _, s := range declared {
		if values.Has(s.Name) && s.hasUse(values.get) {
			useful[s.Name] = values[s.Name]
		}
	}
	return useful
}

// Fill returns the struct that declared the settings, holding the values.
func Fill[T any](declared []Setting, values Values) (filled T) {
	for _, s := range declared {
		if values.Has(s.Name) {
			set(reflect.ValueOf(&filled).Elem().Field(s.field), values[s.Name])
		}
	}
	return filled
}

func set(field reflect.Value, value string) {
	number, err := strconv.ParseFloat(value, 64)
	switch field.Kind() {
	case reflect.String:
		field.SetString(value)
	case reflect.Slice:
		field.Set(reflect.ValueOf(strings.Split(value, separator)))
	case reflect.Bool:
		field.SetBool(value == "true")
	case reflect.Int:
		field.SetInt(int64(number))
	case reflect.Float64:
		field.SetFloat(number)
	case reflect.Pointer:
		field.Set(reflect.ValueOf(&number))
	case reflect.Struct: // a Tunable
		if err != nil {
			field.FieldByName("Word").SetString(value)
		} else {
			set(field.FieldByName("Value"), value)
		}
	}
}
