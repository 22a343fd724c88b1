// Package commands parses the command line, calls the library and prints through package view.
// Each command has a file, with its declaration first and its action after it.
package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/storage"
)

// The exit codes. The last two are what a shell reports for SIGINT and SIGPIPE.
const (
	exitDone        = 0
	exitFailure     = 1
	exitUsage       = 2
	exitBadInput    = 3
	exitBusy        = 4
	exitDamaged     = 5
	exitInterrupted = 130
	exitClosedPipe  = 141
)

// outputBuffer is the size of a pipe's own buffer on Linux.
const outputBuffer = 64 << 10

const description = `Start with the built-in sample, then point --input at your own ratings:

   cofipipe run all
   cofipipe recommend --user 1
   cofipipe sweep --input ratings.csv
   cofipipe report`

// allCommands lists the commands in the order of the help page.
func allCommands() []command {
	return []command{
		runCommand(),
		resumeCommand(),
		sweepCommand(),
		runsCommand(),
		showCommand(),
		compareCommand(),
		reportCommand(),
		recommendCommand(),
		similarCommand(),
		predictCommand(),
		checkCommand(),
		pruneCommand(),
		mergeCommand(),
		completionCommand(),
	}
}

// Main runs a command line and returns the exit code.
func Main(ctx context.Context, args []string, stdout, stderr *os.File) int {
	out := view.NewOutput(stdout, outputBuffer)
	err := execute(ctx, newApp(out, stderr), args)

	// The buffer keeps its first error, so commands need not check each write.
	writeErr := out.Flush()
	if err == nil {
		err = writeErr
	}
	if err == nil {
		return exitDone
	}
	readerLeft := errors.Is(err, writeErr) && isPipe(stdout)
	if readerLeft { // as head does, once it has its lines
		return exitClosedPipe
	}
	fmt.Fprintln(stderr, "cofipipe:", view.PrintableLines(err.Error()))
	return exitCode(err)
}

// Abandon tells the user of an interrupted command that will not be waited for, and returns the exit code.
// The store is safe at any moment, as it is when the process is killed.
func Abandon(stderr io.Writer) int {
	fmt.Fprintln(stderr, "\ncofipipe: interrupted within a long step; cofipipe resume goes on from the last one that was saved")
	return exitInterrupted
}

func newApp(out, stderr io.Writer) *cli.App {
	cli.FlagStringer = describeFlag
	app := &cli.App{
		Name:                      "cofipipe",
		Usage:                     "learn a recommender from ratings by low-rank matrix factorisation",
		UsageText:                 "cofipipe COMMAND [flags]",
		Description:               description,
		Version:                   version(),
		Writer:                    out,
		ErrWriter:                 stderr,
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,                         // a file's name may hold a comma
		ExitErrHandler:            func(*cli.Context, error) {}, // Main reports errors
	}
	for _, c := range allCommands() {
		app.Commands = append(app.Commands, c.build())
	}
	return app
}

func execute(ctx context.Context, app *cli.App, args []string) error {
	arranged, err := arrange(app, args)
	if err != nil {
		return err
	}
	return app.RunContext(ctx, append([]string{app.Name}, arranged...))
}

func exitCode(err error) int {
	switch {
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, stages.ErrUsage):
		return exitUsage
	case errors.Is(err, stages.ErrBadInput):
		return exitBadInput
	case errors.Is(err, storage.ErrBusy):
		return exitBusy
	case errors.Is(err, storage.ErrDamaged), errors.Is(err, storage.ErrTooNew):
		return exitDamaged
	}
	return exitFailure
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
}

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" {
		return "(devel)"
	}
	return info.Main.Version
}
