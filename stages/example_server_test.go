package stages_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/model"
)

// listHandler answers /recommend?user=1&genre=horror with the user's top three. One recommender serves all requests.
func listHandler(recommender *model.Recommender, soldOut []string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		options := model.Options{Top: 3, Genre: r.FormValue("genre"), Except: soldOut}
		if err := recommender.Check(options); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(recommender.Recommend(r.FormValue("user"), options)); err != nil {
			log.Print(err)
		}
	}
}

// Serve lists over HTTP from the run that a nightly job has tagged.
func Example_server() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	ctx := context.Background()
	project := stages.Open(filepath.Join(folder, "cofipipe.db"))
	if _, err := project.Run(ctx, stages.Request{Settings: stages.Settings{"dataset": "sample"}, Tag: "prod"}); err != nil {
		log.Fatal(err)
	}

	run, err := project.Find(ctx, "prod")
	if err != nil {
		log.Fatal(err)
	}
	recommender, err := project.Recommender(ctx, run)
	if err != nil {
		log.Fatal(err)
	}
	handler := listHandler(recommender, []string{"201", "202"}) // for http.Handle

	response := httptest.NewRecorder()
	handler(response, httptest.NewRequest(http.MethodGet, "/recommend?user=1&genre=horror", nil))
	var picks []model.Pick
	if err := json.NewDecoder(response.Body).Decode(&picks); err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.Code, len(picks), "picks")
	// Output: 200 3 picks
}
