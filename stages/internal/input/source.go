package input

import (
	"context"
	"errors"
	"io"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// readEither hands a text file to text. For a MAT file it calls mat with the file's variables.
func readEither(ctx context.Context, s *source.File, text func(*delimited.Text, *source.Content) error, mat func(*workspace) error) error {
	if len(s.Parts()) > 1 {
		return source.Blame(s.Name, errors.New("is several files; give one"))
	}
	var w *workspace
	err := s.Read(ctx, func(c *source.Content) error {
		head, err := c.Peek(matfile.HeadSize)
		if err != nil && err != io.EOF {
			return err
		}
		format := matfile.Format(head)
		if format == "" {
			table, err := delimited.Open(c)
			if err != nil {
				return err
			}
			return text(table, c)
		}
		if mat == nil {
			return errors.New("a MAT file, where a table of text is needed")
		}
		w = &workspace{ctx: ctx, source: s, format: format}
		return matfile.Walk(c, func(v *matfile.Variable) error {
			w.variables = append(w.variables, v.Header())
			return nil
		})
	})
	if err == nil && w != nil {
		err = mat(w)
	}
	return source.Blame(s.Name, err)
}
