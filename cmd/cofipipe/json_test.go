package main

// These types hold the JSON as docs/commands.md describes it, so that a renamed field fails a test.

type run struct {
	Number int            `json:"run"`
	Status string         `json:"status"`
	Tags   []string       `json:"tags"`
	Params map[string]any `json:"params"`
	Data   struct {
		Ratings int     `json:"ratings"`
		Users   int     `json:"users"`
		Items   int     `json:"items"`
		Min     float64 `json:"min"`
		Max     float64 `json:"max"`
		Mean    float64 `json:"mean"`
		Train   int     `json:"train"`
		Test    int     `json:"test"`
	} `json:"data"`
	Stages []stage `json:"stages"`
	Fit    struct {
		Objective   float64 `json:"objective"`
		Iterations  int     `json:"iterations"`
		Converged   bool    `json:"converged"`
		ResumedFrom int     `json:"resumed_from"`
		Noise       float64 `json:"noise"`
	} `json:"fit"`
	Metrics struct {
		RMSE         float64 `json:"rmse"`
		MAE          float64 `json:"mae"`
		BaselineRMSE float64 `json:"baseline_rmse"`
		Cold         int     `json:"cold"`
		TrainRMSE    float64 `json:"train_rmse"`
	} `json:"metrics"`
	Export struct {
		Folder string   `json:"folder"`
		Files  []string `json:"files"`
	} `json:"export"`
}

type stage struct {
	Name     string `json:"name"`
	Cached   bool   `json:"cached"`
	Artifact string `json:"artifact"`
}

// artifacts returns the hash of each stage's output, by the stage's name. An export is only a copy, and is left out.
func (r run) artifacts() map[string]string {
	hashes := map[string]string{}
	for _, s := range r.Stages {
		if s.Name != "export" {
			hashes[s.Name] = s.Artifact
		}
	}
	return hashes
}

func (r run) modelHash() string {
	return r.artifacts()["optimize"]
}

type cell struct {
	Params     map[string]any `json:"params"`
	RMSE       float64        `json:"rmse"`
	MAE        float64        `json:"mae"`
	NDCG       float64        `json:"ndcg"`
	Folds      []float64      `json:"folds"`
	SD         float64        `json:"sd"`
	TrainRMSE  any            `json:"train_rmse"` // nil if it is absent
	Name       string         `json:"name"`       // only for another tool's predictions
	Difference float64        `json:"difference"`
	Interval   [2]float64     `json:"interval"`
	Tied       bool           `json:"tied_with_best"`
	Run        run            `json:"run"` // only in a comparison
}

type sweepResult struct {
	Cells  []cell `json:"cells"`
	Fitted int    `json:"fitted"`
	Best   run    `json:"best"`
}

type comparison struct {
	Groups []struct {
		Cells []cell `json:"cells"`
	} `json:"groups"`
	Test struct {
		Rows    int `json:"rows"`
		LeftOut int `json:"left_out"`
	} `json:"test"`
	Unscored []run       `json:"unscored"`
	Sweep    sweepResult `json:"sweep"`
}

type pick struct {
	User    string  `json:"user"`
	Item    string  `json:"item"`
	Title   string  `json:"title"`
	Score   float64 `json:"score"`
	Ratings int     `json:"ratings"`
	Because []struct {
		Item   string  `json:"item"`
		Rating float64 `json:"rating"`
		Raised float64 `json:"raised"`
	} `json:"because"`
}

type prediction struct {
	User       string  `json:"user"`
	Item       string  `json:"item"`
	Prediction float64 `json:"prediction"`
	Fallback   string  `json:"fallback"`
}
