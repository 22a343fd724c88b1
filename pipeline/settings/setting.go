// Package settings declares, checks and resolves the settings of a pipeline.
//
// A setting is declared once, as a tagged field of its stage's struct. Flags, config keys, cache
// keys, sweep axes and the reference page all derive from that. What a user gives is checked once
// and kept in one spelling, as Values. A stage gets its struct, filled in.
package settings

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Setting is read from one struct field. The field is a string, []string, bool, int, float64,
// *float64 (nil if not set) or Tunable. Its tags are:
//
//	name:"features"           the name of its flag and config key
//	help:"…"                  one line for people
//	default:"60 gibbs=30"     a value, then others for some values of the setting named by the tag by
//	choices:"svd random"      the words allowed
//	range:"0 1"               the least and the greatest number
//	path:"FILE"               anything but a choice is a path; a file enters keys by its bytes
//	only:"solver=als,sgd"     otherwise it has no use, and giving it is an error
//	free:"init=svd,random"    otherwise its stage finds the value, and a given one must agree
//	neutral:"rating"          the value that behaves as before the setting existed; keys leave it out
//	auto:"3"                  what auto is to this stage and its key; a later stage borrows it, and chooses
//	key:"-"                   it enters no key, because another part of the key stands for it
//	instead:"rank-lambda"     the setting to suggest when its stage is skipped
//	borrow:"split"            in place of name: a setting that another stage declares
type Setting struct {
	Name, Stage, Help string
	Kind              Kind
	Repeats           bool // it takes several values
	Choices           []string
	Min, Max          float64
	Path              string // "FILE", "FOLDER" or empty
	Defaults          []string
	DefaultsBy        string
	Only, Free        Condition
	Neutral           string
	AutoValue         string
	Unkeyed           bool
	Instead           string
	Borrowed          bool

	field int
}

// Kind is the type of a setting's values, apart from its choices.
type Kind int

// The kinds of setting.
const (
	Text Kind = iota
	Switch
	Whole
	Real
)

// Auto is the word that leaves a Tunable to its stage.
const Auto = "auto"

// Tunable is a number, or one of the setting's words in its place.
type Tunable[T int | float64] struct {
	Word  string // empty if there is a Value
	Value T
}

// IsAuto says whether the stage is to choose the number.
func (t Tunable[T]) IsAuto() bool { return t.Word == Auto }

// Condition holds when another setting has one of some values. The zero Condition always holds.
type Condition struct {
	Setting string
	Values  []string
}

func parseCondition(tag string) Condition {
	name, values, found := strings.Cut(tag, "=")
	if !found {
		return Condition{}
	}
	return Condition{Setting: name, Values: strings.Split(values, ",")}
}

func (c Condition) holds(valueOf func(name string) string) bool {
	return c.Setting == "" || slices.Contains(c.Values, valueOf(c.Setting))
}

// Declare reads a stage's settings from the fields of the struct T.
func Declare[T any](stage string) (declared []Setting) {
	for field := range reflect.TypeFor[T]().Fields() {
		tag := field.Tag.Get
		s := Setting{
			Name:       tag("name") + tag("borrow"),
			Stage:      stage,
			Help:       tag("help"),
			Kind:       kindOf(field.Type),
			Repeats:    field.Type.Kind() == reflect.Slice,
			Choices:    strings.Fields(tag("choices")),
			Path:       tag("path"),
			Defaults:   strings.Fields(tag("default")),
			DefaultsBy: tag("by"),
			Only:       parseCondition(tag("only")),
			Free:       parseCondition(tag("free")),
			Neutral:    tag("neutral"),
			AutoValue:  tag("auto"),
			Unkeyed:    tag("key") == "-",
			Instead:    tag("instead"),
			Borrowed:   tag("borrow") != "",
			field:      field.Index[0],
		}
		_, _ = fmt.Sscan(tag("range"), &s.Min, &s.Max) // only numbers have a range
		declared = append(declared, s)
	}
	return declared
}

func kindOf(t reflect.Type) Kind {
	switch t.Kind() {
	case reflect.Bool:
		return Switch
	case reflect.Int:
		return Whole
	case reflect.Float64, reflect.Pointer:
		return Real
	case reflect.Struct:
		value, _ := t.FieldByName("Value")
		return kindOf(value.Type)
	}
	return Text
}

// IsPath says whether a value of the setting names a file or folder.
func (s Setting) IsPath(value string) bool {
	return s.Path != "" && value != "" && !slices.Contains(s.Choices, value)
}

// Takes words the values of the setting for a help page, such as "svd|random|FILE". A switch takes none.
func (s Setting) Takes() string {
	takes := slices.Clone(s.Choices)
	switch {
	case s.Kind == Whole:
		takes = append(takes, "N")
	case s.Kind == Real:
		takes = append(takes, "X")
	case s.Path != "":
		takes = append(takes, s.Path)
	case s.Kind == Text && len(takes) == 0:
		return "TEXT"
	}
	return strings.Join(takes, "|")
}

// DescribeDefault words the default for a help page, with those that take its place beside another setting.
func (s Setting) DescribeDefault() string {
	var parts []string
	for _, variant := range s.Defaults {
		other, value, isVariant := strings.Cut(variant, "=")
		switch {
		case !isVariant:
			parts = append(parts, variant)
		case other == "":
			parts = append(parts, fmt.Sprintf("%s where %s has no use", value, s.DefaultsBy))
		default:
			parts = append(parts, fmt.Sprintf("%s with %s %s", value, s.DefaultsBy, other))
		}
	}
	return strings.Join(parts, "; ")
}

// DependsOn names the setting that decides whether this one has a use, if any.
func (s Setting) DependsOn() string { return s.Only.Setting + s.Free.Setting }

// hasUse says whether the setting takes a value beside the others.
func (s Setting) hasUse(valueOf func(name string) string) bool {
	return s.Only.holds(valueOf) && s.Free.holds(valueOf)
}

// defaultBeside returns the setting's default beside the others, or "" if it has none.
func (s Setting) defaultBeside(valueOf func(name string) string) string {
	if len(s.Defaults) == 0 {
		return ""
	}
	chosen := s.Defaults[0]
	for _, variant := range s.Defaults[1:] {
		if value, ok := strings.CutPrefix(variant, valueOf(s.DefaultsBy)+"="); ok {
			chosen = value
		}
	}
	canonical, _ := s.canonical(chosen) // a test checks every declared default
	return canonical
}
