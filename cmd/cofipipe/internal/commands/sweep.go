package commands

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/report"
	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func sweepCommand() command {
	return command{
		name: "sweep", usage: "try lists of settings on validation rows, and run the best",
		examples: `  cofipipe sweep                                    a lambda × features grid that suits the data
  cofipipe sweep --input u.data --lambda 3,10,30 --features 10,50 --folds 5
  cofipipe sweep --solver als,gibbs
  cofipipe sweep --input u.data --shard 2/8 --db shard-2.db

Any setting of normalize, init or optimize takes a list. Repeating a sweep fits only what is missing.`,
		flags: append([]cli.Flag{
			countFlag("folds", "cross-validate over `N` folds of the training rows", "one cut of a fifth"),
			textFlag("shard", "fit only share `I/N` of the cells, and no winner; see merge"),
			tagFlag(), csvFlag(),
		}, settingFlags()...),
		action: func(c *call) error {
			settings, err := c.settings(true)
			if err != nil {
				return err
			}
			progress := view.NewProgress(c.notes)
			request := sweep.Request{Settings: settings, Folds: c.Int("folds"), Tag: c.String("tag"), Progress: progress.Show}
			if shard := c.String("shard"); c.IsSet("shard") {
				if _, err := fmt.Sscanf(shard+"\n", "%d/%d\n", &request.Shard, &request.Shards); err != nil || request.Shards == 0 {
					return pipeline.Usagef("--shard takes I/N, where I is from 1 to N, not %q", shard)
				}
			}
			result, err := sweep.Run(c.ctx, c.project, request)
			if progress.Clear(); errors.Is(err, context.Canceled) {
				return pipeline.Mark(err, errors.New("interrupted; the finished cells are saved. Give the same command to go on"))
			} else if err != nil {
				return err
			}
			return c.print(result, func() {
				if c.Bool("csv") {
					view.CellsForExport(&result.Verdict).WriteCSV(c.out)
				} else {
					view.Sweep(c.out, result, c.shell)
				}
			})
		},
	}
}

func compareCommand() command {
	return command{
		name: "compare", arguments: "[RUN...]", most: many, usage: "rank runs by test RMSE, and say which differences are real",
		examples: "  cofipipe compare                                  all runs, and the latest sweep\n  cofipipe compare 1 best",
		flags:    []cli.Flag{csvFlag()},
		action: func(c *call) error {
			comparison, err := sweep.Compare(c.ctx, c.project, c.Args().Slice()...)
			if err != nil {
				return err
			}
			return c.print(comparison, func() {
				if c.Bool("csv") {
					view.ComparisonForExport(comparison).WriteCSV(c.out)
				} else {
					view.Comparison(c.out, comparison)
				}
			})
		},
	}
}

func reportCommand() command {
	return command{
		name: "report", arguments: "[RUN...]", most: many, usage: "write the comparison as one HTML page with charts",
		examples: "  cofipipe report\n  cofipipe report --out lambda.html",
		flags:    []cli.Flag{&cli.StringFlag{Name: "out", Usage: "the `FILE` to write", Value: "cofipipe-report.html", TakesFile: true}},
		action: func(c *call) error {
			path := c.String("out")
			if file, err := os.Open(path); err == nil {
				head, err := io.ReadAll(io.LimitReader(file, 512))
				if file.Close(); err != nil || len(head) > 0 && !bytes.Contains(head, []byte(report.Signature)) {
					return cmp.Or(err, fmt.Errorf("%s exists and is not a report, so it stays: give another --out", path))
				}
			}
			page, err := report.Render(c.ctx, c.project, c.Args().Slice())
			if err == nil {
				err = stages.WriteFile(path, page)
			}
			if err != nil {
				return err
			}
			return c.print(map[string]string{"report": path}, func() { fmt.Fprintln(c.out, "Wrote", path) })
		},
	}
}
