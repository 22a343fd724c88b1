package topn

import (
	"cmp"
	"math"
	"slices"
)

// Candidate is an item and its score.
type Candidate struct {
	Item  int32
	Score float32
}

// beats prefers the lower item between equal scores.
func (c Candidate) beats(other Candidate) bool {
	if c.Score == other.Score {
		return c.Item < other.Item
	}
	return c.Score > other.Score
}

// vacant fills the places of a shortlist that no item has taken yet.
var vacant = Candidate{Item: -1, Score: float32(math.Inf(-1))}

// shortlist is a heap of the best candidates so far, with the worst of them first.
type shortlist []Candidate

func newShortlist(n int) shortlist { return slices.Repeat([]Candidate{vacant}, n) }

func (s shortlist) worst() Candidate { return s[0] }

func (s shortlist) replaceWorst(c Candidate) {
	at := 0
	for child := 1; child < len(s); child = 2*at + 1 {
		if child+1 < len(s) && s[child].beats(s[child+1]) {
			child++
		}
		if !c.beats(s[child]) {
			break
		}
		s[at] = s[child]
		at = child
	}
	s[at] = c
}

// sorted returns the candidates, best first, and uses up the list.
func (s shortlist) sorted() []Candidate {
	s = slices.DeleteFunc(s, func(c Candidate) bool { return c == vacant })
	slices.SortFunc(s, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
	})
	return s
}
