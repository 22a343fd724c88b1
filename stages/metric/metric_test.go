package metric_test

import (
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// Worked by hand, with 1/log₂3 = 0.63093 and 1/log₂5 = 0.43068.
func TestListMetricsByHand(t *testing.T) {
	for _, c := range []struct {
		list metric.List
		want map[string]float64
	}{
		{
			list: metric.List{Hits: []bool{false, true, false, true}, Relevant: 3, Top: 4},
			want: map[string]float64{"ndcg": 1.06161 / 2.13093, "recall": 2. / 3, "precision": 0.5, "hit_rate": 1},
		},
		{ // more to find than the list can hold
			list: metric.List{Hits: []bool{true, true}, Relevant: 8, Top: 2},
			want: map[string]float64{"ndcg": 1, "recall": 0.25, "precision": 1, "hit_rate": 1},
		},
		{ // fewer items left than were asked for
			list: metric.List{Hits: []bool{true}, Relevant: 2, Top: 5},
			want: map[string]float64{"ndcg": 1 / 1.63093, "recall": 0.5, "precision": 0.2, "hit_rate": 1},
		},
		{
			list: metric.List{Hits: []bool{false, false}, Relevant: 1, Top: 2},
			want: map[string]float64{"ndcg": 0, "recall": 0, "precision": 0, "hit_rate": 0},
		},
	} {
		for name, want := range c.want {
			testkit.Near(t, name, metric.Find(name).OfList(c.list), want, 1e-5)
		}
	}
}

func TestErrorMetricsByHandOverTwoFolds(t *testing.T) {
	for m, want := range map[*metric.Metric]float64{metric.RMSE: 2.5, metric.MAE: 1.75} {
		first, second := metric.NewSums(), metric.NewSums()
		first.Add("a", m.OfError(3)+m.OfError(0), 2)
		first.Add("b", m.OfError(0), 1)
		second.Add("a", m.OfError(-4), 1)
		first.Join(second)
		testkit.Near(t, m.Name, first.Value(m), want, 1e-12)
	}
}

func TestEachMetricHasItsOwnField(t *testing.T) {
	errors, lists := &metric.Errors{}, &metric.Lists{}
	seen := map[*float64]bool{nil: true}
	for _, m := range metric.All {
		field := m.In(errors, lists)
		if seen[field] {
			t.Errorf("%s has no field, or another's", m.Name)
		}
		seen[field] = true
	}
}
