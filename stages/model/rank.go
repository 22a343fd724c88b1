package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
)

const (
	defaultTop = 10
	lanes      = kernel.Lanes
	stretch    = 16 * lanes // items scored at a time, so that their scores stay in the cache
)

// ranker finds the best items for up to kernel.Lanes people at once, as a matrix product.
type ranker struct {
	*Model
	people, scores kernel.Matrix
	index          []int32
}

func (m *Model) newRanker() *ranker {
	depth := m.Factors.Rank + 1
	m.arranged.Do(func() {
		m.panels = kernel.NewMatrix(kernel.Padded(len(m.Items))/lanes*depth, lanes)
		for i := range m.Items {
			setColumn(m.panels.From(i/lanes*depth, i%lanes), m.Factors.Item(i), m.Offsets.Items[i])
		}
	})
	return &ranker{m, kernel.NewMatrix(depth, lanes), kernel.NewMatrix(lanes, stretch), kernel.Sequence(depth)}
}

func setColumn(m kernel.Matrix, vector []float32, last float32) {
	for f, v := range vector {
		m.Data[f*m.Stride] = v
	}
	m.Data[len(vector)*m.Stride] = last
}

func (r *ranker) rank(people []person, o Options) [][]Pick {
	best := make([]shortlist, len(people))
	for p, who := range people {
		if who.Vector == nil {
			who.Vector = make([]float32, r.Factors.Rank)
		}
		setColumn(r.people.From(0, p), who.Vector, 1)
		best[p] = newShortlist(min(cmp.Or(o.Top, defaultTop), len(r.Items)))
	}
	for from := 0; from < len(r.Items); from += stretch {
		count := min(stretch, len(r.Items)-from)
		clear(r.scores.Data)
		for i := 0; i < count; i += lanes {
			kernel.Outer(r.scores.From(0, i), r.people, r.panels.From((from+i)/lanes*len(r.index), 0), r.index)
		}
		for p := range people {
			scores, seen := r.scores.Row(p)[:kernel.Padded(count)], people[p].seen
			for ; !o.IncludeRated && len(seen) > 0 && int(seen[0]) < from+count; seen = seen[1:] {
				scores[int(seen[0])-from] = lowest
			}
			people[p].seen = seen
			r.offer(best[p], scores, from, o.MinRatings)
		}
	}
	lists := make([][]Pick, len(people))
	for p, who := range people {
		for j, c := range best[p] {
			if c.item != Unknown {
				best[p][j].score = r.Score(who.User, int(c.item))
			}
		}
		items := best[p].sorted()
		lists[p] = make([]Pick, len(items))
		for j, c := range items {
			lists[p][j] = r.pick(int(c.item), r.Clip(c.score))
		}
		if o.Explain && len(who.items) > 0 {
			r.explain(who, items, lists[p])
		}
	}
	return lists
}

// offer passes on the scores, of the items from the given one, that beat the worst on the list.
func (r *ranker) offer(best shortlist, scores []float32, from, minRatings int) {
	for at := 0; at < len(scores); {
		at += kernel.FirstAbove(scores[at:], best[0].score)
		for end := min(at+lanes, len(scores)); at < end; at++ {
			if i := from + at; scores[at] > best[0].score && i < len(r.Items) && int(r.Counts[i]) >= minRatings {
				best.replaceWorst(candidate{scores[at], int32(i)})
			}
		}
	}
}

type candidate struct {
	score float32
	item  int32
}

// beats prefers the earlier item between equal scores.
func (c candidate) beats(other candidate) bool {
	return c.score > other.score || c.score == other.score && c.item < other.item
}

var lowest = float32(math.Inf(-1))

// shortlist is a heap of the best candidates so far, the worst of them first.
type shortlist []candidate

func newShortlist(n int) shortlist { return slices.Repeat([]candidate{{lowest, Unknown}}, max(n, 1)) }

func (s shortlist) replaceWorst(c candidate) {
	at := 0
	for child := 1; child < len(s); child = 2*at + 1 {
		if child+1 < len(s) && s[child].beats(s[child+1]) {
			child++
		}
		if !c.beats(s[child]) {
			break
		}
		s[at], at = s[child], child
	}
	s[at] = c
}

// sorted returns the candidates, best first, and uses up the list.
func (s shortlist) sorted() []candidate {
	s = slices.DeleteFunc(s, func(c candidate) bool { return c.item == Unknown })
	slices.SortFunc(s, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.item, b.item)) })
	return s
}
