package attributes

import (
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// ratingExponent is the power of its training rows by which an item weighs in the rating model's regression.
// Popular items are rated higher, so full weight would promise too much of an item that nobody has found yet.
const ratingExponent = 0.5

// Estimate returns the items that have no training rows, but an attribute among the titles or a given
// vector. It returns nil if there are none. Given holds only Items and Rating, the rating model's frozen
// vectors. It may be nil, and so may one of the models.
func Estimate(rating *lowrank.Model, ranking *lowrank.Ranking, titles *ratings.Titles,
	given *lowrank.NewItems,
) *lowrank.NewItems {
	trained, counts := itemsOf(rating, ranking)
	if given == nil {
		given = &lowrank.NewItems{}
	}
	untrained := without(ratings.Union(titles.Items, given.Items), trained)
	if len(untrained) == 0 {
		return nil
	}
	trainedPlaces := ratings.Positions(trained, titles.Items)
	e := newEncoder(titles, trainedPlaces)

	added := &lowrank.NewItems{}
	var attributes [][]int
	for j, at := range ratings.Positions(untrained, titles.Items) {
		if own := e.of(at); len(own) > 1 || ratings.Find(given.Items, untrained[j]) >= 0 {
			added.Items = append(added.Items, untrained[j])
			attributes = append(attributes, own)
		}
	}
	if len(added.Items) == 0 {
		return nil
	}

	known := make([][]int, len(trained))
	for item, at := range trainedPlaces {
		known[item] = e.of(at)
	}
	if rating != nil {
		r := newRegression(e.count(), known, counts, ratingExponent)
		added.Offsets = r.fit(rating.Offsets.Items).estimate(attributes)
		added.Rating = r.fit(rating.Factors.Items).estimate(attributes)
		useGiven(added, given, rating.Factors.Rank)
	}
	if ranking != nil {
		added.Ranking = rankingVectors(newRegression(e.count(), known, counts, 1), ranking, attributes)
	}
	return added
}

func itemsOf(rating *lowrank.Model, ranking *lowrank.Ranking) (items []string, counts []int32) {
	if rating != nil {
		return rating.Items, rating.Counts
	}
	return ranking.Items, ranking.Counts
}

// without returns the sorted ids that are not among the sorted others.
func without(ids, others []string) (rest []string) {
	for j, at := range ratings.Positions(ids, others) {
		if at < 0 {
			rest = append(rest, ids[j])
		}
	}
	return rest
}

func useGiven(added, given *lowrank.NewItems, rank int) {
	for j, at := range ratings.Positions(given.Items, added.Items) {
		copy(added.Rating[int(at)*rank:], given.Rating[j*rank:][:rank])
	}
}

// rankingVectors keeps new items from crowding the lists. A vector's length says how popular its item is,
// and the regression mostly hears the popular ones. But a new item is only expected to be an average one.
func rankingVectors(r *regression, ranking *lowrank.Ranking, attributes [][]int) []float32 {
	if ranking.Popular {
		return make([]float32, len(attributes)*ranking.Factors.Rank)
	}
	fitted := r.fit(ranking.Factors.Items)
	r.scaleToAverageItem(fitted, ranking.Factors.Items)
	return fitted.estimate(attributes)
}
