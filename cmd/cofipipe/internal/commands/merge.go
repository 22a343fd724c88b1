package commands

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/storage"
)

func mergeCommand() command {
	return command{
		name:  "merge",
		usage: "add other stores' runs and results to this one",
		examples: []example{
			{purpose: "Gather the shards of a sweep", line: "cofipipe merge shard-*.db"},
			{purpose: "Save all that is whole in a damaged store", line: "cofipipe merge damaged.db --db new.db"},
		},
		arguments:    "OTHER.db...",
		minArguments: 1,
		maxArguments: anyNumber,
		action:       mergeStores,
	}
}

func mergeStores(c *call) error {
	paths := expandPatterns(c.Args().Slice())
	reports := map[string]*storage.MergeReport{}
	for _, path := range paths {
		report, err := c.project.Store.Merge(c.ctx, storage.At(path))
		if err != nil {
			return err
		}
		reports[path] = report
		if !c.Bool("json") { // now, since a later store may fail
			view.Merge(c.out, path, report)
		}
	}
	if c.Bool("json") {
		if err := c.printJSON(reports); err != nil {
			return err
		}
	}
	for _, path := range paths {
		if len(reports[path].Problems) > 0 {
			damage := fmt.Errorf("%s is damaged; all that was whole in it has been merged", path)
			return settings.Mark(storage.ErrDamaged, damage)
		}
	}
	return nil
}

// expandPatterns does what Windows' shells leave to the program: it turns shard-*.db into the files that match.
// A word that names a file, or that matches none, stays as it is.
func expandPatterns(words []string) []string {
	var paths []string
	for _, word := range words {
		_, err := os.Stat(word)
		namesAFile := err == nil
		matches, _ := filepath.Glob(word) // a malformed pattern matches nothing
		if namesAFile || len(matches) == 0 {
			matches = []string{word}
		}
		paths = append(paths, matches...)
	}
	return paths
}
