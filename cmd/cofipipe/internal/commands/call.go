package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
)

const (
	defaultStore  = "cofipipe.db"
	storeVariable = "COFIPIPE_DB"

	// maxThreads bounds the runtime's memory for each thread, whatever --threads says.
	maxThreads = 1024
)

// call is one use of a command: its flags and arguments, its store, and where it prints.
type call struct {
	*cli.Context
	ctx     context.Context
	project *stages.Project
	out     io.Writer // results; Main reports a failure to write them
	notes   io.Writer // progress and notes
	shell   view.Shell
}

// commonFlags are the flags of every command. newCall applies them.
func commonFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name:      "db",
			Usage:     "the store `FILE`",
			Value:     defaultStore,
			EnvVars:   []string{storeVariable},
			TakesFile: true,
		},
		switchFlag("json", "print the result as JSON"),
		countFlag("threads", "use `N` cores; results do not depend on it", "all"),
		switchFlag("quiet", "print no progress or notes", "q"),
	}
}

func newCall(line *cli.Context) (*call, error) {
	if line.Bool("json") && line.Bool("csv") {
		return nil, settings.Usagef("give --json or --csv, not both")
	}
	if line.IsSet("threads") {
		runtime.GOMAXPROCS(min(line.Int("threads"), maxThreads))
	}
	store, err := expandHome(cmp.Or(line.String("db"), defaultStore))
	if err != nil {
		return nil, err
	}
	c := &call{
		Context: line,
		ctx:     line.Context,
		project: stages.Open(store),
		out:     line.App.Writer,
		notes:   line.App.ErrWriter,
	}
	usualStore := cmp.Or(os.Getenv(storeVariable), defaultStore)
	if store != usualStore {
		c.shell.Store = store
	}
	if line.Bool("quiet") {
		c.notes = io.Discard
	}
	return c, nil
}

// print writes the result as JSON if that was asked for, and otherwise calls printText.
func (c *call) print(result any, printText func()) error {
	if c.Bool("json") {
		return c.printJSON(result)
	}
	printText()
	return nil
}

func (c *call) printJSON(result any) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// notef prints a line beside the result, unless --quiet is given.
func (c *call) notef(format string, args ...any) {
	fmt.Fprintln(c.notes, view.PrintableLines(fmt.Sprintf(format, args...)))
}
