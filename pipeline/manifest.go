package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/storage"
)

// The entries of a manifest that are not settings.
const (
	stageEntry   = "stage"
	versionEntry = "version"
	readsPrefix  = "reads " // before the name of an artifact
	fileSuffix   = " file"  // after the name of a setting
)

// KeyOf hashes values as a manifest.
func KeyOf(values settings.Values) storage.Key { return storage.KeyOf(formatManifest(values)) }

// formatManifest writes values as sorted lines of "name = value".
func formatManifest(values settings.Values) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&text, "%s = %q\n", name, values[name])
	}
	return text.String()
}

func parseManifest(text string) settings.Values {
	values := settings.Values{}
	for line := range strings.Lines(text) {
		name, quoted, _ := strings.Cut(strings.TrimSpace(line), " = ")
		values[name], _ = strconv.Unquote(quoted)
	}
	return values
}

// difference says how one manifest differs from an earlier one, naming causes before effects.
func difference(before, after settings.Values) string {
	var causes, inputs []string
	for _, name := range slices.Sorted(maps.Keys(before.With(after))) {
		input, isInput := strings.CutPrefix(name, readsPrefix)
		switch {
		case before[name] == after[name]:
		case isInput:
			inputs = append(inputs, input)
		case strings.HasSuffix(name, fileSuffix):
			causes = append(causes, "another "+name)
		default:
			change := fmt.Sprintf("%s %s → %s", name, cmp.Or(before[name], "unset"), cmp.Or(after[name], "unset"))
			causes = append(causes, change)
		}
	}
	switch {
	case len(causes) > 0:
		return strings.Join(causes, ", ")
	case len(inputs) > 0:
		return "new " + strings.Join(inputs, ", ")
	}
	return ""
}
