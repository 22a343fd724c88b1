package export

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cofipipe/cofipipe/stages/ratings"
)

// WriteSet writes files that belong together, by the rules of an export: it replaces or removes only those that
// it wrote and nobody has changed since. The list of them is NAME.json, so the folder may hold a model too.
// The fingerprint tells this content from any other.
func WriteSet(path, name, fingerprint string, files map[string]Content) (*Facts, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f := folder{path: path, listName: name + ".json", fingerprint: fingerprint}
	if _, err := f.write(name, files, description{}); err != nil {
		return nil, err
	}
	return &Facts{Folder: path, Files: slices.Sorted(maps.Keys(files))}, nil
}

// WriteSmallSet is WriteSet for files that are in memory.
func WriteSmallSet(path, name string, files map[string][]byte) (*Facts, error) {
	contents := map[string]Content{}
	hasher := xxh3.New()
	for _, file := range slices.Sorted(maps.Keys(files)) {
		contents[file] = whole(files[file])
		_, _ = hasher.Write(files[file]) // it never fails
	}
	return WriteSet(path, name, hashText(hasher.Sum128()), contents)
}

// RowsCSV writes a line for each row: the user, the item, the rating unless the data have none, and any Unix time.
func RowsCSV(rows ratings.Rows, implicit bool) Content {
	table, times := rows.Table, rows.Times.Seconds
	header := []string{"user", "item"}
	if !implicit {
		header = append(header, "rating")
	}
	if len(times) > 0 {
		header = append(header, "timestamp")
	}
	items := make([]string, len(table.Items))
	q := newQuoter()
	for at, item := range table.Items {
		items[at] = "," + string(q.quote(item))
	}
	return inParts(header, len(table.Users), func(text []byte, q *quoter, row int) []byte {
		user := q.quote(table.Users[row])
		for at := table.ByUser.Start[row]; at < table.ByUser.Start[row+1]; at++ {
			text = append(text, user...)
			text = append(text, items[table.ByUser.Index[at]]...)
			if !implicit {
				text = appendNumber(text, table.ByUser.Value[at])
			}
			if len(times) > 0 {
				text = appendWhole(text, times[at])
			}
			text = append(text, '\n')
		}
		return text
	})
}
