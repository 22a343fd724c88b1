package commands

import (
	"fmt"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/storage"
)

func checkCommand() command {
	return command{
		name:     "check",
		usage:    "verify every byte of the store",
		examples: []example{{purpose: "After a crash, or before a backup", line: "cofipipe check"}},
		action:   checkStore,
	}
}

func checkStore(c *call) error {
	store := c.project.Store
	report, err := store.Check(c.ctx)
	if err != nil {
		return err
	}
	if err := c.print(report, func() { view.Check(c.out, report) }); err != nil {
		return err
	}
	if len(report.Problems) > 0 {
		return settings.Mark(storage.ErrDamaged, fmt.Errorf("%s is damaged: %s", store.Path(), report.Remedy))
	}
	return nil
}
