package sweep_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func TestTheOfficialFoldsGiveTheFiguresOfSeparateRuns(t *testing.T) {
	file := func(fold int, kind string) string {
		return testkit.RealFile(t, fmt.Sprintf("ml-100k/u%d.%s", fold, kind))
	}
	request := sweep.Request{
		Settings: stages.Settings{"input": testkit.RealFile(t, "ml-100k/u.data"), "solver": []string{"als", "sgd"}, "rank-by": "rating"},
	}
	for fold := 1; fold <= 5; fold++ {
		request.FoldFiles = append(request.FoldFiles, file(fold, "test"))
	}
	p := newProject(t)
	for _, cell := range testkit.Must(sweep.Run(t.Context(), p, request)).Cells {
		for at, got := range cell.Folds {
			settings := stages.Settings{
				"input":     file(at+1, "base"),
				"test":      file(at+1, "test"),
				"solver":    cell.Params["solver"],
				"rank-by":   "rating",
				"new-items": "none",
			}
			want := testkit.Must(p.Run(t.Context(), stages.Request{Settings: settings})).Metrics.RMSE
			if math.Abs(got-want) > 1e-5 {
				t.Errorf("%v scores %v on fold %d, and %v in a run of its own", cell.Params["solver"], got, at+1, want)
			}
		}
	}
}
