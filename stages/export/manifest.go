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
	Formula       string         `json:"formula"`
	Unknown       string         `json:"unknown_ids"`
	Text          string         `json:"csv_text"`
	Visits        string         `json:"visits,omitempty"`
	Mean          float32        `json:"mean"`
	Min           float32        `json:"min"`
	Max           float32        `json:"max"`
	UnratedOffset float32        `json:"unrated_item_offset"`
	Rank          int            `json:"rank"`
	Settings      map[string]any `json:"settings"`
}

func (m models) describe(settings map[string]any) description {
	d := description{
		Formula:       "prediction = clip(mean + user offset + item offset + dot(user factors, item factors), min, max)",
		Unknown:       "a user who is not listed has offset 0, an item unrated_item_offset, and both have zero factors",
		Text:          "in CSV, a ' is put before text that starts with =, +, - or @, so that spreadsheets keep it text",
		Mean:          m.rating.Offsets.Mean,
		Min:           m.rating.Min,
		Max:           m.rating.Max,
		UnratedOffset: m.rating.Offsets.Unrated,
		Rank:          m.rating.Factors.Rank,
		Settings:      settings,
	}
	if len(m.rating.Visits) > 0 {
		d.Visits = "before clipping, add each shift in visits.csv of that user with start <= time < start + seconds"
	}
	return d
}
