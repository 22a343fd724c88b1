package attributes

import (
	"slices"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Two trained items of equal weight have +1 and −1, and an attribute each. By symmetry the constant is 0,
// and an attribute's effect e minimises (1 − e)² + ridge·e², so it is ±1/(1 + ridge).
func TestANewItemGetsItsAttributesEffects(t *testing.T) {
	const effect = 1.0 / (1 + ridge)
	trained := []string{"a", "b"}
	factors := lowrank.Factors{Rank: 1, Items: []float32{2, -2}}
	rating := &lowrank.Model{Items: trained, Counts: []int32{4, 4}, Factors: factors}
	rating.Offsets.Items = []float32{1, -1}
	ranking := &lowrank.Ranking{Items: trained, Counts: rating.Counts, Factors: factors}
	ids := strings.Fields("a b c d e")

	for name, titles := range map[string]*ratings.Titles{
		"genres": {Items: ids, Names: ids, Genres: []string{"Up", "Down", "Up|Unheard of", "Down", ""}},
		"years":  {Items: ids, Names: []string{"A (2001)", "B (1950)", "C (2030) (II)", "D (1) (1951)", "E (12345)"}},
	} {
		added := Estimate(rating, ranking, titles, nil)
		if !slices.Equal(added.Items, []string{"c", "d"}) {
			t.Fatalf("by %s, the new items are %v", name, added.Items)
		}
		for j, sign := range []float64{1, -1} {
			testkit.Near(t, "an offset by "+name, added.Offsets[j], sign*effect, 1e-6)
			testkit.Near(t, "a rating vector by "+name, added.Rating[j], 2*sign*effect, 1e-6)
			testkit.Near(t, "a ranking vector, scaled to an average item's, by "+name, added.Ranking[j], 2*sign, 1e-6)
		}
	}
}

// A popular and a rare item of one genre: the new one is given the length of their plain mean.
func TestANewItemRanksAsAnAverageOne(t *testing.T) {
	ranking := &lowrank.Ranking{Items: []string{"a", "b"}, Counts: []int32{99, 1}}
	ranking.Factors = lowrank.Factors{Rank: 1, Items: []float32{9, 1}}
	titles := &ratings.Titles{Items: []string{"a", "b", "c"}, Names: make([]string, 3), Genres: []string{"G", "G", "G"}}
	testkit.Near(t, "its vector", Estimate(nil, ranking, titles, nil).Ranking[0], 5, 1e-5)
}
