package stages_test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"codeberg.org/sbinet/npyio"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/model"
)

func TestRecommendationsAreTheBestUnseenPredictions(t *testing.T) {
	all := generated(testkit.Shape{Users: 40, Items: 700, Density: 0.2, Noise: 0.5})
	all = append(all, stages.Rating{User: "1", Item: "low", Value: -50}, stages.Rating{User: "2", Item: "high", Value: 50}) // so that little is clipped
	m, _, err := stages.Fit(t.Context(), all, stages.Settings{"features": 7, "test-fraction": 0.3, "lambda": 2})
	if err != nil {
		t.Fatal(err)
	}
	options, users := model.Options{Top: 12, MinRatings: 4}, 0
	var queries sync.WaitGroup
	err = m.RecommendAll(t.Context(), options, func(user string, picks []model.Pick) error {
		users++
		queries.Go(func() {
			var want []string
			for i, item := range m.Items {
				if m.Counts[i] >= 4 && !slices.ContainsFunc(all, func(r stages.Rating) bool { return r.Item == item && r.User == user }) {
					want = append(want, item)
				}
			}
			slices.SortStableFunc(want, func(a, b string) int { return cmp.Compare(m.Predict(user, b).Rating, m.Predict(user, a).Rating) })
			if !slices.Equal(items(picks), want[:12]) || !reflect.DeepEqual(picks, m.Recommend(user, options)) {
				t.Errorf("user %s gets %v, want %v", user, items(picks), want[:12])
			}
		})
		return nil
	})
	if queries.Wait(); err != nil || users != 40 {
		t.Errorf("%d users served, with error %v", users, err)
	}
}

func TestANewUserGetsWhatTrainingWouldGive(t *testing.T) {
	all := generated(small)
	m, _, err := stages.Fit(t.Context(), all, stages.Settings{"features": 5, "lambda": 3, "tolerance": 1e-8})
	if err != nil {
		t.Fatal(err)
	}
	own := []model.Rating{{Item: "no such item", Value: 1}}
	for _, r := range all {
		if r.User == "7" {
			own = append(own, model.Rating{Item: r.Item, Value: r.Value})
		}
	}
	picks, unknown, err := m.RecommendFor(own, model.Options{})
	if err != nil || !slices.Equal(unknown, []string{"no such item"}) || !slices.Equal(items(picks), items(m.Recommend("7", model.Options{}))) {
		t.Fatalf("picks %v, unknown %v, error %v", picks, unknown, err)
	}
	testkit.Near(t, "the first prediction", picks[0].Score, float64(m.Predict("7", picks[0].Item).Rating), 0.005)
}

func TestOneRatingExplainsAllThatTheFactorsAdd(t *testing.T) {
	m, _, err := stages.Fit(t.Context(), generated(small), stages.Settings{"features": 5, "lambda": 3, "normalize": "item-mean"})
	if err != nil {
		t.Fatal(err)
	}
	picks, _, _ := m.RecommendFor([]model.Rating{{Item: "1", Value: 5}}, model.Options{Top: 99, Explain: true})
	for _, pick := range picks {
		raised := float32(0)
		for _, reason := range pick.Because {
			raised += reason.Raised
		}
		testkit.Near(t, "the reason for "+pick.Item, raised, float64(max(pick.Score-m.Predict("nobody", pick.Item).Rating, 0)), 1e-4)
	}
}

// vectors reads each id's offset and factors from an export, with other code than wrote them.
func vectors(t *testing.T, folder, format, side string) map[string][]float32 {
	all, read := map[string][]float32{}, func(name string) *bytes.Reader {
		return bytes.NewReader(testkit.Must(os.ReadFile(filepath.Join(folder, name))))
	}
	if format == "csv" {
		rows := testkit.Must(csv.NewReader(read(side + "s.csv")).ReadAll())
		for _, row := range rows[1:] {
			for _, cell := range row[slices.Index(rows[0], "offset"):] {
				all[row[0]] = append(all[row[0]], float32(testkit.Must(strconv.ParseFloat(cell, 32))))
			}
		}
		return all
	}
	var ids []string
	var offsets, factors []float32
	for name, into := range map[string]any{"_ids.npy": &ids, "_offsets.npy": &offsets, "_factors.npy": &factors} {
		if err := npyio.Read(read(side+name), into); err != nil {
			t.Fatal(err)
		}
	}
	for r, id := range ids {
		rank := len(factors) / len(ids)
		all[strings.ReplaceAll(id, "\x00", "")] = append([]float32{offsets[r]}, factors[r*rank:][:rank]...)
	}
	return all
}

func TestExportsGiveBackTheRMSE(t *testing.T) {
	p := newProject(t)
	for _, settings := range []stages.Settings{{"format": "csv"}, {"format": "npy", "normalize": "none"}, {"format": "csv", "solver": "gibbs", "iterations": 5}} {
		sparse := generated(testkit.Shape{Users: 200, Items: 200, Density: 0.015, Noise: 0.5})
		r := testkit.Must(p.Run(t.Context(), stages.Request{Ratings: sparse, Settings: settings}))
		var manifest struct {
			Mean, Min, Max float32
			Unrated        float32 `json:"unrated_item_offset"`
		}
		if err := json.Unmarshal(testkit.Must(os.ReadFile(filepath.Join(r.Export.Folder, "manifest.json"))), &manifest); err != nil || r.Metrics.Cold == 0 {
			t.Fatalf("%d cold rows; %v", r.Metrics.Cold, err)
		}
		users, films := vectors(t, r.Export.Folder, settings["format"].(string), "user"), vectors(t, r.Export.Folder, settings["format"].(string), "item")
		_, test, _ := p.Ratings(t.Context(), r)
		squares := 0.0
		for u, id := range test.Users {
			index, values := test.ByUser.Row(u)
			for j, i := range index {
				user, item, prediction := users[id], films[test.Items[i]], manifest.Mean
				if item == nil {
					item = []float32{manifest.Unrated}
				}
				if prediction += item[0]; user != nil {
					prediction += user[0]
				}
				for f := 1; f < min(len(user), len(item)); f++ {
					prediction += user[f] * item[f]
				}
				squares += math.Pow(float64(min(max(prediction, manifest.Min), manifest.Max)-values[j]), 2)
			}
		}
		testkit.Near(t, "the RMSE from the files", math.Sqrt(squares/float64(test.Len())), r.Metrics.RMSE, 1e-5)
	}
}

func TestAMATExportHoldsTheFactorsUnderTheirIds(t *testing.T) {
	p := newProject(t)
	r := testkit.Must(p.Run(t.Context(), stages.Request{Ratings: generated(small), Settings: stages.Settings{"format": "mat", "features": 4}}))
	m, file := testkit.Must(p.Model(t.Context(), r)), testkit.Must(source.Open(filepath.Join(r.Export.Folder, "model.mat")))
	defer file.Close()
	want := &input.Features{Items: &input.Vectors{IDs: m.Items, Columns: 4, Values: m.Factors.Items}, Users: &input.Vectors{IDs: m.Users, Columns: 4, Values: m.Factors.Users}}
	if got := testkit.Must(input.Factors(t.Context(), file)); !reflect.DeepEqual(got, want) {
		t.Error("X and Theta differ from the model's")
	}
}
