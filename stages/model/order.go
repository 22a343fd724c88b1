package model

import (
	"slices"
	"sync"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
)

// order is one way to rank the items.
type order struct {
	scorer ratingScorer

	once sync.Once
	all  *topn.Index

	// The last filter's index is kept, since a server asks with the same filter again and again.
	mutex    sync.Mutex
	allowed  []int32
	filtered *topn.Index
}

// history is a user's own rows.
type history struct {
	items  []int32 // in rising order
	values []float32
}

// index returns the index of the allowed items, or of all if that is nil.
func (o *order) index(allowed []int32) *topn.Index {
	o.once.Do(func() { o.all = o.scorer.newIndex() })
	if allowed == nil {
		return o.all
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.filtered == nil || !slices.Equal(allowed, o.allowed) {
		o.allowed = allowed
		o.filtered = o.all.Subset(allowed)
	}
	return o.filtered
}

// person is someone to recommend to.
type person struct {
	lowrank.User
	history
	seen []int32 // the items of the history and the held-out ones, in rising order
}
