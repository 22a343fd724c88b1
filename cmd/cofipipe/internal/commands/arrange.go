package commands

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/pipeline/settings"
)

// commandLine is what the user typed, sorted into flags and other words.
type commandLine struct {
	words []string // the command, and then its arguments
	flags []givenFlag
}

type givenFlag struct {
	name     string
	typed    []string // one word, or two if its value stands apart
	hasValue bool
}

// arrange lets flags stand anywhere on the line. The cli package stops reading them at the first
// argument, so this puts the command first, then its flags, then its arguments.
func arrange(app *cli.App, args []string) ([]string, error) {
	line, err := sortWords(args, flagsWithValues(app))
	if err != nil {
		return nil, err
	}
	wantsVersion := line.has("version") || slices.Equal(line.words, []string{"version"}) ||
		slices.Equal(args, []string{"-v"})
	if wantsVersion {
		return []string{"--version"}, nil
	}
	wantsHelp := line.has("help") || line.has("h") || len(args) == 0
	if len(line.words) > 0 && line.words[0] == "help" {
		wantsHelp = true
		line.words = line.words[1:]
	}
	if len(line.words) == 0 && wantsHelp {
		return nil, nil
	}

	command, err := line.command(app)
	if err != nil {
		return nil, err
	}
	if wantsHelp {
		return []string{command.Name, "--help"}, nil
	}
	if err := line.checkFlags(command); err != nil {
		return nil, err
	}
	arranged := []string{command.Name}
	for _, flag := range line.flags {
		arranged = append(arranged, flag.typed...)
	}
	arranged = append(arranged, "--")
	return append(arranged, line.words[1:]...), nil
}

// flagsWithValues covers every command, since flags may come before the command's name.
func flagsWithValues(app *cli.App) map[string]bool {
	takesValue := map[string]bool{}
	for _, command := range app.Commands {
		for _, flag := range command.Flags {
			takesValue[flagName(flag)] = needsValue(flag)
		}
	}
	return takesValue
}

func sortWords(args []string, takesValue map[string]bool) (commandLine, error) {
	var line commandLine
	for at := 0; at < len(args); at++ {
		word := args[at]
		if word == "--" { // no flag follows
			line.words = append(line.words, args[at+1:]...)
			break
		}
		isFlag := strings.HasPrefix(word, "-") && word != "-"
		if !isFlag {
			line.words = append(line.words, word)
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		flag := givenFlag{name: name, typed: []string{word}, hasValue: hasValue}
		if takesValue[name] && !hasValue {
			at++
			if at == len(args) || strings.HasPrefix(args[at], "--") {
				return commandLine{}, settings.Usagef("--%s needs a value", name)
			}
			flag.typed = append(flag.typed, args[at])
			flag.hasValue = true
		}
		line.flags = append(line.flags, flag)
	}
	return line, nil
}

func (line commandLine) has(name string) bool {
	return slices.ContainsFunc(line.flags, func(flag givenFlag) bool { return flag.name == name })
}

// command finds the command that the first word names.
func (line commandLine) command(app *cli.App) (*cli.Command, error) {
	if len(line.words) == 0 {
		return nil, settings.Usagef("a command is needed, such as: cofipipe run all; see: cofipipe --help")
	}
	name := line.words[0]
	if command := app.Command(name); command != nil {
		return command, nil
	}
	var names []string
	for _, command := range app.Commands {
		names = append(names, command.Name)
	}
	advice := cmp.Or(settings.Suggestion(name, names), "; see: cofipipe --help")
	return nil, settings.Usagef("unknown command %q%s", name, advice)
}

// checkFlags refuses a flag that the command lacks, and a second value, which the cli package would let win in silence.
func (line commandLine) checkFlags(command *cli.Command) error {
	var names []string
	declared := map[string]cli.Flag{}
	for _, flag := range command.Flags {
		for _, name := range flag.Names() {
			names = append(names, name)
			declared[name] = flag
		}
	}
	earlier := map[string]givenFlag{}
	for _, given := range line.flags {
		flag, ok := declared[given.name]
		if !ok {
			advice := cmp.Or(settings.Suggestion(given.name, names), "; see: cofipipe "+command.Name+" --help")
			return settings.Usagef("%s has no flag --%s%s", command.Name, given.name, advice)
		}
		first, repeated := earlier[given.name]
		mayConflict := given.hasValue || first.hasValue
		if repeated && mayConflict && !isRepeatable(flag) {
			return settings.Usagef("--%s is given twice, but takes one value", given.name)
		}
		earlier[given.name] = given
	}
	return nil
}
