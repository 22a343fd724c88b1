package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
)

func TestTheReferenceListsEverySetting(t *testing.T) {
	const path, heading = "../../docs/commands.md", "| stage | setting | default | meaning |\n| --- | --- | --- | --- |\n"
	table := heading
	for _, s := range stages.Schema {
		meaning := s.Help
		if s.Max > 0 {
			meaning += fmt.Sprintf("; %.10g to %.10g", s.Min, s.Max)
		}
		if s.Only.Setting != "" {
			meaning += "; with " + s.Only.Setting + " " + strings.Join(s.Only.Values, ", ")
		}
		flag := strings.ReplaceAll(strings.TrimSpace("--"+s.Name+" "+s.Takes()), "|", `\|`)
		table += fmt.Sprintf("| %s | `%s` | %s | %s |\n", s.Stage, flag, strings.Join(s.Defaults, ", "), meaning)
	}
	page, err := os.ReadFile(path)
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r", ""), heading)
	rows, after, _ := strings.Cut(rest, "\n\n")
	if *update && err == nil {
		err = os.WriteFile(path, []byte(before+table+"\n"+after), 0o644)
	} else if heading+rows+"\n" != table {
		t.Error("the table of settings is out of date; run: go test ./cmd/cofipipe -run Reference -update")
	}
	if err != nil {
		t.Error(err)
	}
}
