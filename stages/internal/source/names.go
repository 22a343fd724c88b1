package source

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A wanted is a kind of file to look for in a folder or an archive.
type wanted struct {
	what  string
	names []string // the best first
}

var (
	ratingsFile = wanted{what: "ratings", names: []string{
		"u.data", "ratings.dat", "ratings.csv", "ratings.tsv", "ratings.txt", "rating.csv", "ex8_movies.mat",
	}}
	titlesFile = wanted{what: "titles", names: []string{"u.item", "movies.dat", "movies.csv", "movie_ids.txt"}}
)

// choose picks what a folder or an archive stands for: the one file that has a wanted name,
// or else its only file, or else its parts in order.
func (w wanted) choose(files []string) ([]string, error) {
	files = slices.DeleteFunc(slices.Clone(files), isNotData)
	found := w.among(files)
	if len(found) > 1 {
		return nil, w.cannotTell(found)
	}
	if len(found) == 1 {
		return found, nil
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("holds no %s file", w.what)
	}
	if len(files) == 1 {
		return files, nil
	}
	tables := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return isBookkeeping(file) || titlesFile.rank(file) >= 0
	})
	if areParts(tables) {
		slices.SortFunc(tables, compareNumbered)
		return tables, nil
	}
	named := slices.DeleteFunc(tables, func(file string) bool { return !strings.Contains(baseName(file), w.what) })
	if len(named) == 1 {
		return named, nil
	}
	return nil, w.cannotTell(files)
}

func (w wanted) cannotTell(files []string) error {
	return fmt.Errorf("cannot tell which file holds the %s: %s; give the file itself", w.what, SomeOf(files))
}

// among returns the least deep of the files that have a wanted name: from each folder, the one with the best name.
func (w wanted) among(files []string) []string {
	depth := func(file string) int { return strings.Count(file, "/") }
	named := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return w.rank(file) < 0 })
	slices.SortStableFunc(named, func(a, b string) int {
		return cmp.Or(
			cmp.Compare(depth(a), depth(b)),
			strings.Compare(path.Dir(a), path.Dir(b)),
			cmp.Compare(w.rank(a), w.rank(b)))
	})
	if len(named) == 0 {
		return nil
	}
	least := depth(named[0])
	named = slices.DeleteFunc(named, func(file string) bool { return depth(file) > least })
	return slices.CompactFunc(named, func(a, b string) bool { return path.Dir(a) == path.Dir(b) })
}

// rank is the place of a file's name among the wanted ones, or -1.
func (w wanted) rank(file string) int {
	return slices.Index(w.names, strings.TrimSuffix(baseName(file), ".gz"))
}

func baseName(file string) string { return strings.ToLower(path.Base(file)) }

func isNotData(file string) bool {
	base := baseName(file)
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "readme") || strings.HasPrefix(base, "license")
}

// isBookkeeping reports whether a file is one that Spark and Arrow write beside their parts, such as _SUCCESS.
func isBookkeeping(file string) bool { return strings.HasPrefix(baseName(file), "_") }

var (
	digitRun = regexp.MustCompile(`\d+`)
	// A part's name may hold numbers, a UUID or a hash, and its partition folder any value.
	varyingPart = regexp.MustCompile(`=[^/]*/|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{32}|\d+`)
)

// areParts reports whether there are files and their names differ only as those of parts or daily files do.
func areParts(files []string) bool {
	patterns := map[string]bool{}
	for _, file := range files {
		patterns[varyingPart.ReplaceAllString(strings.TrimSuffix(file, ".gz"), "#")] = true
	}
	return len(patterns) == 1
}

// compareNumbered orders names so that day9 comes before day10.
func compareNumbered(a, b string) int {
	const width = 20 // digits
	pad := func(digits string) string { return strings.Repeat("0", max(width-len(digits), 0)) + digits }
	return cmp.Or(
		strings.Compare(digitRun.ReplaceAllStringFunc(a, pad), digitRun.ReplaceAllStringFunc(b, pad)),
		strings.Compare(a, b))
}
