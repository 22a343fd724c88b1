package evaluate

import (
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/initialize"
	"github.com/cofipipe/cofipipe/stages/internal/attributes"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/rank"
)

// NewItems completes the fitted models with the items that have no training rows. A run without any lacks it.
// It is made here, and not with the fits, so that another titles file never repeats a fit.
const NewItems pipeline.Artifact[lowrank.NewItems] = "new items"

const fromAttributes = "attributes"

// models are a run's models as they will answer queries. One may be nil.
type models struct {
	rating  *lowrank.Model
	ranking *lowrank.Ranking
}

func (m models) catalogue() lowrank.Catalogue {
	if m.rating != nil {
		return lowrank.CatalogueOf(m.rating.Items, m.rating.Counts)
	}
	return lowrank.CatalogueOf(m.ranking.Items, m.ranking.Counts)
}

// modelReads lists what completeModels reads, beside the rating model.
func (s Settings) modelReads() []pipeline.Named {
	reads := []pipeline.Named{rank.Model}
	if s.NewItems == fromAttributes {
		reads = append(reads, ingest.Titles)
	}
	if s.usesGivenFeatures() {
		reads = append(reads, initialize.Unrated)
	}
	return reads
}

// usesGivenFeatures says whether the trained items still have the vectors that they were given, so that
// an untrained item's given vector means the same.
func (s Settings) usesGivenFeatures() bool {
	return s.NewItems == fromAttributes && s.Freeze == "items"
}

// completeModels reads the fitted models, and adds the new items to them and to the stage's outputs.
func (s Settings) completeModels(w *pipeline.Work) (m models, newItems int, err error) {
	m = models{rating: optimize.Model.Read(w), ranking: rank.Model.Read(w)}
	if s.NewItems != fromAttributes {
		return m, 0, w.Err()
	}
	titles := ingest.Titles.Read(w)
	var given *lowrank.NewItems
	if s.usesGivenFeatures() {
		given = initialize.Unrated.Read(w)
	}
	if err := w.Err(); err != nil {
		return m, 0, err
	}
	added := attributes.Estimate(m.rating, m.ranking, titles, given)
	if added == nil {
		return m, 0, nil
	}
	NewItems.Write(w, added)
	return models{rating: m.rating.With(added), ranking: m.ranking.With(added)}, len(added.Items), nil
}
