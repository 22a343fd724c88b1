package storage

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/zeebo/xxh3"
)

// A record is stored sealed: as msgpack, followed by a checksum.
const checksumSize = 8

var littleEndian = binary.LittleEndian

// checksum covers the key too, so a value found under the wrong key is not taken for the right one.
func checksum(bucket, key string, body []byte) uint64 {
	return xxh3.HashSeed(body, xxh3.HashString(bucket+"/"+key))
}

func seal(bucket, key string, record any) ([]byte, error) {
	body, err := marshal(record)
	if err != nil {
		return nil, err
	}
	return littleEndian.AppendUint64(body, checksum(bucket, key, body)), nil
}

// unseal returns nil for a corrupt record. msgpack allocates whatever a corrupt length asks for,
// so the checksum comes first.
func unseal[T any](bucket, key string, sealed []byte) *T {
	if len(sealed) < checksumSize {
		return nil
	}
	body := sealed[:len(sealed)-checksumSize]
	if littleEndian.Uint64(sealed[len(body):]) != checksum(bucket, key, body) {
		return nil
	}
	record := new(T)
	if err := msgpack.Unmarshal(body, record); err != nil {
		return nil
	}
	return record
}

// get returns a record, or nil if it is absent or corrupt.
func get[T any](s *snapshot, bucket, key string) (*T, error) {
	value, found, err := s.find(bucket, key)
	if err != nil || !found {
		return nil, err
	}
	return unseal[T](bucket, key, s.pages.Bytes(value)), nil
}

// lookUp is get as an operation of its own. A missing store has no records.
func lookUp[T any](ctx context.Context, s *Store, bucket string, key Key) (*T, error) {
	var record *T
	err := s.readIfExists(ctx, func(snap *snapshot) (err error) {
		record, err = get[T](snap, bucket, string(key))
		return err
	})
	return record, err
}

// getAll returns a bucket's records by key, with nil for the corrupt ones.
func getAll[K ~string, T any](s *snapshot, bucket string) (map[K]*T, error) {
	entries, err := s.entries(bucket)
	if err != nil {
		return nil, err
	}
	records := make(map[K]*T, len(entries))
	for _, entry := range entries {
		records[K(entry.Key)] = unseal[T](bucket, entry.Key, s.pages.Bytes(entry.Value))
	}
	return records, nil
}

// getHistory returns the records of a bucket that cannot be computed again, so a corrupt one is a flaw.
func getHistory[T any](s *snapshot, bucket string) ([]*T, error) {
	entries, err := s.entries(bucket)
	if err != nil {
		return nil, err
	}
	var records []*T
	for _, entry := range entries {
		record := unseal[T](bucket, entry.Key, s.pages.Bytes(entry.Value))
		if record != nil {
			records = append(records, record)
			continue
		}
		if err := s.flaws.report(fmt.Sprintf("record %q of its %s is corrupt", entry.Key, bucket)); err != nil {
			return nil, err
		}
	}
	return records, nil
}
