package storage

import (
	"cmp"
	"slices"
	"sort"
)

// find looks up a key. Damage on the way gives an error or hides the key; it never gives another's value.
func (s *snapshot) find(bucket, key string) (value span, found bool, err error) {
	const deepest = 16 // no real tree is this deep, but a loop is
	where, ok := s.buckets[bucket]
	if !ok {
		return span{}, false, nil
	}
	n, err := s.root(where)
	for depth := 0; err == nil && depth < deepest; depth++ {
		i := sort.Search(len(n.entries), func(i int) bool { return n.entries[i].key > key }) - 1
		if i < 0 {
			break
		}
		if !n.isBranch {
			return n.entries[i].value, n.entries[i].key == key, nil
		}
		n, err = s.page(n.entries[i].child)
	}
	return span{}, false, err
}

// entries lists a bucket. Damage cannot hide an entry from it unreported.
func (s *snapshot) entries(bucket string) ([]entry, error) {
	c, err := s.newCensus()
	if err != nil {
		return nil, err
	}
	return c.bucket(s.buckets[bucket], bucket == piecesBucket)
}

// audit accounts for every page, and returns the number of free ones. It comes before any write,
// because bbolt would write over a live page that a flipped bit had put on the free list.
func (s *snapshot) audit() (free int64, err error) {
	c, err := s.newCensus()
	if err != nil {
		return 0, err
	}
	if _, err := c.directory(); err != nil {
		return 0, err
	}
	for _, name := range bucketNames {
		entries, err := c.bucket(s.buckets[name], name == piecesBucket)
		for i := 0; err == nil && name == piecesBucket && i < len(entries); i++ {
			_, err = c.bucket(entries[i].value, false)
		}
		if err != nil {
			return 0, err
		}
	}
	if page := slices.Index(c.uses[2:], unseen); page >= 0 {
		return c.free, s.flaw("page %d is neither in use nor free", page+2)
	}
	return c.free, nil
}

// census walks trees and sees that no page has two uses. That catches loops, and links bent to a
// freed page, which may still hold a well-formed older copy of the right one.
type census struct {
	*snapshot
	uses []pageUse
	free int64
}

type pageUse byte

const (
	unseen pageUse = iota
	freed
	inUse
)

func (s *snapshot) newCensus() (*census, error) {
	free, pages, err := s.freePages()
	if err != nil {
		return nil, err
	}
	c := &census{s, make([]pageUse, s.meta.Pages), int64(len(free))}
	for _, id := range free {
		if err := c.claim(id, 1, freed); err != nil {
			return nil, err
		}
	}
	return c, c.claim(s.meta.Freelist, pages, inUse)
}

func (c *census) claim(first, pages uint64, use pageUse) error {
	for i := range pages {
		id := first + i
		if id < 2 || id >= c.meta.Pages {
			return c.flaw("page %d is outside the file", id)
		}
		before := c.uses[id]
		if c.uses[id] = use; before != unseen {
			return c.flaw("page %d has two uses", id)
		}
	}
	return nil
}

// directory lists the buckets.
func (c *census) directory() ([]entry, error) {
	root, err := c.page(c.meta.Root)
	if err != nil {
		return nil, err
	}
	return c.collect(nil, root, true)
}

// bucket lists the entries of a bucket, which are either all buckets or all values.
func (c *census) bucket(where span, ofBuckets bool) ([]entry, error) {
	if where == (span{}) { // its absence from the directory has been reported
		return nil, nil
	}
	root, err := c.root(where)
	if err != nil {
		return nil, err
	}
	return c.collect(nil, root, ofBuckets)
}

// collect appends the entries of the leaves under n.
func (c *census) collect(list []entry, n node, ofBuckets bool) (_ []entry, err error) {
	again := n.pages > 0 && c.uses[n.id] == inUse
	if err := c.claim(n.id, n.pages, inUse); err != nil || again && n.isBranch {
		return list, err
	}
	for _, e := range n.entries {
		if n.isBranch {
			var child node
			child, err = c.page(e.child)
			if err == nil && child.id != 0 && (len(child.entries) == 0 || child.entries[0].key != e.key) {
				err = c.flaw("pages %d and %d disagree about a key", n.id, child.id)
			}
			if err == nil {
				list, err = c.collect(list, child, ofBuckets)
			}
		} else {
			if e.isBucket != ofBuckets || len(list) > 0 && list[len(list)-1].key >= e.key {
				err = c.flaw("page %d has an entry out of place", cmp.Or(n.id, uint64(e.value.at/pageSize)))
			}
			list = append(list, e)
		}
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}
