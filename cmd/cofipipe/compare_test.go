package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
)

// cellsByName returns the first group's cells, by the number of their run or the name of their file.
func (f folder) cellsByName(line string) map[string]cell {
	f.Helper()
	cells := map[string]cell{}
	for _, c := range ask[comparison](f, line).Groups[0].Cells {
		if c.Name == "" {
			c.Name = fmt.Sprint(c.Run.Number)
		}
		cells[c.Name] = c
	}
	return cells
}

func (f folder) remove(names ...string) {
	for _, name := range names {
		if err := os.Remove(f.path(name)); err != nil {
			f.Fatal(err)
		}
	}
}

func TestTodayAgainstYesterday(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	// Each has trained on rows that the other has not, and the file has some of both.
	f.write("yesterday.csv", ratingsCSV(data.train[:400]))
	f.write("today.csv", ratingsCSV(data.train[50:]))
	f.write("new.csv", ratingsCSV(slices.Concat(data.train[:10], data.test, data.train[400:420])))
	yesterday := f.exported(f.run("run all --input yesterday.csv --test-fraction 0 --features 2 --lambda 20"))
	today := f.exported(f.run("run all --input today.csv --test-fraction 0 --features 2 --lambda 1"))
	f.remove("yesterday.csv", "today.csv")
	before := f.read("cofipipe.db")

	const line = "compare 1 2 --test new.csv"
	cells := f.cellsByName(line)
	f.expectNear("yesterday's RMSE", cells["1"].RMSE, rootMeanSquare(yesterday.errors(data.test)), rounding)
	f.expectNear("today's RMSE", cells["2"].RMSE, rootMeanSquare(today.errors(data.test)), rounding)
	f.expectNear("today's MAE", cells["2"].MAE, meanAbsolute(today.errors(data.test)), rounding)
	f.expectNear("the same in CSV", f.parseCSV(f.must(line + " --csv"))[0].number("rmse"), cells["2"].RMSE, 0)
	margin := 1.96 * pairedStandardError(yesterday, today, data.test)
	f.expectNear("half the interval", (cells["1"].Interval[1]-cells["1"].Interval[0])/2, margin, 0.12*margin)
	counts := ask[comparison](f, line).Test
	f.expectMatch(fmt.Sprint(counts.Rows, counts.LeftOut), "^%d 30$", len(data.test))
	f.expectMatch(f.must(line), "30 rows left out")
	f.expectMatch(f.exits(3, "compare --test train.csv").stderr.String(), "all %d rows", len(data.train))
	if f.read("cofipipe.db") != before {
		t.Error("comparing changed the store")
	}
}

func TestNoListLosesAPlaceToWhatAnotherRunHasSeen(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		format func([]rating) string
		liked  float64
	}{"ratings": {format: ratingsCSV, liked: 4}, "none": {format: pairsCSV, liked: 0}} {
		t.Run(name, func(t *testing.T) {
			f, data := newChoicesFolder(t, c.format)
			var fewer []rating // of the same users and items
			for at, r := range data.train {
				if at%4 > 0 {
					fewer = append(fewer, r)
				}
			}
			f.write("fewer.csv", c.format(fewer))
			const fit = "run all --test-fraction 0 --rank-features 4 --rank-lambda 3 --rank-confidence 2 --input "
			f.must(fit + "fewer.csv --out out")
			f.must(fit + "train.csv")
			score := f.exportedScoring(testData{train: fewer}, "rank_")
			want, _ := scoreLists(data, score, c.liked, 10)
			f.expectNear("NDCG", f.cellsByName("compare --test test.csv")["1"].NDCG, want.NDCG, rounding)
			f.expectMatch(f.must("compare --test test.csv --by ndcg"), `(?m)^1 +%.4f`, want.NDCG)
		})
	}
}

func predictionsCSV(header, line string, rows []rating, predict func(rating) float64) string {
	text := header
	for _, r := range slices.Backward(rows) {
		text += fmt.Sprintf(line, r.user, r.item, predict(r), r.value)
	}
	return text
}

