package sweep

import (
	"context"
	"errors"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/internal/provenance"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

// checkStarts looks for a start that is a stored model of the rows from which the folds are cut. Beside other
// starts it would win unfairly, and is refused. If all cells share it, the result is its path.
func (s *sweep) checkStarts(ctx context.Context) (leaky string, err error) {
	if len(s.subject.start) == 0 { // the ranking model has no given start
		return "", nil
	}
	starts := map[string]*candidate{}
	for _, c := range s.cells {
		starts[c.Job.Config.Values["init"]] = c
	}
	for _, c := range s.cells {
		path := c.Job.Config.Values["init"]
		if starts[path] != c || c.Job.Config.Files["init"].Hash == "" {
			continue
		}
		leaks, err := s.hasSeenTheFolds(ctx, c)
		switch {
		case err != nil:
			return "", err
		case leaks && len(starts) > 1:
			return "", settings.Usagef("--init %s comes from a run that trained on the validation rows, "+
				"so it cannot be compared with other starts", path)
		case leaks:
			return path, nil
		}
	}
	return "", nil
}

func (s *sweep) hasSeenTheFolds(ctx context.Context, c *candidate) (bool, error) {
	runs, err := s.store.Runs(ctx)
	if errors.Is(err, storage.ErrNoStore) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	chain := s.chain.Fork()
	if err := chain.Advance(ctx, c.startStages()...); err != nil {
		return false, err
	}
	if err := errors.Join(s.chain.Save(ctx), chain.Save(ctx)); err != nil { // the search reads them from the store
		return false, err
	}
	rows, err := split.Train.Get(ctx, chain)
	if err != nil {
		return false, err
	}
	leak, err := provenance.LeakOf(ctx, s.store, rows, storage.Run{Files: c.Job.Config.Hashes(), Steps: chain.Steps}, runs)
	return leak != "", err
}
