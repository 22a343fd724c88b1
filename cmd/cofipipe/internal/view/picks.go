package view

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Picks lists items for a reader, or for export.
func Picks(picks []model.Pick, score string, export, explain bool) *Table {
	if export {
		t := &Table{Header: pickHeader(explain)}
		for rank, p := range picks {
			t.add([]any{rank + 1, p.Item, p.Title, p.Score, p.Ratings, because(p)}[:len(t.Header)]...)
		}
		return t
	}
	t := &Table{Header: []string{"item", score, "ratings", "title"}}
	for _, p := range picks {
		t.add(p.Item, rating(p.Score), p.Ratings, p.Title)
		for _, reason := range p.Because {
			t.add("", "", "", "    "+reasonWords(reason))
		}
	}
	return t
}

func rating(x float32) string {
	if x < 0.1 && x > -0.1 {
		return fmt.Sprintf("%.2g", x)
	}
	return fmt.Sprintf("%.2f", x)
}

func pickHeader(explain bool) []string {
	header := []string{"rank", "item", "title", "score", "ratings"}
	if explain {
		header = append(header, "because")
	}
	return header
}

func reasonWords(r model.Reason) string {
	return fmt.Sprintf("+%s for rating %v: %s", rating(r.Raised), r.Rating, strings.TrimSpace(r.Item+" "+r.Title))
}

func because(p model.Pick) string {
	var words []string
	for _, reason := range p.Because {
		words = append(words, fmt.Sprintf("%s rated %v", strings.TrimSpace(reason.Item+" "+reason.Title), reason.Rating))
	}
	return strings.Join(words, "; ")
}

// PickStream writes every user's picks as they come, as CSV or as one JSON list.
type PickStream struct {
	w       io.Writer
	csv     *csv.Writer // nil for JSON
	columns int
	started bool
}

// NewPickStream begins the output.
func NewPickStream(w io.Writer, asJSON, explain bool) *PickStream {
	s := &PickStream{w: w, columns: 1 + len(pickHeader(explain))}
	if asJSON {
		fmt.Fprint(w, "[")
	} else {
		s.csv = csv.NewWriter(w)
		_ = s.csv.Write(append([]string{"user"}, pickHeader(explain)...)) // Close returns the error
	}
	return s
}

// Write writes one user's picks.
func (s *PickStream) Write(user string, picks []model.Pick) (err error) {
	for rank := 0; rank < len(picks) && err == nil; rank++ {
		p, text := picks[rank], ratings.SpreadsheetText
		if s.csv != nil {
			err = s.csv.Write([]string{text(user), strconv.Itoa(rank + 1), text(p.Item), text(p.Title), Text(p.Score),
				strconv.Itoa(p.Ratings), text(because(p))}[:s.columns])
			continue
		}
		if s.started {
			fmt.Fprint(s.w, ",")
		}
		s.started = true
		err = json.NewEncoder(s.w).Encode(struct {
			User string `json:"user"`
			model.Pick
		}{user, p})
	}
	return err
}

// Close ends the output.
func (s *PickStream) Close() error {
	if s.csv == nil {
		_, err := fmt.Fprintln(s.w, "]")
		return err
	}
	s.csv.Flush()
	return s.csv.Error()
}

// Predictions writes predictions as CSV or, for a reader, with their titles.
func Predictions(w io.Writer, predictions []stages.Predicted, titles *ratings.Titles, export bool) {
	header := []string{"user", "item", "prediction", "fallback"}
	if !export {
		t := &Table{Header: append(header[:3], "title", "")}
		for _, p := range predictions {
			t.add(p.User, p.Item, rating(p.Prediction), titles.Name(p.Item), p.Fallback)
		}
		t.Write(w)
		return
	}
	writer := csv.NewWriter(w)
	_ = writer.Write(header) // the caller's writer keeps its error
	for _, p := range predictions {
		_ = writer.Write([]string{ratings.SpreadsheetText(p.User), ratings.SpreadsheetText(p.Item), Text(p.Prediction), p.Fallback})
	}
	writer.Flush()
}
