package ingest

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// ReadTest reads rows to score stored models on, and says whether they have no ratings.
// The values are the settings of this stage, of which it uses those that say how to read a file.
func ReadTest(ctx context.Context, path string, values settings.Values) (rows ratings.Rows, implicit bool, err error) {
	s := settings.Fill[Settings](Definition.Settings, values)
	if err := s.check(nil); err != nil {
		return rows, false, err
	}
	file, err := source.Open(path)
	if err != nil {
		return rows, false, err
	}
	defer file.Close()
	data, err := input.Ratings(ctx, file, s.options())
	if err != nil {
		return rows, false, err
	}
	return rowsOf(data), data.Implicit, nil
}
