package fitting

import (
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/kernel"
)

// What a run holds whatever it fits, in bytes. docs/models.md has the formula, and these are its measured bounds.
const (
	bytesAtRest    = 40e6
	bytesPerRating = 36
	bytesPerID     = 300
	bytesPerFloat  = 4
)

// Footprint is what a fit adds to that.
type Footprint struct {
	Copies         int // of each user's and item's vector, those of a checkpoint included
	BytesPerRating int
}

// Need returns the memory of a fit with the given features, which a setting names. Before ingest it is nothing.
func (f Footprint) Need(steps pipeline.Steps, features int, setting string) pipeline.Need {
	data := ingest.FactsOf(steps)
	if data == nil {
		return pipeline.Need{}
	}
	ids := float64(data.Users + data.Items)
	perFeature := ids * bytesPerFloat * float64(f.Copies)
	rows := float64(data.Ratings) * float64(bytesPerRating+f.BytesPerRating)
	padding := perFeature * kernel.Lanes // the most that a vector's length is rounded up by
	return pipeline.Need{
		Fixed:   bytesAtRest + rows + ids*bytesPerID + padding,
		PerUnit: perFeature,
		Units:   features,
		Setting: setting,
	}
}
