package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Manifest writes values as sorted lines of "name = value". Its hash is a key.
func (v Values) Manifest() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(v)) {
		fmt.Fprintf(&text, "%s = %q\n", name, v[name])
	}
	return text.String()
}

// With returns a copy of v that the others override in turn.
func (v Values) With(others ...Values) Values {
	all := Values{}
	for _, some := range append([]Values{v}, others...) {
		maps.Copy(all, some)
	}
	return all
}

func parseManifest(text string) Values {
	values := Values{}
	for line := range strings.Lines(text) {
		name, quoted, _ := strings.Cut(strings.TrimSpace(line), " = ")
		values[name], _ = strconv.Unquote(quoted)
	}
	return values
}

// A manifest's names for content: that of an artifact, and that of a file.
const (
	ReadsPrefix = "reads "
	FileSuffix  = " file"
)

// difference says how one manifest differs from an earlier one, naming causes before effects.
func difference(earlier, now string) string {
	before, after := parseManifest(earlier), parseManifest(now)
	var settings, inputs []string
	for _, name := range slices.Sorted(maps.Keys(before.With(after))) {
		input, isInput := strings.CutPrefix(name, ReadsPrefix)
		switch {
		case before[name] == after[name]:
		case isInput:
			inputs = append(inputs, input)
		case strings.HasSuffix(name, FileSuffix):
			settings = append(settings, "another "+name)
		default:
			settings = append(settings, fmt.Sprintf("%s %s → %s", name, cmp.Or(before[name], "unset"), cmp.Or(after[name], "unset")))
		}
	}
	if len(settings) > 0 {
		return strings.Join(settings, ", ")
	} else if len(inputs) > 0 {
		return "new " + strings.Join(inputs, ", ")
	}
	return ""
}
