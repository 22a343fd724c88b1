package storage

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/cofipipe/cofipipe/storage/internal/boltfile"
)

// formatVersion is the layout that this package writes, and the newest that it reads.
const formatVersion = 2

const (
	storeBucket       = "cofipipe"    // formatKey and nextRunKey
	piecesBucket      = "pieces"      // by Hash, a bucket for each
	artifactsBucket   = "artifacts"   // contents by Hash
	resultsBucket     = "results"     // Result by Key
	checkpointsBucket = "checkpoints" // Checkpoint by Key
	runsBucket        = "runs"        // runRecord by number
	sweepsBucket      = "sweeps"      // sweepRecord by Identity

	formatKey  = "format"
	nextRunKey = "next run"
)

var bucketNames = []string{
	storeBucket, piecesBucket, artifactsBucket, resultsBucket, checkpointsBucket, runsBucket, sweepsBucket,
}

// flawLog lists damage to a file's structure, and to records that cannot be computed again.
type flawLog struct{ problems []string }

// report adds a flaw to the log, and reading goes on. Without a log, the flaw is an error.
func (log *flawLog) report(problem string) error {
	if log == nil {
		return broken(problem)
	}
	log.problems = append(log.problems, problem)
	return nil
}

func (log *flawLog) isEmpty() bool { return log == nil || len(log.problems) == 0 }

// snapshot reads one commit of an open store.
type snapshot struct {
	file    *os.File
	pages   *boltfile.File
	buckets map[string]boltfile.Bucket
	format  int
	flaws   *flawLog // may be nil
}

func newSnapshot(file *os.File, flaws *flawLog) (*snapshot, error) {
	pages, err := boltfile.Read(file, flaws.report)
	if errors.Is(err, boltfile.ErrNoMeta) {
		return nil, unreadable("it does not start as a cofipipe store does")
	}
	if err != nil {
		return nil, err
	}
	s := &snapshot{file: file, pages: pages, flaws: flaws}
	err = s.readDirectory()
	if errors.Is(err, ErrDamaged) && !flaws.isEmpty() {
		return s, s.fallBack()
	}
	return s, err
}

// fallBack reads the commit before the last, which may be whole although the last has lost its root.
func (s *snapshot) fallBack() error {
	s.pages.FallBack()
	if err := s.readDirectory(); err != nil {
		return unreadable(s.flaws.problems[0])
	}
	return s.flaws.report("the last change is lost")
}

// readDirectory finds the buckets, and refuses other programs' files and newer formats.
func (s *snapshot) readDirectory() error {
	entries, err := s.pages.Directory()
	if err != nil {
		return err
	}
	s.buckets = make(map[string]boltfile.Bucket, len(entries))
	for _, entry := range entries {
		if slices.Contains(bucketNames, entry.Key) {
			s.buckets[entry.Key] = boltfile.Bucket{Header: entry.Value, Nested: entry.Key == piecesBucket}
		}
	}
	version, err := get[int](s, storeBucket, formatKey)
	if err != nil {
		return err
	}
	if version != nil {
		s.format = *version
	}
	switch {
	case s.format > formatVersion:
		return fmt.Errorf("%w: it has format %d, and this cofipipe reads formats up to %d; install a newer cofipipe",
			ErrTooNew, s.format, formatVersion)
	case version == nil && len(s.buckets) < len(bucketNames)/2:
		return unreadable("it is a bbolt file, but holds no cofipipe store")
	case version == nil || len(s.buckets) < len(bucketNames):
		return s.flaws.report("its format record or its list of buckets is corrupt")
	}
	return nil
}

func (s *snapshot) find(bucket, key string) (value boltfile.Span, found bool, err error) {
	return s.pages.Find(s.buckets[bucket], key)
}

func (s *snapshot) entries(bucket string) ([]boltfile.Entry, error) {
	return s.pages.Entries(s.buckets[bucket])
}

// audit accounts for every page, and returns the size of the free ones.
func (s *snapshot) audit() (freeBytes int64, err error) {
	var buckets []boltfile.Bucket
	for _, name := range bucketNames {
		buckets = append(buckets, s.buckets[name])
	}
	return s.pages.Audit(buckets)
}
