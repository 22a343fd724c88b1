package commands

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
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
		},
		arguments:    "[RUN...]",
		maxArguments: anyNumber,
		flags:        []cli.Flag{byFlag(), csvFlag()},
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

func byFlag() cli.Flag {
	return &cli.StringFlag{
		Name:        "by",
		Usage:       "`" + strings.Join(rankingMetrics(), "|") + "`: the metric to rank by",
		DefaultText: "rmse, or ndcg for data without ratings",
	}
}

// readContest reads which runs to compare, and how.
func readContest(c *call) (sweep.Contest, error) {
	name := strings.ToLower(c.String("by"))
	if c.IsSet("by") && !slices.Contains(rankingMetrics(), name) {
		return sweep.Contest{}, settings.Usagef("--by takes %s, not %q", strings.Join(rankingMetrics(), " or "), name)
	}
	return sweep.Contest{Runs: c.Args().Slice(), By: metric.Find(name)}, nil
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
		return view.ComparisonCSV(c.out, comparison)
	}
	return c.print(comparison, func() { view.Comparison(c.out, comparison) })
}
