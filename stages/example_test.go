package stages_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/model"
)

// Run the pipeline in a store, follow its progress, and query the model.
func Example() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	ctx, project := context.Background(), stages.Open(filepath.Join(folder, "cofipipe.db"))

	run, err := project.Run(ctx, stages.Request{
		Settings: stages.Settings{"dataset": "sample", "features": 10},
		Progress: func(e stages.Event) {
			if e.Kind == stages.Finished {
				fmt.Print(e.Stage, "; ")
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("RMSE %.2f, baseline %.2f\n", run.Metrics.RMSE, run.Metrics.BaselineRMSE)

	recommender, err := project.Recommender(ctx, run)
	if err != nil {
		log.Fatal(err)
	}
	for _, pick := range recommender.Recommend("1", model.Options{Top: 1}) {
		fmt.Printf("%s: about %.0f stars\n", pick.Title, *pick.Predicted)
	}
	// Output:
	// ingest; split; normalize; init; optimize; rank; evaluate; export; RMSE 0.90, baseline 0.95
	// Copper Waltz (1998): about 3 stars
}

// Fit ratings held in memory, without a store.
func ExampleFit() {
	ratings := []stages.Rating{
		{User: "u1", Item: "tea", Value: 5}, {User: "u1", Item: "scones", Value: 5}, {User: "u1", Item: "coffee", Value: 1},
		{User: "u2", Item: "tea", Value: 1}, {User: "u2", Item: "scones", Value: 2}, {User: "u2", Item: "coffee", Value: 5},
	}
	m, _, err := stages.Fit(context.Background(), ratings, stages.Settings{"features": 2, "lambda": 0.1, "rank-by": "rating"})
	if err != nil {
		log.Fatal(err)
	}
	picks, _, _ := m.RecommendFor([]model.Rating{{Item: "tea", Value: 5}}, model.Options{})
	fmt.Println(picks[0].Item, picks[1].Item)
	// Output: scones coffee
}
