package main

import (
	"regexp"
	"strings"
	"testing"
)

var hintedCommand = regexp.MustCompile(`(?m)^ +cofipipe (.*)$`)

// followHints runs a line, and then each command that it suggests, from top to bottom. It returns their outputs.
func (f folder) followHints(line string) []string {
	f.Helper()
	_, hints, _ := strings.Cut(f.must(line), "Next:")
	var outputs []string
	for _, hint := range hintedCommand.FindAllStringSubmatch(hints, -1) {
		outputs = append(outputs, f.must(hint[1]))
	}
	if len(outputs) == 0 {
		f.Errorf("%s suggests nothing", line)
	}
	return outputs
}

func TestHintsWorkFromTopToBottom(t *testing.T) {
	t.Parallel()
	const store = " --db 'my store.db'"
	f, _ := newDataFolder(t)
	f.followHints("run split --input all.csv" + store)

	outputs := f.followHints("run evaluate --features 2" + store)
	for _, output := range outputs[:len(outputs)-1] {
		if strings.Contains(output, "nothing was held out") {
			t.Errorf("a hint before the refit has no test rows:\n%s", output)
		}
	}
	f.expectMatch(outputs[len(outputs)-1], "nothing was held out")

	for _, output := range f.followHints("run all --from latest" + store) {
		if strings.Contains(output, "Run ") {
			t.Errorf("after a refit, a hint makes a run that cannot be scored:\n%s", output)
		}
	}
	if f.has("cofipipe.db") {
		t.Error("a hint has forgotten the store")
	}
}
