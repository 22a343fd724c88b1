package export

// manifest says how to use the files. It is also the proof of which files are ours to replace.
type manifest struct {
	WrittenBy string `json:"written_by"`
	description
	Fingerprint string                       `json:"fingerprint"`
	Files       map[string]map[string]string `json:"files"`               // by format, then name: the hash
	Replacing   []string                     `json:"replacing,omitempty"` // hashes of files that are on their way out
}

// description is what a reader of the files needs to know.
type description struct {
	*RatingModel
	Ranking  *rankingModel  `json:"ranking,omitempty"`
	NewItems int            `json:"new_items,omitempty"` // the last so many items have no training rows
	Text     string         `json:"csv_text,omitempty"`
	Settings map[string]any `json:"settings,omitempty"`
}

// RatingModel is the part of manifest.json that describes the rating model.
type RatingModel struct {
	Formula       string  `json:"formula"`
	Unknown       string  `json:"unknown_ids"`
	Visits        string  `json:"visits,omitempty"`
	Mean          float32 `json:"mean"`
	Min           float32 `json:"min"`
	Max           float32 `json:"max"`
	UnratedOffset float32 `json:"unrated_item_offset"`
	Rank          int     `json:"rank"`
}

type rankingModel struct {
	Formula string `json:"formula"`
	Unknown string `json:"unknown_ids"`
	Rank    int    `json:"rank"`
}

func (m models) describe(settings map[string]any) description {
	d := description{
		Text:     "in CSV, a ' is put before text that starts with =, +, - or @, so that spreadsheets keep it text",
		Settings: settings,
	}
	if m.added != nil {
		d.NewItems = len(m.added.Items)
	}
	if r := m.rating; r != nil {
		d.RatingModel = &RatingModel{
			Formula:       "prediction = clip(mean + user offset + item offset + dot(user factors, item factors), min, max)",
			Unknown:       "a user who is not listed has offset 0, an item unrated_item_offset, and both have zero factors",
			Mean:          r.Offsets.Mean,
			Min:           r.Min,
			Max:           r.Max,
			UnratedOffset: r.Offsets.Unrated,
			Rank:          r.Factors.Rank,
		}
		if len(r.Visits) > 0 {
			d.Visits = "before clipping, add each shift in visits.csv of that user with start <= time < start + seconds"
		}
	}
	if m.ranking != nil {
		d.Ranking = &rankingModel{
			Formula: "score = dot(rank_user factors, rank_item factors); a list is the highest scores among the items " +
				"that the user has no row for, and the earlier item first between equal ones",
			Unknown: "a user who is not listed gets the items in the order of their popularity",
			Rank:    m.ranking.Factors.Rank,
		}
	}
	return d
}
