package input

import (
	"errors"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

func rising[T any](all []T, compare func(a, b T) int) bool {
	for i := 1; i < len(all); i++ {
		if compare(all[i-1], all[i]) >= 0 {
			return false
		}
	}
	return true
}

func checkCanonical(t *testing.T, d *Data) {
	t.Helper()
	table, rated := d.Table, make([]bool, len(d.Table.Items))
	for u := range table.Users {
		index, values := table.ByUser.Row(u)
		for i, item := range index {
			rated[item] = usable(float64(values[i]))
		}
		if len(index) == 0 || !rising(index, func(a, b int32) int { return int(a - b) }) {
			t.Fatalf("user %d has the items %v", u, index)
		}
	}
	if slices.Contains(rated, false) || !rising(table.Users, ratings.CompareIDs) || !rising(table.Items, ratings.CompareIDs) {
		t.Fatalf("not canonical: %q, %q", table.Users, table.Items)
	}
}

func FuzzRatings(f *testing.F) {
	options := []Options{{}, {Rows: "items"}, {Rows: "users", Missing: "NA"}, {Columns: "3,2,1"}, {Columns: "wer,was,note"}, {Missing: "0"}}
	for _, e := range readable {
		f.Add(e.content, uint8(max(slices.Index(options, e.options), 0)))
	}
	f.Fuzz(func(t *testing.T, content string, choice uint8) {
		if d, err := Ratings(t.Context(), text(content), options[int(choice)%len(options)]); err == nil {
			checkCanonical(t, d)
		} else if !errors.Is(err, source.ErrBad) {
			t.Fatal(err)
		}
	})
}

func FuzzOtherTables(f *testing.F) {
	for _, e := range readable {
		f.Add(e.content)
	}
	f.Add("item,title,f1\n1,Beta, The,4\n")
	f.Add("# name: X\n# type: matrix\n# rows: 1\n# columns: 2\n 1 2\n")
	f.Fuzz(func(t *testing.T, content string) {
		s := text(content)
		_, titles := Titles(t.Context(), s)
		_, mine := MyRatings(t.Context(), s)
		_, pairs := Pairs(t.Context(), s, Options{})
		_, factors := Factors(t.Context(), s)
		for _, err := range []error{titles, mine, pairs, factors} {
			if err != nil && !errors.Is(err, source.ErrBad) {
				t.Fatal(err)
			}
		}
	})
}
