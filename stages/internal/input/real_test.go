package input

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// summary gives the numbers of ratings, users and items, and then the range and the mean of any ratings.
func summary(d *Data) string {
	values := d.Table.ByUser.Value
	counts := fmt.Sprint(len(values), len(d.Table.Users), len(d.Table.Items))
	if d.Implicit {
		return counts
	}
	sum := 0.0
	for _, value := range values {
		sum += float64(value)
	}
	return fmt.Sprintf("%s %g %g %.5f", counts, slices.Min(values), slices.Max(values), sum/float64(len(values)))
}

func TestRealFiles(t *testing.T) {
	folder := os.Getenv("COFIPIPE_TEST_DATA")
	if folder == "" {
		t.Skip("COFIPIPE_TEST_DATA is not set")
	}
	const ml100k, u1 = "100000 943 1682 1 5 3.52986", "80000 943 1650 1 5 3.52835"
	const small, larger = "69 12 8 1 5 2.85507", "1500 60 50 1 5 2.91467"
	for _, e := range []example{
		{content: "ex8/ex8_movies.mat", want: ml100k},
		{content: "ml-100k", want: ml100k},
		{content: "ml-1m-head/ratings.dat", want: "80496 533 3200 1 5 3.61407"},
		{content: "ml-latest-small.zip", want: "100836 610 9724 0.5 5 3.50156"},
		{content: "movietweetings/ratings.dat", want: "100000 16554 10506 0 10 7.32482"},
		{content: "other/amazon.csv", want: "50009 46562 3446 1 5 4.03529"},
		{content: "other/book-crossing.csv", want: "69332 6068 48421 0 10 3.32493"},
		{content: "other/book-crossing-cr.csv", want: "9000 727 8518 0 10 1.73533"},
		{content: "other/small_movies_Y.csv", options: byItems, want: "39253 443 4778 0.5 5 3.47131"},
		{content: "mat/octave_text_movies.mat", want: ml100k},
		{content: "mat/ml100k_u1base_triplets.mat", want: u1},
		{content: "mat/ml100k_users_by_items.mat", options: byUsers, want: u1},
		{content: "mat/ml100k_workspace.mat", options: Options{Variable: "matrix"}, want: ml100k},
		{
			content: "mat/ml1m_pmf_moviedata.mat",
			options: Options{Variable: "train_vec"},
			want:    "900000 6040 3699 1 5 3.58150",
		},
		{
			content: "mat/ml1m_sparse.mat",
			options: Options{Variable: "data", Rows: "users"},
			want:    "999714 6040 3449 1 5 3.58207",
		},
		{content: "implicit/gowalla/train.tsv.gz", want: "810128 29858 40981"},
		{content: "implicit/lastfm/user_artists.dat", want: "92834 1892 17632"},
		{content: "implicit/retailrocket.tsv.gz", want: "79595 3431 8885"},
		{content: "implicit/online-retail.csv.gz", want: "266802 4339 3665"},

		{content: "cases/ratings.parquet", want: small},
		{content: "cases/reviews.jsonl", want: small},
		{content: "cases/netflix-blocks.txt", want: small},
		{content: "cases/consumer-id.csv", want: small},
		{content: "cases/spark-folder", want: small},
		{content: "cases/named-ratings.zip", want: small},
		{content: "cases/header-other-separator.inter", want: small},
		{content: "cases/survey-timestamp.csv", options: byUsers, want: small},
		{content: "cases/survey-not-seen.csv", options: Options{Rows: "users", Missing: "Not seen"}, want: small},
		{content: "cases/psql.txt", want: larger},
		{content: "cases/pivot-reset.csv", options: byUsers, want: larger},
		{content: "cases/ratings.xlsx", want: "6 2 5 2 5 3.83333"},
		{content: "cases/backslash-quote.csv", want: "71 12 10 1 5 2.85915"},
		{content: "cases/orders.csv", want: "53 10 15"},
		{content: "cases/orders-price.csv", want: "50 10 15"},
		{content: "cases/minus-one-unrated.csv", options: Options{Missing: "-1"}, want: "52 12 8 1 10 6.03846"},

		{content: "cases/average-beside-rating.csv", refusal: "--columns rating=user_rating"},
		{content: "cases/minus-one-unrated.csv", refusal: "--missing -1"},
		{content: "cases/ninety-nine-unrated.csv", options: byUsers, refusal: "--missing 99"},
		{content: "cases/survey-age.csv", options: byUsers, refusal: "--ignore Age"},
		{content: "cases/pivot-margins.csv", options: byUsers, refusal: "totals"},
		{content: "cases/excel-isbn.csv", refusal: "rounded"},
		{content: "cases/sparse.npz", refusal: ".npz"},
		{content: "cases/cell-beside-trust.mat", refusal: "may be in rating"},
		{content: "other/small_movies_Y.csv", refusal: "--rows"},
		{content: "mat/ml100k_users_by_items.mat", refusal: "--rows"},
		{content: "mat/ml100k_workspace.mat", refusal: "--variable"},
		{content: "mat/v73_ml100k_split_1.mat", refusal: "-v7"},
		{content: "mat/ex8_damaged_by_transcoding.mat", refusal: "damaged MAT file"},
		{content: "ex8/ex8_movieParams.mat", refusal: "Theta (943×10 double)"},
	} {
		file := must(source.Open(filepath.Join(folder, e.content)))
		d, err := Ratings(t.Context(), file, e.options)
		file.Close()
		e.check(t, e.content, func() string { return summary(d) }, err)
	}
}
