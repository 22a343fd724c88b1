package export

import (
	"bytes"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// models is what there is to export.
type models struct {
	rating *lowrank.Model
	titles *ratings.Titles
}

// render returns the files of a format, by name.
func (m models) render(format string) (files map[string][]byte, err error) {
	switch format {
	case "csv":
		files = m.csvFiles()
	case "npy":
		files = m.npyFiles()
	case "mat":
		files, err = m.matFiles()
	}
	if err == nil && len(m.rating.Visits) > 0 {
		files["visits.csv"] = visitsCSV(m.rating)
	}
	return files, err
}

func (m models) csvFiles() map[string][]byte {
	r := m.rating
	user := func(u int) []string { return []string{r.Users[u]} }
	item := func(i int) []string { return []string{r.Items[i], m.titles.Name(r.Items[i])} }
	return map[string][]byte{
		"users.csv": vectorsCSV([]string{"user"}, user, r.Offsets.Users, r.Factors.Users, r.Factors.Rank),
		"items.csv": vectorsCSV([]string{"item", "title"}, item, r.Offsets.Items, r.Factors.Items, r.Factors.Rank),
	}
}

func (m models) npyFiles() map[string][]byte {
	r := m.rating
	users, items := len(r.Users), len(r.Items)
	return map[string][]byte{
		"user_ids.npy":     npyText(r.Users),
		"item_ids.npy":     npyText(r.Items),
		"user_offsets.npy": npyFloats(r.Offsets.Users, users),
		"item_offsets.npy": npyFloats(r.Offsets.Items, items),
		"user_factors.npy": npyFloats(r.Factors.Users, users, r.Factors.Rank),
		"item_factors.npy": npyFloats(r.Factors.Items, items, r.Factors.Rank),
	}
}

func (m models) matFiles() (map[string][]byte, error) {
	r := m.rating
	users, items, rank := len(r.Users), len(r.Items), r.Factors.Rank
	var file bytes.Buffer
	file.Grow(8 * (users + items) * (rank + 4))
	err := matfile.Write(&file,
		matfile.Numbers("X", items, rank, r.Factors.Items),
		matfile.Numbers("Theta", users, rank, r.Factors.Users),
		matfile.Numbers("item_offsets", items, 1, r.Offsets.Items),
		matfile.Numbers("user_offsets", users, 1, r.Offsets.Users),
		matfile.Scalar("mu", float64(r.Offsets.Mean)),
		matfile.Scalar("unrated_item_offset", float64(r.Offsets.Unrated)),
		matfile.Scalar("min_rating", float64(r.Min)),
		matfile.Scalar("max_rating", float64(r.Max)),
		matfile.Text("item_ids", r.Items),
		matfile.Text("user_ids", r.Users),
	)
	return map[string][]byte{"model.mat": file.Bytes()}, err
}
