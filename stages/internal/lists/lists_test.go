package lists_test

import (
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/lists"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// table reads rows such as "Aw5": user A gave item w a 5.
func table(rows string) *ratings.Table {
	var users, items []string
	var values []float32
	for row := range strings.FieldsSeq(rows) {
		users = append(users, row[:1])
		items = append(items, row[1:2])
		values = append(values, float32(row[2]-'0'))
	}
	return testkit.Must(input.Build(users, items, values, nil)).Table
}

func check(t *testing.T, got, want metric.Lists) {
	t.Helper()
	for _, m := range metric.All {
		if m.OfLists() {
			testkit.Near(t, m.Name, *m.In(nil, &got), *m.In(nil, &want), 1e-5)
		}
	}
}

// The training mean is 3, so 4 and 5 are hits. By popularity the items are w, x, y, z, v.
// B has no hit and is not scored. N has no training rows, and q none either.
func TestScoresByHand(t *testing.T) {
	const second = 0.63093 // the discount of the second place
	train := table("Aw3 Bw3 Cw3 Bx3 Cx3 By1 Cy5 Bz3 Cz3 Bv3")
	held := table("Ay4 Az5 Aq5 Ax3 Bq3 Nx5")
	judge := lists.NewJudge(train, held, lists.Liked(train), 0)

	// A gets x and y, and finds one of three in the second place. N gets w and x, and finds its one there.
	popular := testkit.Must(judge.Popular(t.Context(), 2))
	check(t, popular.Lists, metric.Lists{
		NDCG: (second/(1+second) + second) / 2, Recall: (1./3 + 1) / 2, Precision: 0.5, HitRate: 1, Coverage: 3. / 5,
	})

	// In the order v, w, x, y, z these vectors give A the list z, v. N still gets w and x.
	index := topn.NewIndex(1, []float32{3, 9, 1, 2, 4}, nil)
	personal := testkit.Must(judge.Score(t.Context(), index, func(int) []float32 { return []float32{1} }, 2))
	check(t, personal.Lists, metric.Lists{
		NDCG: (1/(1+second) + second) / 2, Recall: (1./3 + 1) / 2, Precision: 0.5, HitRate: 1, Coverage: 4. / 5,
	})
}

func TestTheSampleHasUsersWithAHit(t *testing.T) {
	train, held := table("Aw1 Bw1"), table("Ax5 Bx1 Cx5 Dx5 Ex5")
	for most, want := range map[int]int{0: 4, 3: 3, 9: 4} {
		if got := lists.NewJudge(train, held, 5, most).Users(); got != want {
			t.Errorf("at most %d users gives %d, want %d", most, got, want)
		}
	}
}
