package sweep_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func ExampleRun() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	project := stages.Open(filepath.Join(folder, "cofipipe.db"))

	result, err := sweep.Run(context.Background(), project, sweep.Request{
		Settings: stages.Settings{"dataset": "sample", "lambda": []any{2, 8, 32}, "features": []any{2, 10}},
	})
	if err != nil {
		log.Fatal(err)
	}
	best := result.Best
	fmt.Printf("lambda %v with %v features: test RMSE %.2f\n", best.Params["lambda"], best.Params["features"], best.Metrics.RMSE)
	// Output: lambda 8 with 10 features: test RMSE 0.90
}
