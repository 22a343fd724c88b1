package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

const keyCount = 300 // enough for a branch page

func keyOf(i int) string { return fmt.Sprintf("key %03d", i) }

func valueOf(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 20+i%50) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// specimen is a file that bbolt has written, with one bucket.
func specimen(t *testing.T) []byte {
	path := filepath.Join(t.TempDir(), "test.db")
	db, err := OpenForWriting(path, 0)
	check(t, err)
	if db.NoGrowSync || db.NoSync {
		t.Error("bbolt must sync the file when it grows, and at each commit")
	}
	check(t, db.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucket([]byte("bucket"))
		check(t, err)
		for i := range keyCount {
			check(t, bucket.Put([]byte(keyOf(i)), valueOf(i)))
		}
		return nil
	}))
	check(t, db.Close())
	raw, err := os.ReadFile(path)
	check(t, err)
	return raw
}

// open reads a specimen, and makes each flaw an error.
func open(t *testing.T, raw []byte) (*File, Bucket) {
	path := filepath.Join(t.TempDir(), "copy.db")
	check(t, os.WriteFile(path, raw, 0o666))
	file, err := os.Open(path)
	check(t, err)
	t.Cleanup(func() { file.Close() })
	f, err := Read(file, errors.New)
	check(t, err)
	directory, err := f.Directory()
	check(t, err)
	return f, Bucket{Header: directory[0].Value}
}

func TestReadsWhatBoltWrote(t *testing.T) {
	f, bucket := open(t, specimen(t))
	_, err := f.Audit([]Bucket{bucket})
	check(t, err)
	entries, err := f.Entries(bucket)
	check(t, err)
	if len(entries) != keyCount {
		t.Fatalf("got %d entries, want %d", len(entries), keyCount)
	}
	for i, entry := range entries {
		value, found, err := f.Find(bucket, keyOf(i))
		check(t, err)
		if entry.Key != keyOf(i) || !found || value != entry.Value || !bytes.Equal(f.Bytes(value), valueOf(i)) {
			t.Errorf("entry %d is %+v, and Find gives %+v", i, entry, value)
		}
	}
	for _, absent := range []string{"a", "key 0000", "z"} {
		if _, found, err := f.Find(bucket, absent); found || err != nil {
			t.Errorf("%q: found is %v, with error %v", absent, found, err)
		}
	}
}

func TestAuditNamesEachKindOfFlaw(t *testing.T) {
	whole := specimen(t)
	f, bucket := open(t, whole)
	root, err := f.readRoot(bucket.Header)
	check(t, err)
	leafID := root.entries[1].child
	branch := int(root.id) * PageSize
	leaf := int(leafID) * PageSize
	freelist := int(f.Meta.Freelist) * PageSize
	const countAt, overflowAt = 10, 12                 // in a page's header
	const valueSizeAt, childAt = 12, 8                 // in an element
	const secondElement = pageHeaderSize + elementSize // in a page
	keyAt := func(key string) int { return leaf + bytes.Index(whole[leaf:], []byte(key)) }
	leafNode, err := f.readNode(leafID)
	check(t, err)

	cases := []struct {
		name    string
		at      int
		to      byte
		problem string
	}{
		{name: "page id", at: leaf, to: 0xFF, problem: "is corrupt"},
		{name: "count of entries", at: leaf + countAt, to: whole[leaf+countAt] - 1, problem: "is corrupt"},
		{name: "count of no entries", at: leaf + countAt, to: 0, problem: "is corrupt"},
		{name: "further pages", at: leaf + overflowAt, to: 1, problem: "is corrupt"},
		{name: "size of a value", at: leaf + secondElement + valueSizeAt, to: 1, problem: "is corrupt"},
		{name: "value as a bucket", at: leaf + secondElement, to: bucketFlag, problem: "out of place"},
		{name: "order of keys", at: keyAt(leafNode.entries[1].Key), to: 'a', problem: "out of place"},
		{name: "first key", at: keyAt(leafNode.entries[0].Key), to: 'a', problem: "disagree about a key"},
		{name: "link", at: branch + secondElement + childAt, to: 0xFF, problem: "is missing"},
		{name: "live page listed as free", at: freelist + pageHeaderSize, to: byte(leafID), problem: "two uses"},
		{name: "free page not listed", at: freelist + countAt, to: 0, problem: "neither in use nor free"},
		{name: "id of the free list", at: freelist, to: 0xFF, problem: "list of free pages"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			damaged := bytes.Clone(whole)
			damaged[c.at] = c.to
			f, bucket := open(t, damaged)
			_, err := f.Audit([]Bucket{bucket})
			if err == nil || !strings.Contains(err.Error(), c.problem) {
				t.Errorf("got error %v, want one with %q", err, c.problem)
			}
		})
	}
}
