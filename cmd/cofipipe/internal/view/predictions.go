package view

import (
	"encoding/csv"
	"io"
	"strings"

	"github.com/cofipipe/cofipipe/stages/export"
	"github.com/cofipipe/cofipipe/stages/model"
)

// Predictions lists predictions for a reader, with their items' titles.
func Predictions(w io.Writer, predictions []model.Prediction, title func(item string) string) {
	table := &Table{Header: []string{"user", "item", "prediction", "title"}}
	for _, p := range predictions {
		words := title(p.Item)
		if p.Fallback != "" {
			words = strings.TrimSpace(words + " [" + p.Fallback + "]")
		}
		table.add(p.User, p.Item, rating(p.Rating), words)
	}
	table.Write(w)
}

// PredictionsCSV lists predictions with all their digits. There may be millions, so it builds no Table.
func PredictionsCSV(w io.Writer, predictions []model.Prediction) error {
	writer := csv.NewWriter(w)
	if err := writer.Write([]string{"user", "item", "prediction", "fallback"}); err != nil {
		return err
	}
	for _, p := range predictions {
		record := []string{export.SpreadsheetText(p.User), export.SpreadsheetText(p.Item), Text(p.Rating), p.Fallback}
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}
