package input

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path string, content []byte) string {
	t.Helper()
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

const twoRatings, oneTitle = "1,10,4.5\n2,7,3\n", "7,Up\n"

func archive() []byte {
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	fmt.Fprint(must(w.Create("ml/ratings.csv")), twoRatings)
	fmt.Fprint(must(w.Create("ml/movies.csv")), oneTitle)
	w.Close()
	return buffer.Bytes()
}

func TestContainers(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, twoRatings)
	w.Close()
	folder := t.TempDir()
	write(t, filepath.Join(folder, "movies.csv"), []byte(oneTitle))
	for _, path := range []string{folder, write(t, filepath.Join(folder, "ratings.csv.gz"), zipped.Bytes()), write(t, filepath.Join(t.TempDir(), "any"), archive())} {
		s := must(source.Open(path))
		must(s.Hash(t.Context()))
		titles := s.TitlesBeside()
		if got := list(must(Ratings(t.Context(), s, Options{}))) + must(Titles(t.Context(), titles)).Names[0]; got != clean+"Up" {
			t.Errorf("%s: got %s", path, got)
		}
		titles.Close()
		s.Close()
	}
	_, err := Ratings(t.Context(), source.FromBytes("f", zipped.Bytes()[:zipped.Len()-4]), Options{})
	wantBad(t, "cut gzip", err, "ends too early")
	_, err = source.Open(filepath.Join(folder, "absent"))
	wantBad(t, "absent", err, "absent")
}

func TestChangeAfterHash(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "f"), []byte("1,2,3\n"))
	s := must(source.Open(path))
	defer s.Close()
	must(s.Hash(t.Context()))
	write(t, path, []byte("1,2,4\n"))
	_, err := Ratings(t.Context(), s, Options{})
	wantBad(t, "edited", err, "changed")
}

func TestExportedFactors(t *testing.T) {
	var file bytes.Buffer
	if err := matfile.Write(&file, matfile.Numbers("X", 2, 2, []float32{1, 2, 3, 4}), matfile.Text("item_ids", []string{"007", "é"}), matfile.Scalar("mu", 3)); err != nil {
		t.Fatal(err)
	}
	f := must(Factors(t.Context(), source.FromBytes("f", file.Bytes())))
	if got := fmt.Sprint(f.Items, f.Users); got != "&{[007 é] 2 [1 2 3 4]} <nil>" {
		t.Error(got)
	}
}

func TestRealFiles(t *testing.T) {
	folder := os.Getenv("COFIPIPE_TEST_DATA")
	if folder == "" {
		t.Skip("COFIPIPE_TEST_DATA is not set")
	}
	const ml100k = "100000 943 1682 1 5 3.52986"
	for _, e := range []example{
		{content: "ex8/ex8_movies.mat", want: ml100k},
		{content: "ml-100k", want: ml100k},
		{content: "ml-1m/train.tsv", want: "900189 6040 "},
		{content: "ml-1m-head/ratings.dat", want: "80496 533 3200 1 5 3.61407"},
		{content: "ml-latest-small.zip", want: "100836 610 9724 0.5 5 3.50156"},
		{content: "movietweetings/ratings.dat", want: "100000 16554 10506 0 10 7.32482"},
		{content: "other/amazon.csv", want: "50009 46562 3446 1 5 4.03529"},
		{content: "other/book-crossing.csv", want: "69332 6068 48421 0 10 3.32493"},
		{content: "other/book-crossing-cr.csv", want: "9000 727 8518 0 10 1.73533"},
		{content: "other/small_movies_Y.csv", want: "--rows"},
		{"other/small_movies_Y.csv", Options{Rows: "items"}, "39253 443 4778 0.5 5 3.47131"},
		{content: "mat/octave_text_movies.mat", want: ml100k},
		{content: "mat/ml100k_u1base_triplets.mat", want: "80000 943 1650 1 5 3.52835"},
		{content: "mat/ml100k_users_by_items.mat", want: "--rows"},
		{"mat/ml100k_users_by_items.mat", Options{Rows: "users"}, "80000 943 1650 1 5"},
		{content: "mat/ml100k_workspace.mat", want: "--variable"},
		{"mat/ml100k_workspace.mat", Options{Variable: "matrix"}, ml100k},
		{"mat/ml1m_pmf_moviedata.mat", Options{Variable: "train_vec"}, "900000 6040 3699 1 5 3.58150"},
		{"mat/ml1m_sparse.mat", Options{Variable: "data", Rows: "users"}, "999714 6040 3449 1 5 3.58207"},
		{content: "mat/v73_ml100k_split_1.mat", want: "-v7"},
		{content: "mat/ex8_damaged_by_transcoding.mat", want: "damaged MAT file"},
		{content: "ex8/ex8_movieParams.mat", want: "Theta (943×10 double)"},
	} {
		s := must(source.Open(filepath.Join(folder, e.content)))
		d, err := Ratings(t.Context(), s, e.options)
		s.Close()
		if err != nil {
			wantBad(t, e.content, err, e.want)
			continue
		}
		values, sum := d.Table.ByUser.Value, 0.0
		for _, value := range values {
			sum += float64(value)
		}
		got := fmt.Sprintf("%d %d %d %g %g %.5f", len(values), len(d.Table.Users), len(d.Table.Items), slices.Min(values), slices.Max(values), sum/float64(len(values)))
		if !strings.HasPrefix(got, e.want) {
			t.Errorf("%s: got %s, want %s", e.content, got, e.want)
		}
	}
}

func BenchmarkRatings(b *testing.B) {
	const rows = 2_000_000
	for name, format := range map[string]string{"tab": "%d\t%d\t%g\t%d", "colons": "%d::%d::%g::%d", "comma": "%d,%d,%g,%d\r", "text": "u%d,i%d,%g,%d", "quoted": `"%d","%d","%g","%d"`} {
		b.Run(name, func(b *testing.B) {
			s := text(lines(rows, func(i int) string {
				return fmt.Sprintf(format, i/130+1, i*7919%10007, float64(i*i%11)/2, 1_000_000_000+i)
			}))
			for b.Loop() {
				must(Ratings(b.Context(), s, Options{}))
			}
			b.ReportMetric(float64(b.N)*rows/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
