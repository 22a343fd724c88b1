package commands

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/pipeline"
)

// arrange lets flags stand anywhere on the line. The cli package stops reading them at the first
// argument, so this puts the command first, then its flags, then its arguments.
func arrange(app *cli.App, args []string) ([]string, error) {
	if slices.Contains(args, "--generate-bash-completion") {
		return args, nil
	}
	takesValue := map[string]bool{}
	var commands, flags, names, words []string
	for _, command := range app.Commands {
		commands = append(commands, command.Name)
		for _, flag := range command.Flags {
			takesValue[flag.Names()[0]] = needsValue(flag)
		}
	}
	for at := 0; at < len(args); at++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[at], "-"), "=")
		switch {
		case args[at] == "--":
			words, at = append(words, args[at+1:]...), len(args)
		case !strings.HasPrefix(args[at], "-") || args[at] == "-":
			words = append(words, args[at])
		case !takesValue[name] || hasValue:
			flags, names = append(flags, args[at]), append(names, name)
		case at+1 == len(args) || strings.HasPrefix(args[at+1], "--"):
			return nil, pipeline.Usagef("--%s needs a value", name)
		default:
			flags, names, at = append(flags, args[at:at+2]...), append(names, name), at+1
		}
	}
	if len(words) > 0 && words[0] == "help" {
		words, names = words[1:], append(names, "help")
	}
	wantsHelp := slices.Contains(names, "help") || slices.Contains(names, "h")
	switch {
	case slices.Contains(names, "version") || slices.Equal(words, []string{"version"}) || slices.Equal(args, []string{"-v"}):
		return []string{"--version"}, nil
	case len(words) == 0 && (wantsHelp || len(args) == 0):
		return nil, nil
	case len(words) == 0:
		return nil, pipeline.Usagef("a command is needed, such as: cofipipe run all; see: cofipipe --help")
	case app.Command(words[0]) == nil:
		return nil, pipeline.Usagef("unknown command %q%s", words[0], cmp.Or(pipeline.Suggestion(words[0], commands), "; see: cofipipe --help"))
	case wantsHelp:
		return []string{words[0], "--help"}, nil
	}
	var known []string
	for _, flag := range app.Command(words[0]).Flags {
		known = append(known, flag.Names()...)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, pipeline.Usagef("%s has no flag --%s%s", words[0], name, cmp.Or(pipeline.Suggestion(name, known), "; see: cofipipe "+words[0]+" --help"))
		}
	}
	return slices.Concat(words[:1], flags, []string{"--"}, words[1:]), nil
}

func needsValue(flag cli.Flag) bool {
	_, isSwitch := flag.(*cli.GenericFlag)
	return !isSwitch && flag.(cli.DocGenerationFlag).TakesValue()
}
