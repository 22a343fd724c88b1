package boltfile

import (
	"errors"
	"io/fs"
	"os"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/cofipipe/cofipipe/storage/internal/filelock"
)

// tryOnce, as bbolt's timeout, leaves waiting to the caller: bbolt's polls are 50 ms apart, and miss short gaps.
const tryOnce = time.Nanosecond

// OpenForWriting opens or creates a file under its exclusive lock, or returns filelock.ErrLocked.
//
// It maps at least mapSize bytes, because a mapping that has to grow makes bbolt copy the whole commit once
// more. The file may be left longer than its pages: on Windows, as long as the mapping.
func OpenForWriting(path string, mapSize int) (*bolt.DB, error) {
	db, err := bolt.Open(path, 0o666, &bolt.Options{
		Timeout:         tryOnce,
		PageSize:        PageSize,
		InitialMmapSize: mapSize,
		NoStatistics:    true,
		OpenFile:        openSparse,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, filelock.ErrLocked
	}
	if err != nil {
		return nil, err
	}
	db.AllocSize = 0 // grow by what a commit needs, and not in steps of 16 MiB
	return db, nil
}

func openSparse(path string, flag int, mode fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(path, flag, mode)
	if err != nil {
		return nil, err
	}
	makeSparse(file)
	return file, nil
}
