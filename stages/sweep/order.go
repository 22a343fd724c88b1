package sweep

import (
	"maps"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/request"
	"github.com/cofipipe/cofipipe/storage"
)

// order is a Request once it has been checked. The store keeps it until the sweep has finished.
type order struct {
	Grid          axes        // as it was given
	Data          storage.Run // the settings, files and steps of the rows that all cells share
	Folds         int
	FoldFiles     []*foldFile
	Shard, Shards int
	Tag           string
	Winner        storage.Key // the identity of the run that the sweep is making, once its cells are scored
}

func (o *order) dataKeys() (keys []storage.Key) {
	for _, step := range o.Data.Steps {
		keys = append(keys, step.Key)
	}
	return keys
}

// Recipe is all that a sweep takes, for whoever wants to make it again.
type Recipe struct {
	Settings  map[string][]string // the values to try, or the parts of a setting that repeats
	Folds     int
	FoldFiles []string
}

// recipe has the fewest settings that give the same rows in a new store, and the grid as it was given.
func (o *order) recipe() *Recipe {
	recipe := &Recipe{Settings: map[string][]string{}, Folds: o.Folds}
	for _, file := range o.FoldFiles {
		recipe.FoldFiles = append(recipe.FoldFiles, file.Path)
	}
	schema := stages.Pipeline.Schema()
	values := schema.Of(o.Data.Settings, request.DataStages...)
	data := request.Fewest(schema, values)
	if len(o.FoldFiles) > 0 && !data.Has("test") { // the usual fraction is then 0
		data["test-fraction"] = values["test-fraction"]
		if data["test-fraction"] == "0" {
			delete(data, "test-fraction")
		}
	}
	for name := range data {
		recipe.Settings[name] = data.List(name)
	}
	maps.Copy(recipe.Settings, o.Grid)
	delete(recipe.Settings, "out") // another sweep must not write over this one's export
	return recipe
}
