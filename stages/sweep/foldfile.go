package sweep

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

// foldFile lists the pairs that one fold holds out.
type foldFile struct {
	Path string
	Hash string // of its bytes; empty until it has been read

	pairs *ratings.Table
}

func newFoldFiles(paths []string) (files []*foldFile, err error) {
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		files = append(files, &foldFile{Path: absolute})
	}
	return files, nil
}

// withoutUsualSplit holds nothing out unless the request asks for that or inherits a test file. Given
// folds are usually the ones that a paper used, and would no longer be if a fifth of the rows were gone.
func withoutUsualSplit(given settings.Values, parent *storage.Run) settings.Values {
	asksForTestRows := slices.ContainsFunc([]string{"test", "test-variable", "test-fraction", "pool-test"}, given.Has)
	inheritsData := parent != nil && !given.Has("input") && !given.Has("dataset")
	inheritsTestFile := inheritsData && parent.Settings["test"] != "" && parent.Settings["test-fraction"] == ""
	if asksForTestRows || inheritsTestFile {
		return given
	}
	return given.With(settings.Values{"test-fraction": "0"})
}

// readFoldFiles reads and checks every fold's file, whatever is stored.
func (s *sweep) readFoldFiles(ctx context.Context) error {
	for at, f := range s.order.FoldFiles {
		if err := f.read(ctx, s.foldOptions()); err != nil {
			return err
		}
		for _, earlier := range s.order.FoldFiles[:at] {
			if earlier.Hash == f.Hash {
				return settings.Usagef("--fold %s repeats --fold %s", f.Path, earlier.Path)
			}
		}
		if err := s.checkFoldFile(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// foldOptions say that a fold's file has its columns where the input has them.
func (s *sweep) foldOptions() input.Options {
	return input.Options{Columns: s.data.Job.Config.Values["columns"]}
}

func (f *foldFile) read(ctx context.Context, options input.Options) error {
	file, err := source.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash, err := file.Hash(ctx)
	if err != nil {
		return err
	}
	if f.Hash != "" && f.Hash != hash {
		return source.Badf("%s has changed since the sweep began: to use it as it is now, repeat the sweep's command", f.Path)
	}
	f.Hash = hash
	f.pairs, err = input.PairSet(ctx, file, options)
	return err
}

// checkFoldFile refuses a file that does not belong to the data.
func (s *sweep) checkFoldFile(ctx context.Context, f *foldFile) error {
	train, err := split.Train.Get(ctx, s.chain)
	if err != nil {
		return err
	}
	test, err := split.Test.Get(ctx, s.chain) // only to know its pairs
	if err != nil {
		return err
	}
	held := countMarks(f.pairs.Shared(train))
	unknown := f.pairs.Len() - held - countMarks(f.pairs.Shared(test))
	facts := ingest.FactsOf(s.chain.Steps)
	leftOutOfInput := facts.Skipped + facts.NotPositive
	switch {
	case unknown > leftOutOfInput:
		return source.Badf("%s: %d of its %d pairs are not in the input; give an --input that has all the folds' rows",
			f.Path, unknown, f.pairs.Len())
	case held == 0:
		return source.Badf("%s lists none of the training rows, so its fold has nothing to score", f.Path)
	case held == train.Len():
		return source.Badf("%s lists every training row, which leaves none to train on", f.Path)
	}
	return nil
}

func (f *foldFile) mark(all ratings.Rows) (held, notTrained []bool, err error) {
	held = all.Table.Shared(f.pairs)
	return held, held, nil
}

func countMarks(marks []bool) (count int) {
	for _, marked := range marks {
		if marked {
			count++
		}
	}
	return count
}
