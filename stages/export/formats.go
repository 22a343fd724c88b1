package export

import (
	"cmp"
	"io"
	"maps"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// models is what there is to export. One of the two models may be nil.
type models struct {
	rating  *lowrank.Model
	ranking *lowrank.Ranking
	added   *lowrank.NewItems // among their items; it may be nil
	titles  *ratings.Titles
}

// table is one side of one model: a row for each user, or for each item.
type table struct {
	side    string // "user" or "item"
	prefix  string // of its files and variables, which tells the models apart
	ids     []string
	titles  *ratings.Titles // nil for users
	columns []column        // before the factors
	rank    int
	factors []float32
}

// column is one number for each row.
type column struct {
	name, plural string
	values       []float32
}

const rankingPrefix = "rank_"

// tables lists the sides of the models. Both have the same users and the same items.
func (m models) tables() (tables []table) {
	if r := m.rating; r != nil {
		users, items := m.sides("", r.Users, r.Items, r.Factors)
		users.columns = []column{{name: "offset", plural: "offsets", values: r.Offsets.Users}}
		items.columns = []column{{name: "offset", plural: "offsets", values: r.Offsets.Items}}
		tables = append(tables, users, items)
	}
	if r := m.ranking; r != nil {
		users, items := m.sides(rankingPrefix, r.Users, r.Items, r.Factors)
		items.columns = []column{{name: "popularity", plural: "popularity", values: r.Popularity}}
		tables = append(tables, users, items)
	}
	return tables
}

func (m models) sides(prefix string, users, items []string, f lowrank.Factors) (table, table) {
	return table{side: "user", prefix: prefix, ids: users, rank: f.Rank, factors: f.Users},
		table{side: "item", prefix: prefix, ids: items, rank: f.Rank, factors: f.Items, titles: m.titles}
}

// files returns the files of a format, by name.
func (m models) files(format string) map[string]Content {
	files := map[string]Content{}
	for _, t := range m.tables() {
		switch format {
		case "csv":
			files[t.prefix+t.side+"s.csv"] = t.csv()
		case "npy":
			maps.Copy(files, t.npyFiles())
		case "parquet":
			files[t.prefix+t.side+"s.parquet"] = t.parquet
		case "mat":
			files["model.mat"] = m.mat
		}
	}
	if m.rating != nil && len(m.rating.Visits) > 0 {
		files["visits.csv"] = visitsCSV(m.rating)
	}
	return files
}

func (t table) npyFiles() map[string]Content {
	name := t.prefix + t.side
	files := map[string]Content{
		t.side + "_ids.npy":   npyText(t.ids),
		name + "_factors.npy": npyFloats(t.factors, len(t.ids), t.rank),
	}
	for _, c := range t.columns {
		files[name+"_"+c.plural+".npy"] = npyFloats(c.values, len(t.ids))
	}
	return files
}

// matNames are the course's names for the rating model's factors.
var matNames = map[string]string{"user_factors": "Theta", "item_factors": "X"}

func (m models) mat(w io.Writer) error {
	var variables []matfile.Named
	tables := m.tables()
	for _, t := range tables {
		name := t.prefix + t.side
		factors := cmp.Or(matNames[name+"_factors"], name+"_factors")
		variables = append(variables, matfile.Numbers(factors, len(t.ids), t.rank, t.factors))
		for _, c := range t.columns {
			variables = append(variables, matfile.Numbers(name+"_"+c.plural, len(t.ids), 1, c.values))
		}
	}
	if r := m.rating; r != nil {
		variables = append(variables,
			matfile.Scalar("mu", float64(r.Offsets.Mean)),
			matfile.Scalar("unrated_item_offset", float64(r.Offsets.Unrated)),
			matfile.Scalar("min_rating", float64(r.Min)),
			matfile.Scalar("max_rating", float64(r.Max)),
		)
	}
	for _, t := range tables[:2] {
		variables = append(variables, matfile.Text(t.side+"_ids", t.ids))
	}
	return matfile.Write(w, variables...)
}
