package boltfile

import "sort"

// Bucket is a B+tree. The zero Bucket is empty.
type Bucket struct {
	Header Span // the value that stands for it in its parent
	Nested bool // its entries are all buckets; otherwise they are all values
}

func (b Bucket) isAbsent() bool { return b.Header == Span{} }

// deepest is a depth that no real tree has, but a loop does.
const deepest = 16

// Directory lists the buckets at the top. They must be few enough for one page.
func (f *File) Directory() ([]Entry, error) {
	root, err := f.readNode(f.Meta.Root)
	return root.entries, err
}

// Find looks up a key. Damage on the way is a flaw or hides the key; it never gives another key's value.
func (f *File) Find(bucket Bucket, key string) (value Span, found bool, err error) {
	if bucket.isAbsent() {
		return Span{}, false, nil
	}
	n, err := f.readRoot(bucket.Header)
	if err != nil {
		return Span{}, false, err
	}
	for range deepest {
		after := sort.Search(len(n.entries), func(i int) bool { return n.entries[i].Key > key })
		if after == 0 {
			break
		}
		entry := n.entries[after-1]
		if !n.isBranch {
			return entry.Value, entry.Key == key, nil
		}
		n, err = f.readNode(entry.child)
		if err != nil {
			return Span{}, false, err
		}
	}
	return Span{}, false, nil
}

// OnlyEntry returns the entry of a bucket that has exactly one, and otherwise the zero Entry.
func (f *File) OnlyEntry(bucket Bucket) (Entry, error) {
	n, err := f.readRoot(bucket.Header)
	if err != nil || len(n.entries) != 1 {
		return Entry{}, err
	}
	return n.entries[0], nil
}

// Entries lists a bucket in the order of its keys. Damage cannot hide an entry without a flaw.
func (f *File) Entries(bucket Bucket) ([]Entry, error) {
	c, err := f.newCensus()
	if err != nil {
		return nil, err
	}
	return c.walkBucket(bucket)
}
