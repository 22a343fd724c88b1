package commands

import (
	_ "embed"
	"fmt"
	"io"
	"strings"
	"text/template"

	"github.com/cofipipe/cofipipe/pipeline/settings"
)

func completionCommand() command {
	return command{
		name:  "completion",
		usage: "print a script that completes commands and flags in a shell",
		examples: []example{
			{purpose: "In bash", line: "source <(cofipipe completion bash)"},
			{purpose: "In fish", line: "cofipipe completion fish | source"},
		},
		arguments:    "bash|zsh|fish",
		minArguments: 1,
		maxArguments: 1,
		choices:      []string{"bash", "zsh", "fish"},
		action:       printCompletion,
	}
}

func printCompletion(c *call) error {
	shell := c.Args().First()
	switch shell {
	case "bash":
		return writeBashCompletion(c.out)
	case "zsh":
		fmt.Fprintln(c.out, "autoload -Uz compinit bashcompinit && compinit && bashcompinit")
		return writeBashCompletion(c.out)
	case "fish":
		script, err := c.App.ToFishCompletion()
		if err != nil {
			return err
		}
		fmt.Fprintln(c.out, script)
		return nil
	}
	return settings.Usagef("completion takes bash, zsh or fish, not %q", shell)
}

// bashTemplate ranges over a list of commandWords.
//
//go:embed completion.bash
var bashTemplate string

// commandWords is what the shell may offer after a command. Spaces part the words of each list.
type commandWords struct {
	Name      string
	Arguments string
	Flags     string
	Values    []valueWords
}

// valueWords is what the shell may offer after a flag that takes a value.
type valueWords struct {
	Flag    string
	Choices string
}

func writeBashCompletion(w io.Writer) error {
	var all []commandWords
	for _, c := range allCommands() {
		all = append(all, wordsAfter(c))
	}
	withUnixLines := strings.ReplaceAll(bashTemplate, "\r", "") // a checkout on Windows may have changed them
	return template.Must(template.New("").Parse(withUnixLines)).Execute(w, all)
}

func wordsAfter(c command) commandWords {
	words := commandWords{Name: c.name, Arguments: strings.Join(c.choices, " ")}
	var flags []string
	for _, flag := range c.allFlags() {
		spelled := "--" + flagName(flag)
		flags = append(flags, spelled)
		if needsValue(flag) {
			words.Values = append(words.Values, valueWords{Flag: spelled, Choices: choicesIn(placeholder(flag))})
		}
	}
	words.Flags = strings.Join(flags, " ")
	return words
}

// choicesIn returns the fixed words of a placeholder such as "auto|X". Where a file may go it returns none,
// since a word that fits would hide the files.
func choicesIn(placeholder string) string {
	if strings.Contains(placeholder, "FILE") {
		return ""
	}
	var choices []string
	for part := range strings.SplitSeq(placeholder, "|") {
		if part == strings.ToLower(part) {
			choices = append(choices, part)
		}
	}
	return strings.Join(choices, " ")
}
