package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
)

const settingsHeading = "| stage | setting | default | meaning |\n| --- | --- | --- | --- |\n"

func TestTheReferenceListsEverySetting(t *testing.T) {
	t.Parallel()
	path := filepath.Join(repository, "docs", "commands.md")
	page := strings.ReplaceAll(readFile(t, path), "\r", "")
	before, rest, _ := strings.Cut(page, settingsHeading)
	_, after, _ := strings.Cut(rest, "\n\n")
	renewed := before + settingsHeading + settingsRows() + "\n" + after
	if *update {
		writeFile(t, path, renewed)
		return
	}
	if renewed != page {
		t.Error("the table of settings is out of date; run: go test ./cmd/cofipipe -run Reference -update")
	}
}

func settingsRows() string {
	var rows strings.Builder
	for _, setting := range stages.Schema {
		meaning := setting.Help
		if setting.Max > 0 {
			meaning += fmt.Sprintf("; %.10g to %.10g", setting.Min, setting.Max)
		}
		if setting.Only.Setting != "" {
			meaning += "; with " + setting.Only.Setting + " " + strings.Join(setting.Only.Values, ", ")
		}
		flag := strings.TrimSpace("--" + setting.Name + " " + setting.Takes())
		flag = strings.ReplaceAll(flag, "|", `\|`) // a bare one would end the cell
		defaults := setting.DescribeDefault()
		fmt.Fprintf(&rows, "| %s | `%s` | %s | %s |\n", setting.Stage, flag, defaults, meaning)
	}
	return rows.String()
}
