package model

import (
	"slices"
	"sync"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
)

// Order is the question that a list answers.
type Order string

const (
	// ByInterest asks what a user will choose, and like. The ranking model answers it.
	ByInterest Order = "interest"
	// ByRating asks which items a user would rate highest, if they tried them. The rating model answers it.
	ByRating Order = "rating"
)

// scorer is one of the two models, as a source of lists.
type scorer interface {
	// factors returns the vectors that say what is alike, if it has any.
	factors() *lowrank.Factors
	// trained returns a user who has training rows, and foldIn fits a new one. A user without a
	// vector gets the general list.
	trained(user int) lowrank.User
	foldIn(own history) lowrank.User
	// score returns the score to show for one of the index's candidates.
	score(user lowrank.User, c topn.Candidate) float32
	// shares returns, for each pick, what each of the user's own rows adds to its score.
	shares(user lowrank.User, own history, picks []int32) [][]float32
}

// ranker lists items in one Order.
type ranker struct {
	scorer
	personal, general *index
}

// history is a user's own rows.
type history struct {
	items  []int32   // in rising order
	values []float32 // nil if the user only chose the items
}

// index is a topn.Index that is built on first use.
type index struct {
	all func() *topn.Index

	// The last filter's index is kept, since a server asks with the same filter again and again.
	mutex    sync.Mutex
	allowed  []int32
	filtered *topn.Index
}

func newIndex(build func() *topn.Index) *index { return &index{all: sync.OnceValue(build)} }

// of returns the index of the allowed items, or of all if that is nil.
func (x *index) of(allowed []int32) *topn.Index {
	if allowed == nil {
		return x.all()
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.filtered == nil || !slices.Equal(allowed, x.allowed) {
		x.allowed = allowed
		x.filtered = x.all().Subset(allowed)
	}
	return x.filtered
}
