package stages

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/export"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// ExportSplit writes a run's training rows to train.csv in a folder, and its test rows, if it has any, to test.csv.
func (p *Project) ExportSplit(ctx context.Context, r *Run, folder string) (*export.Facts, error) {
	train, err := p.loadRows(ctx, r, split.Train, split.TrainTimes)
	if err != nil {
		return nil, err
	}
	test, err := p.loadRows(ctx, r, split.Test, split.TestTimes)
	if err != nil {
		return nil, err
	}
	files := map[string]export.Content{"train.csv": export.RowsCSV(train, r.Data.IsImplicit())}
	if test.Table.Len() > 0 {
		files["test.csv"] = export.RowsCSV(test, r.Data.IsImplicit())
	}
	return export.WriteSet(folder, split.Name, r.Step(split.Name).Artifact+r.Data.Feedback, files)
}

func (p *Project) loadRows(
	ctx context.Context, r *Run, table pipeline.Artifact[ratings.Table], times pipeline.Artifact[ratings.Times],
) (rows ratings.Rows, err error) {
	rows.Table, err = Load(ctx, p, r, table)
	if err != nil {
		return rows, err
	}
	rows.Times, err = Load(ctx, p, r, times)
	return rows, err
}
