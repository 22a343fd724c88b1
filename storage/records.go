package storage

import (
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/zeebo/xxh3"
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

// readDirectory finds the buckets, and refuses other programs' files and newer formats.
func (s *snapshot) readDirectory() error {
	root, err := s.page(s.meta.Root)
	if err != nil {
		return err
	}
	s.buckets = make(map[string]span, len(root.entries))
	for _, e := range root.entries {
		if slices.Contains(bucketNames, e.key) {
			s.buckets[e.key] = e.value
		}
	}
	version, err := get[int](s, storeBucket, formatKey)
	switch {
	case err != nil:
		return err
	case version != nil && *version > formatVersion:
		return fmt.Errorf("%w: it has format %d, and this cofipipe reads format %d; install a newer cofipipe",
			ErrTooNew, *version, formatVersion)
	case version == nil && len(s.buckets) < len(bucketNames)/2:
		return unreadable("it is a bbolt file, but holds no cofipipe store")
	case version == nil || len(s.buckets) < len(bucketNames):
		return s.flaw("its format record or its list of buckets is corrupt")
	}
	s.format = *version
	return nil
}

const checksumSize = 8

// checksum covers the key too, so a value found under the wrong key is not taken for the right one.
func checksum(bucket, key string, body []byte) uint64 {
	return xxh3.HashSeed(body, xxh3.HashString(bucket+"/"+key))
}

// seal encodes a record, followed by its checksum.
func seal(bucket, key string, record any) ([]byte, error) {
	body, err := marshal(record)
	return littleEndian.AppendUint64(body, checksum(bucket, key, body)), err
}

// unseal returns nil for a corrupt record. msgpack allocates whatever a corrupt length asks for,
// so the checksum comes first.
func unseal[T any](s *snapshot, bucket, key string, where span) *T {
	raw := s.bytes(where)
	end := len(raw) - checksumSize
	record := new(T)
	if end < 0 || littleEndian.Uint64(raw[end:]) != checksum(bucket, key, raw[:end]) ||
		msgpack.Unmarshal(raw[:end], record) != nil {
		return nil
	}
	return record
}

// get returns nil if the record is absent or corrupt.
func get[T any](s *snapshot, bucket, key string) (*T, error) {
	where, found, err := s.find(bucket, key)
	if !found {
		return nil, err
	}
	return unseal[T](s, bucket, key, where), nil
}

// getAll returns a bucket's records by key, with nil for the corrupt ones.
func getAll[K ~string, T any](s *snapshot, bucket string) (map[K]*T, error) {
	entries, err := s.entries(bucket)
	records := make(map[K]*T, len(entries))
	for _, e := range entries {
		records[K(e.key)] = unseal[T](s, bucket, e.key, e.value)
	}
	return records, err
}

// getHistory returns the records of a bucket that cannot be computed again: a corrupt one is a flaw.
func getHistory[T any](s *snapshot, bucket string) ([]*T, error) {
	entries, err := s.entries(bucket)
	var records []*T
	for _, e := range entries {
		if record := unseal[T](s, bucket, e.key, e.value); record != nil {
			records = append(records, record)
		} else if err := s.flaw("record %q of its %s is corrupt", e.key, bucket); err != nil {
			return nil, err
		}
	}
	return records, err
}
