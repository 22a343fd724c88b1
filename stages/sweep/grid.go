package sweep

import (
	"context"
	"maps"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/request"
	"github.com/cofipipe/cofipipe/storage"
)

// axes lists, for each setting after split, the values to try.
type axes map[string][]string

// Sweeps says whether a sweep can try several values of a setting.
func Sweeps(s settings.Setting) bool {
	return (ratingModel.has(s) || rankingModel.has(s)) && s.Name != "rank-by"
}

// subject returns the model whose settings the grid varies.
func (grid axes) subject(data pipeline.Steps) (subject, error) {
	ofRating, ofRanking := grid.firstList(ratingModel), grid.firstList(rankingModel)
	switch {
	case ingest.LacksRatings(data) != "":
		return rankingModel, nil
	case ofRating != "" && ofRanking != "":
		return subject{}, settings.Usagef("--%s and --%s belong to two models that do not affect each other: "+
			"sweep one at a time", ofRating, ofRanking)
	case ofRanking != "":
		return rankingModel, nil
	}
	return ratingModel, nil
}

// firstList names a setting of a model that has several values, if any does.
func (grid axes) firstList(model subject) string {
	for _, setting := range stages.Schema {
		if model.has(setting) && len(grid[setting.Name]) > 1 {
			return setting.Name
		}
	}
	return ""
}

// parseAxes checks the settings, and parts them into those of the data and the rest.
func parseAxes(given stages.Settings) (data settings.Values, grid axes, err error) {
	data, grid = settings.Values{}, axes{}
	cells := 1
	for _, name := range slices.Sorted(maps.Keys(given)) {
		setting, err := stages.Schema.Lookup(name)
		if err != nil {
			return nil, nil, err
		}
		values, err := parseList(setting, given[name])
		if err != nil {
			return nil, nil, err
		}
		cells *= len(values)
		switch {
		case len(values) == 0 || len(values) > 1 && !Sweeps(setting):
			return nil, nil, settings.Usagef(
				"a sweep takes one --%s: its cells must share their rows, and only the winner is exported", name)
		case cells > mostCells:
			return nil, nil, settings.Usagef("the grid has more than %d cells", mostCells)
		case slices.Contains(request.DataStages, setting.Stage) || name == "pool-test":
			data[name] = values[0]
		default:
			grid[name] = values
		}
	}
	return data, grid, nil
}

// parseList checks each value to try. A setting that repeats has one value, however many parts that has.
func parseList(setting settings.Setting, given any) (values []string, err error) {
	list := settings.Elements(given)
	if setting.Repeats {
		list = []any{given}
	}
	for _, element := range list {
		parsed, err := request.Parse(stages.Pipeline, map[string]any{setting.Name: element})
		if err != nil {
			return nil, err
		}
		values = append(values, parsed[setting.Name])
	}
	return values, nil
}

// combinations lists every choice of one value from each axis, the last setting changing fastest.
func (grid axes) combinations() []settings.Values {
	all := []settings.Values{{}}
	for _, setting := range stages.Schema {
		if grid[setting.Name] == nil {
			continue
		}
		var longer []settings.Values
		for _, combination := range all {
			for _, value := range grid[setting.Name] {
				longer = append(longer, combination.With(settings.Values{setting.Name: value}))
			}
		}
		all = longer
	}
	return all
}

// addCells resolves the grid's new combinations. A setting is dropped from a combination that has no use
// for it, and combinations that come out equal count once.
func (s *sweep) addCells(ctx context.Context, grid axes) error {
	schema := stages.Pipeline.Schema()
	combinations := grid.combinations()
	used := settings.Values{}
	for _, combination := range combinations {
		maps.Copy(used, request.Useful(schema, combination))
	}
	// A setting that no cell uses stays in them all, to be judged as in a run.
	unused := combinations[0].Without(slices.Collect(maps.Keys(used))...)
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		if len(grid[name]) > 1 {
			setting, _ := schema.Lookup(name)
			return settings.Usagef("a list of --%s has no use with this --%s", name, setting.DependsOn())
		}
	}

	seen := map[storage.Key]bool{}
	for _, c := range s.cells {
		seen[stages.Pipeline.Identity(c.Job.Config)] = true
	}
	for _, combination := range combinations {
		c, err := s.resolveCell(ctx, request.Useful(schema, combination).With(unused))
		if err != nil {
			return err
		}
		identity := stages.Pipeline.Identity(c.Job.Config)
		if seen[identity] {
			c.Close()
			continue
		}
		seen[identity] = true
		s.cells = append(s.cells, c)
		if err := stages.Pipeline.Check(c.Job.Config, c.Job.Given, s.chain.Steps); err != nil {
			return err
		}
	}
	return nil
}

// resolveCell makes the job of a run with the given settings on the sweep's data.
func (s *sweep) resolveCell(ctx context.Context, given settings.Values) (*candidate, error) {
	resolved, err := request.Request{Pipeline: stages.Pipeline, Given: given, Parent: &s.order.Data, Resumes: true}.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	return &candidate{Resolved: resolved, subject: s.subject}, nil
}
