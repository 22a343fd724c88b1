package input

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func text(content string) *source.File { return source.FromBytes("f", []byte(content)) }

// parts writes some files, and opens them as one.
func parts(t *testing.T, contents ...string) *source.File {
	t.Helper()
	folder := t.TempDir()
	for i, content := range contents {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint("part", i+1)), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	file := must(source.Open(folder))
	t.Cleanup(func() { file.Close() })
	return file
}

func lines(n int, line func(i int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(line(i) + "\n")
	}
	return all.String()
}

// list spells data as "user item rating@time; ...", without the ratings if it has none.
func list(d *Data) string {
	var rows []string
	m := d.Table.ByUser
	for u, user := range d.Table.Users {
		for at := m.Start[u]; at < m.Start[u+1]; at++ {
			row := user + " " + d.Table.Items[m.Index[at]]
			if !d.Implicit || m.Value[at] != 1 {
				row += fmt.Sprint(" ", m.Value[at])
			}
			if d.Times.Seconds != nil {
				row += fmt.Sprint("@", d.Times.Seconds[at])
			}
			rows = append(rows, row)
		}
	}
	return strings.Join(rows, "; ")
}

// An example is a file with what it must be read as, or a part of the message that must refuse it.
type example struct {
	content string
	options Options
	want    string
	refusal string
}

func (e example) check(t *testing.T, name string, got func() string, err error) {
	t.Helper()
	switch {
	case e.refusal != "":
		if !errors.Is(err, source.ErrBad) || !strings.Contains(err.Error(), e.refusal) {
			t.Errorf("%s: got the error %v, want bad input with %q", name, err, e.refusal)
		}
	case err != nil:
		t.Errorf("%s: %v", name, err)
	case got() != e.want:
		t.Errorf("%s: got %q, want %q", name, got(), e.want)
	}
}

func checkRatings(t *testing.T, examples map[string]example) {
	t.Helper()
	for name, e := range examples {
		d, err := Ratings(t.Context(), text(e.content), e.options)
		e.check(t, name, func() string { return list(d) }, err)
	}
}

func isRising[T any](all []T, compare func(a, b T) int) bool {
	for i := 1; i < len(all); i++ {
		if compare(all[i-1], all[i]) >= 0 {
			return false
		}
	}
	return true
}

func checkCanonical(t *testing.T, d *Data) {
	t.Helper()
	table := d.Table
	rated := make([]bool, len(table.Items))
	for u := range table.Users {
		index, values := table.ByUser.Row(u)
		for i, item := range index {
			rated[item] = usable(float64(values[i]))
		}
		if len(index) == 0 || !isRising(index, cmp.Compare) {
			t.Fatalf("user %d has the items %v", u, index)
		}
	}
	sorted := isRising(table.Users, ratings.CompareIDs) && isRising(table.Items, ratings.CompareIDs)
	if !sorted || slices.Contains(rated, false) {
		t.Fatalf("not canonical: %q, %q", table.Users, table.Items)
	}
	if d.Times.Seconds != nil && len(d.Times.Seconds) != table.Len() {
		t.Fatalf("%d times for %d ratings", len(d.Times.Seconds), table.Len())
	}
}
