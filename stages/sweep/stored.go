package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/storage"
)

// newRecord lists the results of the tasks. The same tasks are the same sweep.
func newRecord(tasks [][]task) storage.Sweep {
	var keys []storage.Key
	for _, t := range slices.Concat(tasks...) {
		keys = append(keys, t.plan.Key())
	}
	return storage.Sweep{Identity: storage.KeyOf(fmt.Sprint(slices.Sorted(slices.Values(keys)))), Cells: keys}
}

// keep makes a prune spare an unfinished sweep's cells, without undoing a finished one.
func (s *sweep) keep(ctx context.Context, record storage.Sweep) error {
	stored, err := s.store.Sweeps(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(stored, func(other storage.Sweep) bool { return other.Identity == record.Identity }) {
		return nil
	}
	return s.store.PutSweep(ctx, record)
}

func encodeResult(result *Result) ([]byte, error) { return msgpack.Marshal(result) }

func decodeResult(body []byte) (*Result, error) {
	result := &Result{}
	if err := msgpack.Unmarshal(body, result); err != nil {
		return nil, err
	}
	result.By = cmp.Or(result.By, metric.RMSE.Name) // store format 1 knows no other
	for _, cell := range result.Cells {
		cell.by = result.Metric()
	}
	result.Fitted = 0
	return result, nil
}

// latest returns the most recent finished sweep that one of the runs won, or nil.
func latest(ctx context.Context, store *storage.Store, runs stages.Runs) (*Result, error) {
	stored, err := store.Sweeps(ctx)
	if err != nil {
		return nil, err
	}
	for _, record := range stored {
		winner := slices.IndexFunc(runs, func(r *stages.Run) bool { return r.Identity() == record.Winner })
		if winner < 0 {
			continue
		}
		result, err := decodeResult(record.Body)
		if err != nil {
			return nil, err
		}
		result.Best = runs[winner]
		return result, nil
	}
	return nil, nil
}
