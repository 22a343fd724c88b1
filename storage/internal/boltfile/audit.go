package boltfile

import (
	"cmp"
	"slices"
)

// Audit accounts for every page of a file that has these buckets, and returns the size of the free pages.
// It must come before any write, because bbolt would write over a live page that a flipped bit had put on
// the list of free pages.
func (f *File) Audit(buckets []Bucket) (freeBytes int64, err error) {
	c, err := f.newCensus()
	if err != nil {
		return 0, err
	}
	directory, err := f.readNode(f.Meta.Root)
	if err != nil {
		return 0, err
	}
	if _, err := c.walk(directory, true); err != nil {
		return 0, err
	}
	for _, bucket := range buckets {
		if err := c.walkDeep(bucket); err != nil {
			return 0, err
		}
	}
	if leaked := slices.Index(c.uses[metaPages:], unseen); leaked >= 0 {
		return c.freeBytes, f.flaw("page %d is neither in use nor free", metaPages+leaked)
	}
	return c.freeBytes, nil
}

// census walks trees and sees that no page has two uses. That catches loops, and links bent to a freed
// page, which may still hold a well-formed older copy of the right one.
type census struct {
	*File
	uses      []pageUse // by page id
	freeBytes int64
}

type pageUse byte

const (
	unseen pageUse = iota
	freed
	inUse
)

// newCensus starts a census with the free pages and their list.
func (f *File) newCensus() (*census, error) {
	free, err := f.readFreelist()
	if err != nil {
		return nil, err
	}
	c := &census{File: f, uses: make([]pageUse, f.Meta.Pages), freeBytes: int64(len(free.ids)) * PageSize}
	for _, id := range free.ids {
		if err := c.claim(id, 1, freed); err != nil {
			return nil, err
		}
	}
	return c, c.claim(f.Meta.Freelist, free.pages, inUse)
}

func (c *census) claim(first, pages uint64, use pageUse) error {
	for i := range pages {
		id := first + i
		if !c.isDataPage(id) {
			return c.flaw("page %d is outside the file", id)
		}
		before := c.uses[id]
		c.uses[id] = use
		if before != unseen {
			return c.flaw("page %d has two uses", id)
		}
	}
	return nil
}

// walkDeep claims the pages of a bucket, and of the buckets in it.
func (c *census) walkDeep(bucket Bucket) error {
	entries, err := c.walkBucket(bucket)
	if err != nil || !bucket.Nested {
		return err
	}
	for _, entry := range entries {
		if _, err := c.walkBucket(Bucket{Header: entry.Value}); err != nil {
			return err
		}
	}
	return nil
}

// walkBucket claims the pages of a bucket, and lists its entries.
func (c *census) walkBucket(bucket Bucket) ([]Entry, error) {
	if bucket.isAbsent() {
		return nil, nil
	}
	root, err := c.readRoot(bucket.Header)
	if err != nil {
		return nil, err
	}
	return c.walk(root, bucket.Nested)
}

func (c *census) walk(root node, nested bool) ([]Entry, error) {
	w := treeWalk{census: c, nested: nested}
	if err := w.visit(root); err != nil {
		return nil, err
	}
	return w.entries, nil
}

// treeWalk gathers the entries in the leaves of one tree.
type treeWalk struct {
	*census
	nested  bool
	entries []Entry
}

func (w *treeWalk) visit(n node) error {
	visitedBefore := n.pages > 0 && w.uses[n.id] == inUse
	if err := w.claim(n.id, n.pages, inUse); err != nil {
		return err
	}
	switch {
	case !n.isBranch:
		return w.visitLeaf(n)
	case visitedBefore: // a loop, which claim has reported
		return nil
	default:
		return w.visitBranch(n)
	}
}

func (w *treeWalk) visitBranch(branch node) error {
	for _, entry := range branch.entries {
		child, err := w.readNode(entry.child)
		if err != nil {
			return err
		}
		wasRead := child.id != 0
		startsWithKey := len(child.entries) > 0 && child.entries[0].Key == entry.Key
		if wasRead && !startsWithKey {
			if err := w.flaw("pages %d and %d disagree about a key", branch.id, child.id); err != nil {
				return err
			}
		}
		if err := w.visit(child); err != nil {
			return err
		}
	}
	return nil
}

func (w *treeWalk) visitLeaf(leaf node) error {
	for _, entry := range leaf.entries {
		inOrder := len(w.entries) == 0 || w.entries[len(w.entries)-1].Key < entry.Key
		if !inOrder || entry.isBucket != w.nested {
			page := cmp.Or(leaf.id, uint64(entry.Value.At/PageSize)) // a leaf in line has no id
			if err := w.flaw("page %d has an entry out of place", page); err != nil {
				return err
			}
		}
		w.entries = append(w.entries, entry)
	}
	return nil
}
