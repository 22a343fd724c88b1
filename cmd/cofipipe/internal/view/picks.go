package view

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/stages/export"
	"github.com/cofipipe/cofipipe/stages/model"
)

// PickLayout says which parts of picks a command shows.
type PickLayout struct {
	Score     string // what a reader sees above the scores; empty if the predicted rating says it all
	Predicted bool
	ForUser   bool // the picks are recommendations, which may be a fallback
	Explain   bool
	Implicit  bool // the data have no ratings
}

// Picks lists items for a reader, with any reasons under their titles.
func Picks(w io.Writer, picks []model.Pick, layout PickLayout) {
	table := &Table{Header: []string{"item"}}
	if layout.Score != "" {
		table.Header = append(table.Header, layout.Score)
	}
	if layout.Predicted {
		table.Header = append(table.Header, "predicted")
	}
	if layout.Implicit {
		table.Header = append(table.Header, "users", "title")
	} else {
		table.Header = append(table.Header, "ratings", "title")
	}
	for _, pick := range picks {
		row := []any{pick.Item}
		if layout.Score != "" {
			row = append(row, scoreWords(pick.Score))
		}
		if layout.Predicted {
			row = append(row, rating(*pick.Predicted))
		}
		var rows any = pick.Ratings
		if pick.New {
			rows = "new"
		}
		table.add(append(row, rows, pick.Title)...)
		for _, reason := range pick.Because {
			underTitle := make([]any, len(row)+1)
			table.add(append(underTitle, "    "+reasonWords(reason))...)
		}
	}
	table.Write(w)
}

// scoreWords leaves the decimal places off the counts that order a popular list.
func scoreWords(score float32) string {
	if score > 1 && score == float32(int(score)) {
		return Text(score)
	}
	return rating(score)
}

func reasonWords(reason model.Reason) string {
	item := ItemName(reason.Item, reason.Title)
	if reason.Rating == nil {
		return fmt.Sprintf("+%s for choosing %s", rating(reason.Raised), item)
	}
	return fmt.Sprintf("+%s for rating %v: %s", rating(reason.Raised), *reason.Rating, item)
}

// PicksCSV lists items with all their digits.
func PicksCSV(w io.Writer, picks []model.Pick, layout PickLayout) error {
	records := [][]string{layout.columns()}
	for at, pick := range picks {
		records = append(records, layout.appendPick(nil, at+1, pick))
	}
	return csv.NewWriter(w).WriteAll(records)
}

func (layout PickLayout) columns() []string {
	columns := []string{"rank", "item", "title", "score", "ratings"}
	if layout.Explain {
		columns = append(columns, "because")
	}
	if layout.Predicted {
		columns = append(columns, "predicted")
	}
	if layout.ForUser {
		columns = append(columns, "fallback")
	}
	return append(columns, "new")
}

// appendPick appends a field for each of the columns.
func (layout PickLayout) appendPick(record []string, rank int, pick model.Pick) []string {
	record = append(record,
		strconv.Itoa(rank),
		export.SpreadsheetText(pick.Item),
		export.SpreadsheetText(pick.Title),
		Text(pick.Score),
		strconv.Itoa(pick.Ratings),
	)
	if layout.Explain {
		record = append(record, export.SpreadsheetText(reasonsInOneField(pick)))
	}
	if layout.Predicted {
		record = append(record, Text(*pick.Predicted))
	}
	if layout.ForUser {
		record = append(record, pick.Fallback)
	}
	return append(record, strconv.FormatBool(pick.New))
}

func reasonsInOneField(pick model.Pick) string {
	var reasons []string
	for _, reason := range pick.Because {
		words := ItemName(reason.Item, reason.Title)
		if reason.Rating != nil {
			words += fmt.Sprint(" rated ", *reason.Rating)
		}
		reasons = append(reasons, words)
	}
	return strings.Join(reasons, "; ")
}

// PickStream writes every user's or item's picks as they come, since all of them may not fit in memory.
type PickStream interface {
	Write(owner string, picks []model.Pick) error
	Close() error
}

// NewCSVPickStream writes a row for each pick. Its first column, the list's owner, has the given name.
func NewCSVPickStream(w io.Writer, owner string, layout PickLayout) PickStream {
	stream := &csvPickStream{writer: csv.NewWriter(w), layout: layout}
	_ = stream.writer.Write(append([]string{owner}, layout.columns()...)) // Close returns the error
	return stream
}

type csvPickStream struct {
	writer *csv.Writer
	layout PickLayout
	record []string // reused for every row
}

func (s *csvPickStream) Write(owner string, picks []model.Pick) error {
	for at, pick := range picks {
		s.record = append(s.record[:0], export.SpreadsheetText(owner))
		s.record = s.layout.appendPick(s.record, at+1, pick)
		if err := s.writer.Write(s.record); err != nil {
			return err
		}
	}
	return nil
}

func (s *csvPickStream) Close() error {
	s.writer.Flush()
	return s.writer.Error()
}

// NewJSONPickStream writes one list, with a line for each pick.
func NewJSONPickStream(w io.Writer, owner string) PickStream {
	fmt.Fprint(w, "[")
	return &jsonPickStream{w: w, encoder: json.NewEncoder(w), ofUsers: owner == "user"}
}

type jsonPickStream struct {
	w       io.Writer
	encoder *json.Encoder
	ofUsers bool
	started bool
}

// ownedPick has one of its two owners.
type ownedPick struct {
	User      string `json:"user,omitempty"`
	SimilarTo string `json:"similar_to,omitempty"`
	model.Pick
}

func (s *jsonPickStream) Write(owner string, picks []model.Pick) error {
	for _, pick := range picks {
		if s.started {
			fmt.Fprint(s.w, ",")
		}
		s.started = true
		owned := ownedPick{SimilarTo: owner, Pick: pick}
		if s.ofUsers {
			owned = ownedPick{User: owner, Pick: pick}
		}
		if err := s.encoder.Encode(owned); err != nil {
			return err
		}
	}
	return nil
}

func (s *jsonPickStream) Close() error {
	_, err := fmt.Fprintln(s.w, "]")
	return err
}
