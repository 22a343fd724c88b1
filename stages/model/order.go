package model

import (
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
	personal, general *topn.Index
}

// history is a user's own rows.
type history struct {
	items  []int32   // in rising order
	values []float32 // nil if the user only chose the items
}