func TestAnotherToolsPredictionsAreRanked(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	ours := f.exported(f.run("run all --features 2 --lambda 1" + trainAndTest))
	theirs := itemMeanModel(data.train)
	want := rootMeanSquare(theirs.errors(data.test))
	margin := 1.96 * pairedStandardError(theirs, ours, data.test)
	rows := slices.Concat(data.test, data.train[:5]) // more pairs do no harm
	for _, layout := range []struct{ header, line string }{
		{header: "user,item,prediction\n", line: "%[1]s,%[2]s,%[3]v\n"},
		{header: "", line: "%[1]s\t%[2]s\t%[3]v\n"},
		{header: "item,user,rating,prediction\n", line: "%[2]s,%[1]s,%[4]v,%[3]v\n"},
		{header: "uid,iid,r_ui,est\n", line: "%[1]s,%[2]s,%[4]v,%[3]v\n"},
	} {
		f.write("tools/means.csv", predictionsCSV(layout.header, layout.line, rows, theirs.predict))
		got := f.cellsByName("compare --predictions tools/means.csv")["means.csv"]
		f.expectNear("RMSE after "+layout.header, got.RMSE, want, rounding)
		f.expectNear("the difference", got.Difference, want-rootMeanSquare(ours.errors(data.test)), rounding)
		f.expectNear("half the interval", (got.Interval[1]-got.Interval[0])/2, margin, 0.12*margin)
	}
	byMAE := f.cellsByName("compare --by mae --test all.csv --predictions tools/means.csv")["means.csv"]
	f.expectNear("MAE on a file", byMAE.MAE, meanAbsolute(theirs.errors(data.test[:len(data.test)-3])), rounding)

	f.write("short.csv", predictionsCSV("", "%[1]s,%[2]s,%[3]v\n", rows[7:], theirs.predict))
	f.expectMatch(f.exits(3, "compare --predictions short.csv").stderr.String(), "misses 7 of the %d test rows", len(data.test))
}

func TestTheExportedSplitReadsBack(t *testing.T) {
	t.Parallel()
	all := makeRatings(testUsers, testItems)
	awkward := map[string]string{"u1": "=1+", "u2": `"a, ""b"""`, "u3": "-7", "u4": "@ann", "u5": "007"}
	for at, r := range all {
		all[at].value = r.value * math.Pi
		all[at].user = cmp.Or(awkward[r.user], r.user)
	}
	for name, format := range map[string]func([]rating) string{"ratings": ratingsCSV, "none": pairsCSV} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.write("all.csv", format(all))
			first := f.run("run split --input all.csv --out rows")
			again := f.run("run split --input rows/train.csv --test rows/test.csv --db again.db")
			f.expectMatch(again.artifacts()["split"], "^%s$", first.artifacts()["split"])
			f.expectNear("test rows", float64(len(f.parseCSV(f.read("rows/test.csv")))), math.Round(float64(len(all))/5), 0)
			f.expectMatch(f.read("rows/train.csv"), `(?m)^'=1\+,i`)
		})
	}
}

func TestResultsFitATerminal(t *testing.T) {
	t.Parallel()
	f, _ := newDataFolder(t)
	const fast = " --iterations 3 --rank-by rating"
	sweeps := f.must("sweep --input all.csv --lambda 1,2 --features 1,2,3,4,5 --folds 2 --tag a-rather-long-name" + fast)
	sweeps, _, _ = strings.Cut(sweeps, "\nRun ")
	f.must("sweep --solver als,sgd --lambda-exponent 0,1 --normalize none,baseline --seed 1,2 --folds 2" + fast)
	f.must("run all --solver gibbs --normalize item-mean --init random --iterations 3")
	for line := range strings.Lines(sweeps + f.must("compare") + f.must("runs")) {
		if runewidth.StringWidth(strings.TrimSpace(line)) > 80 {
			t.Errorf("this line is too long: %s", line)
		}
	}
	f.expectMatch(f.must("compare"), `(?s)\nrun +RMSE +difference.*normalize.*init.*solver`)
}
