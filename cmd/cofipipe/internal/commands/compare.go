package commands

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func compareCommand() command {
	return command{
		name:  "compare",
		usage: "rank runs on their test rows, and say which differences are real",
		examples: []example{
			{purpose: "All runs, and the latest sweep", line: "cofipipe compare"},
			{purpose: "Two runs", line: "cofipipe compare 1 best"},
			{purpose: "By the quality of their lists", line: "cofipipe compare --by ndcg"},
			{purpose: "Two stored models, on rows that came after both", line: "cofipipe compare prod latest --test today.csv"},
			{purpose: "Beside another tool's predictions for the test rows", line: "cofipipe compare --predictions svd.csv"},
		},
		arguments:    "[RUN...]",
		maxArguments: anyNumber,
		flags:        append(contestFlags(), csvFlag()),
		action:       compareRuns,
	}
}

// rankingMetrics names the metrics that runs can be ranked by.
func rankingMetrics() (names []string) {
	for _, m := range metric.All {
		if m.IsMean() {
			names = append(names, m.Name)
		}
	}
	return names
}

// layoutSettings are the settings of ingest that say how to read a file of ratings.
var layoutSettings = []string{"feedback", "variable", "rows", "missing", "columns", "ignore", "date-order"}

// contestFlags say how to compare, for compare and report alike.
func contestFlags() []cli.Flag {
	flags := []cli.Flag{
		&cli.StringFlag{
			Name:        "by",
			Usage:       "`" + strings.Join(rankingMetrics(), "|") + "`: the metric to rank by",
			DefaultText: "rmse, or ndcg for data without ratings",
		},
		fileFlag("test", "score the stored models on this `FILE`, without the rows that any of them trained on"),
		filesFlag("predictions", "rank a `FILE` of another tool's user,item,prediction for the test rows; it may be repeated"),
	}
	for _, setting := range stages.Schema {
		if slices.Contains(layoutSettings, setting.Name) {
			setting.Defaults = []string{"as for the newest run"}
			flags = append(flags, settingFlag(setting, "how to read --test"))
		}
	}
	return flags
}

// readContest reads which runs to compare, and how.
func readContest(c *call) (contest sweep.Contest, err error) {
	name := strings.ToLower(c.String("by"))
	if c.IsSet("by") && !slices.Contains(rankingMetrics(), name) {
		return contest, settings.Usagef("--by takes %s, not %q", strings.Join(rankingMetrics(), " or "), name)
	}
	if c.IsSet("test") && c.String("test") == "" {
		return contest, settings.Usagef("--test needs a file")
	}
	contest = sweep.Contest{Runs: c.Args().Slice(), By: metric.Find(name), Layout: stages.Settings{}}
	for _, setting := range layoutSettings {
		if c.IsSet(setting) {
			contest.Layout[setting] = c.String(setting)
		}
	}
	contest.Test, err = expandHome(c.String("test"))
	if err != nil {
		return contest, err
	}
	contest.Predictions, err = c.paths("predictions")
	return contest, err
}

func compareRuns(c *call) error {
	contest, err := readContest(c)
	if err != nil {
		return err
	}
	comparison, err := sweep.Compare(c.ctx, c.project, contest)
	if err != nil {
		return err
	}
	if c.Bool("csv") {
		if file := comparison.Test; file != nil {
			c.notef("%s", view.LeftOutWords(file))
		}
		return view.ComparisonCSV(c.out, comparison)
	}
	return c.print(comparison, func() { view.Comparison(c.out, comparison) })
}
