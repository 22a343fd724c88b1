package stages

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/export"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

const exportedFiles = "files"

// Export lists the files of a run.
type Export struct {
	Folder string   `json:"folder"`
	Files  []string `json:"files"`
}

// WriteFile makes a file appear whole or not at all, as exports do.
func WriteFile(path string, data []byte) error { return export.WriteFile(path, data) }

func (j *job) export() pipeline.Stage {
	folder := func() export.Folder {
		store, _ := filepath.Abs(j.store.Path())
		own := filepath.Join(strings.TrimSuffix(store, filepath.Ext(store))+"-export", fmt.Sprint("run-", j.record.Number))
		j.values[folderNote] = cmp.Or(j.settings.Out, own)
		return export.Folder{Path: j.values[folderNote], Run: string(j.record.Identity) + string(j.chain.Hash(fitted))}
	}
	return pipeline.Stage{
		Name: "export", Version: 1, Reads: []string{fitted, itemTitles},
		Settings: j.own("export").With(pipeline.Values{pipeline.ReadsPrefix + "settings": string(j.record.Identity)}),
		Stale: func() string {
			if folder().Has(j.settings.Format) {
				return ""
			}
			return "its files are not there"
		},
		Do: func(_ context.Context, w *pipeline.Work) (any, error) {
			m, titles := pipeline.Read[model.Model](w, fitted), pipeline.Read[ratings.Titles](w, itemTitles)
			if w.Err != nil {
				return nil, w.Err
			}
			params := j.describe().Params
			for _, s := range Schema.Settings {
				if s.Stage == "export" || s.IsPath(j.values[s.Name]) {
					delete(params, s.Name)
				}
			}
			files, err := export.Render(j.settings.Format, m, titles)
			if err != nil {
				return nil, err
			}
			listing, err := folder().Write(j.settings.Format, files, m, params)
			w.Write(exportedFiles, &struct{ Hashes map[string]string }{listing})
			return Export{Files: slices.Sorted(maps.Keys(listing))}, err
		},
	}
}
