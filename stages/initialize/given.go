package initialize

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// fileFactors reads the vectors from the user's file.
func fileFactors(ctx context.Context, w *pipeline.Work, train *ratings.Table, facts *Facts) (lowrank.Factors, error) {
	file, err := pipeline.Open[*source.File](w, "init")
	if err != nil {
		return lowrank.Factors{}, err
	}
	given, err := input.Factors(ctx, file)
	if err != nil {
		return lowrank.Factors{}, err
	}
	return align(w, given, train, facts)
}

// genreFactors gives each item a constant 1, and a flag for each genre.
func genreFactors(w *pipeline.Work, train *ratings.Table, facts *Facts) (lowrank.Factors, error) {
	titles := ingest.Titles.Read(w)
	if err := w.Err(); err != nil {
		return lowrank.Factors{}, err
	}
	facts.Genres = titles.AllGenres()
	if len(facts.Genres) == 0 {
		return lowrank.Factors{}, source.Badf(
			"--init genres needs a titles file with genres, such as u.item or movies.csv: give --titles")
	}
	flags := &input.Vectors{IDs: titles.Items, Columns: 1 + len(facts.Genres)}
	if err := checkRank(flags.Columns); err != nil {
		return lowrank.Factors{}, err
	}
	for at := range titles.Items {
		row := make([]float32, flags.Columns)
		row[0] = 1
		for _, genre := range titles.GenresAt(at) {
			column, _ := slices.BinarySearch(facts.Genres, genre)
			row[1+column] = 1
		}
		flags.Values = append(flags.Values, row...)
	}
	return align(w, &input.Features{Items: flags}, train, facts)
}

func checkRank(rank int) error {
	if rank > mostFeatures {
		return source.Badf("--init gives %d features, and the limit is %d", rank, mostFeatures)
	}
	return nil
}

// align puts given vectors in the order of the training rows' ids, and keeps those of other items apart.
func align(w *pipeline.Work, given *input.Features, train *ratings.Table, facts *Facts) (lowrank.Factors, error) {
	factors := lowrank.Factors{Rank: cmp.Or(given.Items, given.Users).Columns}
	if given.Users != nil && given.Users.Columns != factors.Rank {
		return factors, source.Badf("--init gives items %d features, but users %d", factors.Rank, given.Users.Columns)
	}
	if err := checkRank(factors.Rank); err != nil {
		return factors, err
	}
	factors.Items, facts.ItemsGiven = place(given.Items, train.Items, factors.Rank)
	factors.Users, facts.UsersGiven = place(given.Users, train.Users, factors.Rank)
	facts.ItemsMissing = len(train.Items) - facts.ItemsGiven
	facts.UsersMissing = len(train.Users) - facts.UsersGiven
	if facts.ItemsGiven+facts.UsersGiven == 0 {
		return factors, source.Badf(
			"--init found features for none of the ratings' ids, such as item %q; genres come from --titles", train.Items[0])
	}
	if unrated := idsBeside(given.Items, train.Items); len(unrated) > 0 {
		vectors, _ := place(given.Items, unrated, factors.Rank)
		Unrated.Write(w, &lowrank.NewItems{Items: unrated, Rating: vectors})
	}
	return factors, nil
}

// idsOf returns the id of each given vector. Without ids of their own, they are numbered from 1.
func idsOf(given *input.Vectors) []string {
	if given == nil {
		return nil
	}
	ids := given.IDs
	for row := len(ids); row < len(given.Values)/given.Columns; row++ {
		ids = append(ids, strconv.Itoa(row+1))
	}
	return ids
}

// idsBeside returns, sorted, the ids of the given vectors that are not among the known ones.
func idsBeside(given *input.Vectors, known []string) []string {
	ids := slices.SortedFunc(slices.Values(idsOf(given)), ratings.CompareIDs)
	return slices.DeleteFunc(ids, func(id string) bool { return ratings.Find(known, id) >= 0 })
}

// place returns a vector for each id, which is zero unless it is given, and counts the given ones.
func place(given *input.Vectors, ids []string, rank int) (vectors []float32, found int) {
	vectors = make([]float32, len(ids)*rank)
	for row, id := range idsOf(given) {
		if at := ratings.Find(ids, id); at >= 0 {
			copy(vectors[at*rank:], given.Values[row*rank:][:rank])
			found++
		}
	}
	return vectors, found
}
