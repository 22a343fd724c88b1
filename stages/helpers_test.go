package stages_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/model"
)

var small = testkit.Shape{Users: 150, Items: 100, Density: 0.3, Noise: 0.5, Seed: 1}

var (
	solvers    = []string{"als", "lbfgs", "sgd", "gibbs"}
	minimisers = solvers[:3]
)

func newProject(t *testing.T) *stages.Project {
	return stages.Open(filepath.Join(t.TempDir(), "test.db"))
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func run(t *testing.T, p *stages.Project, settings stages.Settings) *stages.Run {
	t.Helper()
	r, err := p.Run(t.Context(), stages.Request{Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// rate scores the rating model alone.
func rate(t *testing.T, p *stages.Project, settings stages.Settings) *stages.Run {
	t.Helper()
	settings["rank-by"] = "rating"
	return run(t, p, settings)
}

// score fits the rating model on ratings in memory, with a fifth held out.
func score(t *testing.T, all []stages.Rating, settings stages.Settings) *stages.Run {
	t.Helper()
	settings["test-fraction"] = 0.2
	settings["rank-by"] = "rating"
	_, r, err := stages.Fit(t.Context(), all, settings)
	if err != nil {
		t.Fatalf("%v: %v", settings, err)
	}
	return r
}

func items(picks []model.Pick) (ids []string) {
	for _, p := range picks {
		ids = append(ids, p.Item)
	}
	return ids
}

func atMost(t *testing.T, what string, got, limit float64) {
	t.Helper()
	if !(got <= limit) {
		t.Errorf("%s is %v, want at most %v", what, got, limit)
	}
}
