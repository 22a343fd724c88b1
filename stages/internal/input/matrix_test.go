package input

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/matfile"
)

var (
	byUsers = Options{Rows: "users"}
	byItems = Options{Rows: "items"}
)

const survey = "Name,Years,A,B,C\nann,63,4,,1\nbob,21,,5,\n"

var gridExamples = map[string]example{
	"bare":      {content: "5,0\n0,0\n1,2\n", options: byItems, want: "1 1 5; 1 3 1; 2 3 2"},
	"blank row": {content: "5,\n,\n0,2\n", options: Options{Rows: "users", Missing: "NA"}, want: "1 1 5; 3 1 0; 3 2 2"},
	"pivot":     {content: "userId,7,10\n1,,4.5\n2,3,\n", options: byUsers, want: clean},
	"index":     {content: ",user_id,7,10\n0,1,,4.5\n1,2,3,\n", options: byUsers, want: clean},
	"form":      {content: "Timestamp,Name,7,10\n1/1/2024,1,,4.5\n1/2/2024,2,3,\n", options: byUsers, want: clean},
	"R":         {content: "a b\nx 1 NA\ny NA 2\n", options: byItems, want: "a x 1; b y 2"},
	"word": {
		content: "Not seen,4\n3,Not seen\n",
		options: Options{Rows: "users", Missing: "Not seen"},
		want:    "1 2 4; 2 1 3",
	},
	"ignore": {content: survey, options: Options{Rows: "users", Ignore: "years, 5"}, want: "ann A 4; bob B 5"},
	"ones":   {content: "0,1\n1,0\n", options: byUsers, want: "1 2; 2 1"},

	"off the scale": {content: survey, options: byUsers, refusal: "--ignore Years"},
	"gender":        {content: "Name,Gender,A\nann,1,4\nbob,2,5\n", options: byUsers, refusal: "--ignore Gender"},
	"unknown word":  {content: "Name,A,B\nann,Not seen,4\n", options: byUsers, refusal: `--missing "Not seen"`},
	"ignore a typo": {
		content: survey,
		options: Options{Rows: "users", Ignore: "Yaers"},
		refusal: "the columns are Name",
	},
	"margins":        {content: "user,7,All\n1,4,4\nAll,4,4\n", options: byUsers, refusal: "totals"},
	"zeros and gaps": {content: "5,0,\n,1,2\n", options: byItems, refusal: "--missing"},
	"a list":         {content: "user,item,rating\n1,2,3\n", options: byItems, refusal: "leave out --rows"},
}

func TestMatricesInTables(t *testing.T) { checkRatings(t, gridExamples) }

func TestAShortEdgeOfIDsIsNeverRatings(t *testing.T) {
	rows := func(count int, id string) string {
		return lines(count, func(i int) string { return fmt.Sprintf("%s%d,%d,2,3", id, i+1, i%5+1) })
	}
	d := must(Ratings(t.Context(), text("Kunde,7,8,9\n"+rows(12, "")), byUsers))
	if got := list(d); !strings.HasPrefix(got, "1 7 1; 1 8 2; 1 9 3; 2 7 2") {
		t.Errorf("a word above numbers: got %s", got)
	}
	checkRatings(t, map[string]example{
		"items": {content: "Kunde,501,502,503\n" + rows(5, "u"), options: byUsers, refusal: "first row, with 501, 502"},
		"users": {content: "Nr,Up,Heat,Jaws\n" + rows(8, ""), options: byUsers, refusal: "first column, with 1, 2"},
	})
}

func TestAFirstColumnThatCountsTheRatingsIsSkipped(t *testing.T) {
	file := "1,-3" + strings.Repeat(",99", 11) + "\n12" + strings.Repeat(",4.5", 12) + "\n"
	d := must(Ratings(t.Context(), text(file), Options{Rows: "users", Missing: "99"}))
	if got := list(d); d.Table.Len() != 13 || !strings.HasPrefix(got, "1 1 -3; 2 1 4.5") {
		t.Errorf("got %s", got)
	}
}

func mat(variables ...matfile.Named) string {
	var file bytes.Buffer
	if err := matfile.Write(&file, variables...); err != nil {
		panic(err)
	}
	return file.String()
}

func TestMATFiles(t *testing.T) {
	ratings := matfile.Numbers("M", 2, 2, []float32{5, 0, 3, 4})
	mask := matfile.Numbers("Test", 2, 2, []float32{1, 0, 0, 1})
	triplets := matfile.Numbers("T", 2, 3, []float32{1, 10, 4.5, 2, 7, 3})
	masked := Options{Variable: "Test", MaskOf: "M", Rows: "users"}
	checkRatings(t, map[string]example{
		"Y and R": {
			content: mat(matfile.Numbers("Y", 1, 3, []float32{0, 4, 5}), matfile.Numbers("R", 1, 3, []float32{1, 0, 1})),
			want:    "1 1 0; 3 1 5",
		},
		"list":          {content: mat(triplets), want: clean},
		"list, swapped": {content: mat(triplets), options: Options{Columns: "2,1,3"}, want: "7 2 3; 10 1 4.5"},
		"pairs":         {content: mat(matfile.Numbers("T", 2, 2, []float32{1, 10, 2, 7})), want: cleanPairs},
		"test mask":     {content: mat(ratings, mask), options: masked, want: "1 1 5; 2 2 4"},
		"test ratings": {
			content: mat(ratings, matfile.Numbers("Test", 2, 2, []float32{1, 0, 0, 2})),
			options: masked,
			want:    "1 1 1; 2 2 2",
		},

		"mask alone": {content: mat(mask), options: masked, refusal: "it is a mask"},
		"two":        {content: mat(ratings, mask), refusal: "--variable NAME"},
		"hidden": {
			content: mat(triplets, matfile.Text("ratings", []string{"é"})),
			refusal: "may be in ratings (1×1 cell)",
		},
		"id fraction": {
			content: mat(matfile.Numbers("T", 2, 3, []float32{1, 10, 4, 2.5, 7, 3})),
			refusal: "T: row 2: the user id",
		},
	})
}
