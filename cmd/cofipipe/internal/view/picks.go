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

// Picks lists items for a reader, with any reasons under their titles.
func Picks(w io.Writer, picks []model.Pick, scoreName string) {
	table := &Table{Header: []string{"item", scoreName, "ratings", "title"}}
	for _, pick := range picks {
		table.add(pick.Item, rating(pick.Score), pick.Ratings, pick.Title)
		for _, reason := range pick.Because {
			rated := ItemName(reason.Item, reason.Title)
			table.add("", "", "", fmt.Sprintf("    +%s for rating %v: %s", rating(reason.Raised), reason.Rating, rated))
		}
	}
	table.Write(w)
}

// PicksCSV lists items with all their digits.
func PicksCSV(w io.Writer, picks []model.Pick, explain bool) error {
	records := [][]string{pickColumns(explain)}
	for at, pick := range picks {
		records = append(records, appendPick(nil, at+1, pick, explain))
	}
	return csv.NewWriter(w).WriteAll(records)
}

func pickColumns(explain bool) []string {
	columns := []string{"rank", "item", "title", "score", "ratings"}
	if explain {
		columns = append(columns, "because")
	}
	return columns
}

// appendPick appends a field for each of pickColumns.
func appendPick(record []string, rank int, pick model.Pick, explain bool) []string {
	record = append(record,
		strconv.Itoa(rank),
		export.SpreadsheetText(pick.Item),
		export.SpreadsheetText(pick.Title),
		Text(pick.Score),
		strconv.Itoa(pick.Ratings),
	)
	if explain {
		record = append(record, export.SpreadsheetText(reasonsInOneField(pick)))
	}
	return record
}

func reasonsInOneField(pick model.Pick) string {
	var reasons []string
	for _, reason := range pick.Because {
		reasons = append(reasons, fmt.Sprintf("%s rated %v", ItemName(reason.Item, reason.Title), reason.Rating))
	}
	return strings.Join(reasons, "; ")
}

// PickStream writes every user's picks as they come, since all of them may not fit in memory.
type PickStream interface {
	Write(user string, picks []model.Pick) error
	Close() error
}

// NewCSVPickStream writes a row for each pick.
func NewCSVPickStream(w io.Writer, explain bool) PickStream {
	stream := &csvPickStream{writer: csv.NewWriter(w), explain: explain}
	_ = stream.writer.Write(append([]string{"user"}, pickColumns(explain)...)) // Close returns the error
	return stream
}

type csvPickStream struct {
	writer  *csv.Writer
	explain bool
	record  []string // reused for every row
}

func (s *csvPickStream) Write(user string, picks []model.Pick) error {
	for at, pick := range picks {
		s.record = append(s.record[:0], export.SpreadsheetText(user))
		s.record = appendPick(s.record, at+1, pick, s.explain)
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
func NewJSONPickStream(w io.Writer) PickStream {
	fmt.Fprint(w, "[")
	return &jsonPickStream{w: w, encoder: json.NewEncoder(w)}
}

type jsonPickStream struct {
	w       io.Writer
	encoder *json.Encoder
	started bool
}

type userPick struct {
	User string `json:"user"`
	model.Pick
}

func (s *jsonPickStream) Write(user string, picks []model.Pick) error {
	for _, pick := range picks {
		if s.started {
			fmt.Fprint(s.w, ",")
		}
		s.started = true
		if err := s.encoder.Encode(userPick{User: user, Pick: pick}); err != nil {
			return err
		}
	}
	return nil
}

func (s *jsonPickStream) Close() error {
	_, err := fmt.Fprintln(s.w, "]")
	return err
}
