// Package commands parses the command line, calls the library and prints through package view.
package commands

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/storage"
)

const defaultStore = "cofipipe.db"

// call is one use of a command.
type call struct {
	*cli.Context
	ctx     context.Context
	project *stages.Project
	out     io.Writer // results; Main reports a failure to write them
	notes   io.Writer // progress and notes
	shell   view.Shell
}

// command is a cli.Command with its examples and the number of arguments that it takes.
type command struct {
	name, arguments, usage, examples string
	least, most                      int
	flags                            []cli.Flag
	words                            []string // to complete an argument with
	action                           func(*call) error
}

const many = 1 << 30

// Main runs a command line and returns the exit code.
func Main(ctx context.Context, args []string, stdout, stderr *os.File) int {
	out := bufio.NewWriterSize(stdout, 1<<16)
	cli.FlagStringer = describeFlag
	app := &cli.App{
		Name: "cofipipe", Usage: "learn a recommender from ratings by low-rank matrix factorisation", Version: version(),
		UsageText: "cofipipe COMMAND [flags]",
		Description: `Start with the built-in sample, then point --input at your own ratings:

   cofipipe run all
   cofipipe recommend --user 1
   cofipipe sweep --input ratings.csv
   cofipipe report`,
		Writer: out, ErrWriter: stderr, EnableBashCompletion: true, HideHelpCommand: true,
		ExitErrHandler: func(*cli.Context, error) {},
	}
	for _, c := range []command{runCommand(), resumeCommand(), sweepCommand(), runsCommand(), showCommand(), compareCommand(),
		reportCommand(), recommendCommand(), similarCommand(), predictCommand(), checkCommand(), pruneCommand(), mergeCommand(),
		completionCommand()} {
		app.Commands = append(app.Commands, c.build(out, stderr))
	}
	args, err := arrange(app, args)
	if err == nil {
		err = app.RunContext(ctx, append([]string{app.Name}, args...))
	}
	if err = cmp.Or(err, out.Flush()); err == nil {
		return 0
	}
	_ = out.Flush()
	if errors.Is(err, syscall.EPIPE) {
		err = errors.New("the output was closed before all of it was written")
	}
	fmt.Fprintln(stderr, "cofipipe:", view.Printable(err.Error(), "\n"))
	return exitCode(err)
}

func exitCode(err error) int {
	switch {
	case errors.Is(err, context.Canceled):
		return 130
	case errors.Is(err, stages.ErrUsage):
		return 2
	case errors.Is(err, stages.ErrBadInput):
		return 3
	case errors.Is(err, storage.ErrBusy):
		return 4
	case errors.Is(err, storage.ErrDamaged), errors.Is(err, storage.ErrTooNew):
		return 5
	}
	return 1
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (c command) build(out, stderr io.Writer) *cli.Command {
	built := &cli.Command{
		Name: c.name, ArgsUsage: c.arguments, Usage: c.usage, Description: "Examples:\n" + c.examples, HideHelpCommand: true,
		Flags: append(c.flags,
			&cli.StringFlag{Name: "db", Value: defaultStore, EnvVars: []string{"COFIPIPE_DB"}, Usage: "the store `FILE`", TakesFile: true},
			switchFlag("json", "print the result as JSON"),
			countFlag("threads", "use `N` cores; results do not depend on it", "all"),
			&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print no progress or notes", DisableDefaultText: true}),
		OnUsageError: func(_ *cli.Context, err error, _ bool) error { return pipeline.Mark(stages.ErrUsage, err) },
	}
	built.BashComplete = func(context *cli.Context) {
		for _, word := range c.words {
			fmt.Fprintln(out, word)
		}
		for _, flag := range built.Flags {
			fmt.Fprintln(out, "--"+flag.Names()[0])
		}
	}
	built.Action = func(context *cli.Context) error {
		if n := context.NArg(); n < c.least {
			return pipeline.Usagef("%s needs %s; see: cofipipe %s --help", c.name, c.arguments, c.name)
		} else if n > c.most {
			return pipeline.Usagef("%s does not expect %q; see: cofipipe %s --help", c.name, context.Args().Get(c.most), c.name)
		} else if context.Bool("json") && context.Bool("csv") {
			return pipeline.Usagef("give --json or --csv, not both")
		}
		path := cmp.Or(context.String("db"), defaultStore)
		use := &call{context, context.Context, stages.Open(path), out, stderr, view.Shell{}}
		if path != cmp.Or(os.Getenv("COFIPIPE_DB"), defaultStore) {
			use.shell.Store = path
		}
		if context.Bool("quiet") {
			use.notes = io.Discard
		}
		if threads := context.Int("threads"); threads > 0 {
			runtime.GOMAXPROCS(min(threads, 1024))
		}
		return c.action(use)
	}
	return built
}

// print writes a result as JSON if that was asked for, and otherwise as text.
func (c *call) print(result any, text func()) error {
	if !c.Bool("json") {
		text()
		return nil
	}
	encoder := json.NewEncoder(c.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

func (c *call) notef(format string, args ...any) {
	fmt.Fprintln(c.notes, view.Printable(fmt.Sprintf(format, args...), "\n"))
}
