package commands

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/storage"
)

func checkCommand() command {
	return command{
		name: "check", usage: "verify every byte of the store", examples: "  cofipipe check",
		action: func(c *call) error {
			report, err := c.project.Store.Check(c.ctx)
			if err != nil {
				return err
			}
			err = c.print(report, func() { view.Check(c.out, report) })
			if len(report.Problems) > 0 {
				return pipeline.Mark(storage.ErrDamaged, errors.New(c.project.Store.Path()+" is damaged: "+report.Remedy))
			}
			return err
		},
	}
}

func pruneCommand() command {
	return command{
		name: "prune", arguments: "[RUN...]", most: many, usage: "remove runs and what only they need, and shrink the store",
		examples: `  cofipipe prune                                    remove only waste, and no run
  cofipipe prune 3 4
  cofipipe prune --keep-best 2 --dry-run

Exported files stay.`,
		flags: []cli.Flag{
			countFlag("keep-best", "remove all but the best `N` scored runs of each set of test rows", "all"),
			switchFlag("tagged", "remove tagged runs too"),
			switchFlag("dry-run", "say what would go, and change nothing"),
		},
		action: func(c *call) error {
			plan, spared, err := c.project.Prune(c.ctx, stages.Pruning{Runs: c.Args().Slice(), KeepBest: c.Int("keep-best"),
				Tagged: c.Bool("tagged"), DryRun: c.Bool("dry-run"), Waiting: func() { c.notef("Waiting for the runs in progress to finish.") }})
			if err != nil {
				return err
			}
			for _, number := range spared {
				c.notef("Run %d stays, because it has a tag; --tagged overrides that.", number)
			}
			return c.print(plan, func() { view.Prune(c.out, plan, c.Bool("dry-run")) })
		},
	}
}

func mergeCommand() command {
	return command{
		name: "merge", arguments: "OTHER.db...", least: 1, most: many, usage: "add other stores' runs and results to this one",
		examples: "  cofipipe merge shard-*.db\n  cofipipe merge damaged.db --db new.db             saves all that is whole",
		action: func(c *call) error {
			reports := map[string]*storage.MergeReport{}
			for _, path := range c.Args().Slice() {
				report, err := c.project.Store.Merge(c.ctx, storage.At(path))
				if err != nil {
					return err
				}
				if reports[path] = report; !c.Bool("json") {
					view.Merge(c.out, path, report)
				}
			}
			err := c.print(reports, func() {})
			for _, path := range c.Args().Slice() {
				if len(reports[path].Problems) > 0 {
					return pipeline.Mark(storage.ErrDamaged, fmt.Errorf("%s is damaged; all that was whole in it has been merged", path))
				}
			}
			return err
		},
	}
}
