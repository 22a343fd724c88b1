package sweep

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/request"
	"github.com/cofipipe/cofipipe/storage"
)

// Unfinished is a sweep that has been stopped, or is still at work.
type Unfinished struct {
	Status        string // storage.StatusRunning or storage.StatusInterrupted
	Asked         time.Time
	Done, Total   int     // fits, one for each cell and fold
	Recipe        *Recipe // nil in store format 1, which did not keep it
	Shard, Shards int
	// IsLatest says that nothing has been asked for since, apart from the sweep's own winner.
	IsLatest bool

	identity storage.Key
	order    *order
}

// ListUnfinished lists the sweeps that have work left, the most recent first.
func ListUnfinished(ctx context.Context, project *stages.Project) (list []*Unfinished, err error) {
	states, err := project.Store.SweepStates(ctx)
	if err != nil {
		return nil, err
	}
	finishedCells := map[storage.Key]bool{}
	for _, state := range states {
		if state.Winner != "" {
			for _, key := range state.Cells {
				finishedCells[key] = true
			}
		}
	}
	for at, state := range states {
		if state.Winner != "" {
			continue
		}
		u, err := describeUnfinished(ctx, project.Store, state, finishedCells)
		if err != nil {
			return nil, err
		}
		u.IsLatest = u.IsLatest && at == 0
		needsWinner := u.order != nil && u.Shards == 0
		if u.Done < u.Total || needsWinner {
			list = append(list, u)
		}
	}
	return list, nil
}

// describeUnfinished counts a sweep's fits. It takes the known ones for stored, which saves looking them up.
func describeUnfinished(
	ctx context.Context, store *storage.Store, state storage.SweepState, known map[storage.Key]bool,
) (*Unfinished, error) {
	u := &Unfinished{Status: state.Status, Asked: state.Asked, IsLatest: len(state.LaterRuns) == 0, identity: state.Identity}
	cells := state.Cells
	if len(state.Request) > 0 {
		if err := msgpack.Unmarshal(state.Request, &u.order); err != nil {
			return nil, err
		}
		u.Recipe = u.order.recipe()
		u.Shard, u.Shards = u.order.Shard, u.order.Shards
		u.IsLatest = u.IsLatest || state.LaterRuns[0] == u.order.Winner
		cells = slices.DeleteFunc(cells, func(key storage.Key) bool { return slices.Contains(u.order.dataKeys(), key) })
	}
	u.Total = len(cells)
	for _, key := range cells {
		if known[key] {
			u.Done++
			continue
		}
		result, err := store.Result(ctx, key)
		if err != nil {
			return nil, err
		}
		if result != nil {
			u.Done++
		}
	}
	return u, nil
}

// Resume goes on with a sweep as it was asked for. It needs the input files no more, but those of its
// folds and starts must still be there.
func Resume(ctx context.Context, project *stages.Project, u *Unfinished, progress func(stages.Event)) (*Result, error) {
	if u.order == nil {
		return nil, errors.New("an earlier release began the unfinished sweep, and did not store its settings: " +
			"repeat its command, which fits only what is missing")
	}
	release, err := project.Store.Hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	s := &sweep{order: *u.order, store: project.Store, progress: progress, record: record{identity: u.identity}}
	defer s.close()
	data := request.Request{Parent: &u.order.Data, Resumes: true}
	return s.carryOut(ctx, data, maps.Clone(s.order.Grid))
}
