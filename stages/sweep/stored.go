package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/storage"
)

// This file keeps a sweep's record in the store. While the sweep is unfinished, the record has its order
// and names its rows. Once it has a winner, it has the result instead.

// record is what the store knows of the sweep in hand.
type record struct {
	identity    storage.Key
	cells       []storage.Key
	wasFinished bool // the sweep is a repeat, and must not undo the stored one
}

// keep records the tasks before they are carried out, so that a prune spares them and resume finds them.
// It may be called again with more. Sweeps that begin with the same tasks are the same sweep.
func (s *sweep) keep(ctx context.Context, tasks [][]task) error {
	for _, t := range slices.Concat(tasks...) {
		s.record.cells = append(s.record.cells, t.plan.Key())
	}
	if s.record.identity == "" {
		s.record.identity = storage.KeyOf(fmt.Sprint(slices.Sorted(slices.Values(s.record.cells))))
		stored, err := s.store.Sweeps(ctx)
		if err != nil {
			return err
		}
		s.record.wasFinished = slices.ContainsFunc(stored, func(other storage.Sweep) bool {
			return other.Identity == s.record.identity && other.Winner != ""
		})
	}
	return s.putUnfinished(ctx)
}

func (s *sweep) putUnfinished(ctx context.Context) error {
	encoded, err := msgpack.Marshal(s.order)
	if err != nil {
		return err
	}
	return s.putWithoutWinner(ctx, slices.Concat(s.record.cells, s.order.dataKeys()), encoded)
}

// putShard leaves only the cells, for a prune to spare until they are merged and used.
func (s *sweep) putShard(ctx context.Context) error {
	return s.putWithoutWinner(ctx, s.record.cells, nil)
}

// giveUpAfter leaves nothing to resume, if the error would only come again. It returns the error.
func (s *sweep) giveUpAfter(ctx context.Context, err error) error {
	isFinal := errors.Is(err, stages.ErrUsage) || errors.Is(err, stages.ErrDiverged)
	if !isFinal || s.record.identity == "" {
		return err
	}
	return errors.Join(err, s.putWithoutWinner(ctx, nil, nil))
}

func (s *sweep) putWithoutWinner(ctx context.Context, keys []storage.Key, order []byte) error {
	if s.record.wasFinished {
		return nil
	}
	return s.store.PutSweep(ctx, storage.Sweep{Identity: s.record.identity, Cells: keys, Request: order})
}

func (s *sweep) putFinished(ctx context.Context, result Result) error {
	winner := result.Best.Identity()
	result.Best = nil // the store has the run
	body, err := msgpack.Marshal(&result)
	if err != nil {
		return err
	}
	return s.store.PutSweep(ctx, storage.Sweep{Identity: s.record.identity, Cells: s.record.cells, Winner: winner, Body: body})
}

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

// Latest returns the most recent finished sweep that one of the runs won, or nil.
func Latest(ctx context.Context, project *stages.Project, runs stages.Runs) (*Result, error) {
	stored, err := project.Store.Sweeps(ctx)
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
