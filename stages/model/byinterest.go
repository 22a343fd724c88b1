package model

import (
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
)

// interestScorer scores items by the ranking model. Its general list is the most popular items.
type interestScorer struct{ *lowrank.Ranking }

func newInterestRanker(m *lowrank.Ranking) *ranker {
	return &ranker{
		scorer:   interestScorer{m},
		personal: topn.NewIndex(m.Factors.Rank, m.Factors.Items, nil),
		general:  topn.NewIndex(0, nil, m.Popularity),
	}
}

func (s interestScorer) factors() *lowrank.Factors {
	if s.Popular {
		return nil
	}
	return &s.Factors
}

func (s interestScorer) trained(user int) lowrank.User {
	return lowrank.User{Vector: s.Factors.User(user)}
}

func (s interestScorer) foldIn(own history) lowrank.User {
	return lowrank.User{Vector: s.FoldIn(own.items, own.values)}
}

func (s interestScorer) score(_ lowrank.User, c topn.Candidate) float32 { return c.Score }

func (s interestScorer) shares(_ lowrank.User, own history, picks []int32) [][]float32 {
	return s.Explain(own.items, own.values, picks)
}
