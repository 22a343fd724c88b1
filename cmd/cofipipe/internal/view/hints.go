package view

import (
	"fmt"
	"io"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/storage"
)

// hint is a command to try next. A list of hints works from top to bottom, so one that
// may follow another fit names its run.
type hint struct {
	purpose string
	args    []string
}

// writeHints gives each command a line of its own, since zsh takes no comment after a pasted command.
func writeHints(w io.Writer, hints []hint, shell Shell) {
	if len(hints) == 0 {
		return
	}
	fmt.Fprintln(w, "\nNext:")
	for _, h := range hints {
		fmt.Fprintf(w, "  %s:\n    %s\n", h.purpose, shell.Command(h.args...))
	}
}

func hintsAfterRun(run *stages.Run) []hint {
	if run.Status == storage.StatusPartial {
		return []hint{
			{purpose: "Run the next stage", args: []string{"run", run.Remaining()[0]}},
			{purpose: "Run all the remaining stages", args: []string{"resume"}},
		}
	}
	if run.Metrics == nil {
		return nil
	}
	hints := []hint{recommendHint(run)}
	if run.Export == nil {
		hints = append(hints, hint{purpose: "Write the model to files", args: []string{"run", "export"}})
	}
	// Without test rows, nothing would show whether another fit is better.
	if run.Headline() == metric.NDCG {
		hints = append(hints, hint{purpose: "Compare settings of the ranking model", args: []string{"sweep"}})
	}
	if run.Headline() == metric.RMSE && run.Params["solver"] != "gibbs" {
		hints = append(hints,
			hint{purpose: "Compare lambdas and feature counts", args: []string{"sweep"}},
			hint{purpose: "Try a slower solver, which is often more accurate", args: []string{"run", "all", "--solver", "gibbs"}},
		)
	}
	return append(hints, closingHints(run)...)
}

func recommendHint(run *stages.Run) hint {
	user := run.Data.FirstUser
	if len(run.Data.Mine) > 0 {
		user = ingest.Me
	}
	return hint{
		purpose: "See what a user should like",
		args:    append([]string{"recommend"}, flagAndValue("user", user)...),
	}
}

// closingHints end the hints after a run or a sweep. The refit is last, because later runs inherit its lack of test rows.
func closingHints(run *stages.Run) []hint {
	hints := []hint{{purpose: "Draw charts, in one HTML file", args: []string{"report"}}}
	if run.Scored() {
		refit := []string{"run", "all", "--from", strconv.Itoa(run.Number), "--test-fraction", "0"}
		hints = append(hints, hint{purpose: "Refit on all the " + rowNoun(run.Data) + "s", args: refit})
	}
	return hints
}

// Reproduce returns the command that makes a run again from its files.
func Reproduce(run *stages.Run) string {
	args := []string{"run", "all"}
	values := run.Settings()
	for _, setting := range stages.Schema {
		for _, value := range values.List(setting.Name) {
			if setting.Kind == settings.Switch {
				args = append(args, "--"+setting.Name)
			} else {
				args = append(args, flagAndValue(setting.Name, value)...)
			}
		}
	}
	return Shell{}.Command(args...)
}
