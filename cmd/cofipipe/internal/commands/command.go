package commands

import (
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
)

// command declares a command: its help page, what it takes, and the function that carries it out.
type command struct {
	name     string
	usage    string
	examples []example
	remarks  string // end the help page

	arguments    string // as the help page shows them
	minArguments int
	maxArguments int
	choices      []string // the words that an argument can be, if it is one of a few

	flags  []cli.Flag // beside those of every command
	action func(*call) error
}

// anyNumber is the maxArguments of a command that has no limit.
const anyNumber = math.MaxInt

// example is a command line for a help page. Its purpose gets a line of its own, so that the command can be pasted.
type example struct {
	purpose string
	line    string
}

// build turns the declaration into what the cli package runs.
func (c command) build() *cli.Command {
	return &cli.Command{
		Name:            c.name,
		Usage:           c.usage,
		ArgsUsage:       c.arguments,
		Description:     c.description(),
		Flags:           c.allFlags(),
		HideHelpCommand: true,
		Action:          c.execute,
		OnUsageError: func(_ *cli.Context, err error, _ bool) error {
			return settings.Mark(stages.ErrUsage, err)
		},
	}
}

func (c command) allFlags() []cli.Flag {
	return slices.Concat(c.flags, commonFlags())
}

func (c command) description() string {
	lines := []string{"Examples:"}
	for _, e := range c.examples {
		lines = append(lines, "  "+e.purpose+":", "    "+e.line)
	}
	if c.remarks != "" {
		lines = append(lines, "", c.remarks)
	}
	return strings.Join(lines, "\n")
}

func (c command) execute(line *cli.Context) error {
	if line.NArg() < c.minArguments {
		return settings.Usagef("%s needs %s; see: cofipipe %s --help", c.name, c.arguments, c.name)
	}
	if line.NArg() > c.maxArguments {
		extra := line.Args().Get(c.maxArguments)
		return settings.Usagef("%s does not expect %q; see: cofipipe %s --help", c.name, extra, c.name)
	}
	use, err := newCall(line)
	if err != nil {
		return err
	}
	return c.action(use)
}
