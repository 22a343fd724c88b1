package lowrank

import (
	"slices"

	"github.com/cofipipe/cofipipe/stages/ratings"
)

// NewItems have no training rows. Their numbers are estimated from their attributes, or given.
type NewItems struct {
	Items   []string  // sorted by ratings.CompareIDs
	Offsets []float32 `msgpack:"-" array:"Offsets"`
	// A vector for each item, end to end, in each model that the run has.
	Rating  []float32 `msgpack:"-" array:"Rating"`
	Ranking []float32 `msgpack:"-" array:"Ranking"`
}

// With returns the model with the new items numbered after its own, and a count of zero for each.
// Either may be nil.
func (m *Model) With(added *NewItems) *Model {
	if m == nil || added == nil {
		return m
	}
	all := *m
	all.Items = slices.Concat(m.Items, added.Items)
	all.Counts = slices.Concat(m.Counts, make([]int32, len(added.Items)))
	all.Offsets.Items = slices.Concat(m.Offsets.Items, added.Offsets)
	all.Factors.Items = slices.Concat(m.Factors.Items, added.Rating)
	return &all
}

// With is Model.With for the ranking model.
func (m *Ranking) With(added *NewItems) *Ranking {
	if m == nil || added == nil {
		return m
	}
	all := *m
	all.Items = slices.Concat(m.Items, added.Items)
	all.Counts = slices.Concat(m.Counts, make([]int32, len(added.Items)))
	all.Popularity = slices.Concat(m.Popularity, make([]float32, len(added.Items)))
	all.Factors.Items = slices.Concat(m.Factors.Items, added.Ranking)
	return &all
}

// Catalogue finds the numbers of a model's items: first those with training rows, then the new ones.
type Catalogue struct {
	Trained, New []string // each sorted
}

// CatalogueOf parts a model's items by their counts of training rows.
func CatalogueOf(items []string, counts []int32) Catalogue {
	trained := len(items)
	for trained > 0 && counts[trained-1] == 0 {
		trained--
	}
	return Catalogue{Trained: items[:trained], New: items[trained:]}
}

// Len is the number of items.
func (c Catalogue) Len() int { return len(c.Trained) + len(c.New) }

// IsTrained says whether an item, which may be Unknown, has training rows.
func (c Catalogue) IsTrained(item int) bool { return 0 <= item && item < len(c.Trained) }

// Find returns an item's number, or Unknown.
func (c Catalogue) Find(id string) int {
	if item := ratings.Find(c.Trained, id); item != Unknown {
		return item
	}
	if at := ratings.Find(c.New, id); at != Unknown {
		return len(c.Trained) + at
	}
	return Unknown
}

// Positions is Find for each of some sorted ids.
func (c Catalogue) Positions(ids []string) []int32 {
	items := ratings.Positions(ids, c.Trained)
	for j, at := range ratings.Positions(ids, c.New) {
		if at != Unknown {
			items[j] = int32(len(c.Trained)) + at
		}
	}
	return items
}
