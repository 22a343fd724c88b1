package storage

import (
	"context"
	"errors"
	"time"

	"github.com/cofipipe/cofipipe/storage/internal/filelock"
)

const (
	patience     = 30 * time.Second       // for a lock, before ErrBusy
	courtesy     = 250 * time.Millisecond // how long a reader lets a waiting writer go first
	pollInterval = time.Millisecond
	// refusalPatience is for a file that Windows refuses. It does so for a moment while another process
	// removes or replaces the file, but with the same code as for a file that we may never open.
	refusalPatience = 5 * time.Second
)

// wait is one operation's wait for its locks.
type wait struct {
	ctx   context.Context
	start time.Time
}

func newWait(ctx context.Context) wait { return wait{ctx: ctx, start: time.Now()} }

func (w wait) elapsed() time.Duration { return time.Since(w.start) }

// until repeats try while it finds a file locked, or refused as in use.
func (w wait) until(try func() error) error {
	refusedSince := time.Now()
	for w.ctx.Err() == nil {
		err := try()
		switch {
		case errors.Is(err, filelock.ErrLocked):
			if w.elapsed() >= patience {
				return ErrBusy
			}
			refusedSince = time.Now() // only an unbroken series of refusals counts
		case !hasCode(err, inUseCodes), time.Since(refusedSince) >= refusalPatience:
			return err
		}
		time.Sleep(pollInterval)
	}
	return w.ctx.Err()
}

// untilReadersLeave is until for the writer, when readers may be in its way. From its first failure it holds
// the wait file, at which new readers pause.
func (w wait) untilReadersLeave(store string, try func() error) error {
	var waitFile *lockFile
	err := w.until(func() error {
		err := try()
		if errors.Is(err, filelock.ErrLocked) && waitFile == nil {
			waitFile, _ = w.lock(store + waitSuffix) // without it we only wait longer
		}
		return err
	})
	if waitFile != nil {
		waitFile.release()
	}
	return err
}
