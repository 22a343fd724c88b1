package stages

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// The artifacts of split. Each table has its own ids, so the training rows show nothing of the test rows.
const (
	trainRows  = "training rows"
	trainTimes = "training times"
	testRows   = "test rows"
	testTimes  = "test times"
)

// Split counts the rows on each side.
type Split struct {
	Train int `json:"train"`
	Test  int `json:"test"`
}

// rows are ratings with their times.
type rows struct {
	table *ratings.Table
	times *ratings.Times
}

func readRows(w *pipeline.Work, table, times string) rows {
	return rows{pipeline.Read[ratings.Table](w, table), pipeline.Read[ratings.Times](w, times)}
}

func (r rows) where(marks []bool, wanted bool) rows {
	r.table, r.times = r.table.Select(r.times, marks, wanted)
	return r
}

func (r rows) with(more rows) rows {
	if more.table.Len() > 0 {
		r.table, r.times = r.table.Join(r.times, more.table, more.times)
	}
	return r
}

func writeSplit(w *pipeline.Work, train, test rows) Split {
	w.Write(trainRows, train.table)
	w.Write(trainTimes, train.times)
	w.Write(testRows, test.table)
	w.Write(testTimes, test.times)
	return Split{train.table.Len(), test.table.Len()}
}

func (s *settings) rule() ratings.Rule { return ratings.Rule{Order: s.Split, Seed: s.SplitSeed} }

func (j *job) split() pipeline.Stage {
	reads := []string{allRatings, allTimes, fileTest, fileTestTimes, myRatings}
	return pipeline.Stage{Name: "split", Version: 1, Settings: j.own("split"), Reads: reads, Do: func(_ context.Context, w *pipeline.Work) (any, error) {
		train, test := readRows(w, allRatings, allTimes), readRows(w, fileTest, fileTestTimes)
		mine := rows{pipeline.Read[ratings.Table](w, myRatings), &ratings.Times{}}
		if w.Err != nil {
			return nil, w.Err
		}
		if fraction := j.settings.TestFraction; j.values["test-fraction"] != "" {
			train, test = train.with(test), rows{&ratings.Table{}, &ratings.Times{}}
			if fraction > 0 {
				marks := j.settings.rule().Mark(train.table, train.times, 1-fraction, 1)
				train, test = train.where(marks, false), train.where(marks, true)
			}
			if train.table.Len() == 0 {
				return nil, pipeline.Usagef("--test-fraction %v leaves no rating to train on", fraction)
			}
		}
		return writeSplit(w, train.with(mine), test), nil
	}}
}
