package sweep

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/provenance"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

// TestFile describes a file on which stored runs were scored.
type TestFile struct {
	File     string `json:"file"`
	Rows     int    `json:"rows"`     // that were scored
	LeftOut  int    `json:"left_out"` // because one of the runs trained on their pairs
	Implicit bool   `json:"-"`        // they have no ratings

	Layout stages.Settings `json:"-"` // as the Contest gave it
}

// examination scores stored runs on a test file.
type examination struct {
	store   *storage.Store
	records []storage.Run // all that the store has
	runs    stages.Runs   // those to score, the newest first

	file TestFile
	rows ratings.Rows
	exam *evaluate.Exam
}

// scoreOnFile makes one group of all the runs that have a model. It reads nothing but the store and the file.
func (c *Comparison) scoreOnFile(ctx context.Context, project *stages.Project, contest Contest) error {
	e := &examination{store: project.Store, file: TestFile{File: contest.Test, Layout: contest.Layout}}
	e.runs = slices.DeleteFunc(slices.Clone(c.Runs), func(r *stages.Run) bool { return !r.HasModel() })
	if len(e.runs) == 0 {
		return errors.New("there is no run with a model to score; make one with: cofipipe run all")
	}
	slices.SortFunc(e.runs, func(a, b *stages.Run) int { return cmp.Compare(b.Number, a.Number) })
	if err := e.prepare(ctx); err != nil {
		return err
	}
	by, err := e.metric(contest)
	if err != nil {
		return err
	}
	group := newGroup(by, e.leader(), e.file.Rows)
	for _, r := range e.runs {
		if err := e.score(ctx, r, group); err != nil {
			return err
		}
	}
	if err := group.addPredictions(ctx, contest.Predictions, e.rows.Table, contest.Test); err != nil {
		return err
	}
	c.Test = &e.file
	if len(group.Cells) > 0 {
		c.Groups = append(c.Groups, group)
	}
	return nil
}

// leader is the run whose settings say how to read the file and to score lists: the newest, if possible with ratings.
func (e *examination) leader() *stages.Run {
	at := slices.IndexFunc(e.runs, func(r *stages.Run) bool { return !r.Data.IsImplicit() })
	return e.runs[max(at, 0)]
}

func (e *examination) record(r *stages.Run) storage.Run {
	at := slices.IndexFunc(e.records, func(record storage.Run) bool { return record.Number == r.Number })
	if at < 0 { // a prune has just removed it
		return storage.Run{}
	}
	return e.records[at]
}

func (e *examination) trainingRows(ctx context.Context, r *stages.Run) (*ratings.Table, error) {
	return stages.Load(ctx, &stages.Project{Store: e.store}, r, split.Train)
}

// prepare reads the file, and leaves out the rows that any of the runs trained on.
func (e *examination) prepare(ctx context.Context) (err error) {
	given, err := settings.Schema(ingest.Definition.Settings).Parse(e.file.Layout)
	if err != nil {
		return err
	}
	e.records, err = e.store.Runs(ctx)
	if err != nil {
		return err
	}
	leader := e.leader()
	values := stages.Schema.Stored(e.record(leader).Settings).With(settings.Values{"feedback": leader.Data.Feedback}, given)
	all, implicit, err := ingest.ReadTest(ctx, e.file.File, values)
	if err != nil {
		return err
	}
	train, err := e.trainingRows(ctx, leader)
	if err != nil {
		return err
	}
	seen, err := e.withOthersRows(ctx, train)
	if err != nil {
		return err
	}
	e.rows = all.Where(all.Table.Shared(seen), false)
	e.file.Rows = e.rows.Table.Len()
	e.file.LeftOut = all.Table.Len() - e.file.Rows
	e.file.Implicit = implicit
	if e.file.Rows == 0 {
		return source.Badf("the runs have trained on all %d rows of %s, which leaves none to score them on",
			e.file.LeftOut, e.file.File)
	}
	e.exam = evaluate.NewExam(e.rows, implicit, seen, values, train)
	return nil
}

// withOthersRows adds to the leader's training rows the pairs that the other runs trained on.
func (e *examination) withOthersRows(ctx context.Context, train *ratings.Table) (*ratings.Table, error) {
	hashOf := func(r *stages.Run) storage.Hash { return pipeline.Steps(e.record(r).Steps).Hash(split.Train) }
	seen := ratings.Rows{Table: train, Times: &ratings.Times{}}
	added := map[storage.Hash]bool{hashOf(e.leader()): true}
	for _, r := range e.runs {
		if added[hashOf(r)] {
			continue
		}
		added[hashOf(r)] = true
		table, err := e.trainingRows(ctx, r)
		if err != nil {
			return nil, err
		}
		more := ratings.Rows{Table: table, Times: &ratings.Times{}}
		seen = seen.With(more.Where(table.Shared(seen.Table), false))
	}
	return seen.Table, nil
}

// metric is the one asked for, or else the headline that all the runs can have.
func (e *examination) metric(contest Contest) (*metric.Metric, error) {
	hasPredictions := len(contest.Predictions) > 0
	someLackRatings := slices.ContainsFunc(e.runs, func(r *stages.Run) bool { return r.Data.IsImplicit() })
	switch {
	case e.file.Implicit && hasPredictions:
		return nil, errNoRatings
	case e.file.Implicit && contest.By != nil && !contest.By.OfLists():
		return nil, settings.Usagef("--by %s has no use here, because the test rows have no ratings", contest.By.Name)
	case contest.By != nil:
		return contest.By, nil
	case e.file.Implicit || someLackRatings && !hasPredictions:
		return metric.NDCG, nil
	}
	return metric.RMSE, nil
}

// score adds a run to the group, unless its start has seen some of the rows.
func (e *examination) score(ctx context.Context, r *stages.Run, group *Group) error {
	record := e.record(r)
	leak, err := provenance.LeakOf(ctx, e.store, e.rows.Table, record, e.records)
	if err != nil {
		return err
	}
	if leak != "" {
		r.Leak = leak
		return nil
	}
	if record.Number == 0 {
		return errors.New("a prune has removed one of the runs meanwhile; try again")
	}
	metrics, breakdown, err := e.exam.Score(ctx, pipeline.NewChain(e.store, record.Steps))
	if err != nil {
		return err
	}
	group.addRun(r, metrics, breakdown)
	return nil
}
