package view

import (
	"encoding/csv"
	"io"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Predictions lists predictions for a reader, with their items' titles.
func Predictions(w io.Writer, predictions []stages.Predicted, titles *ratings.Titles) {
	table := &Table{Header: []string{"user", "item", "prediction", "title", ""}}
	for _, p := range predictions {
		table.add(p.User, p.Item, rating(p.Prediction), titles.Name(p.Item), p.Fallback)
	}
	table.Write(w)
}

// PredictionsCSV lists predictions with all their digits. There may be millions, so it builds no Table.
func PredictionsCSV(w io.Writer, predictions []stages.Predicted) error {
	writer := csv.NewWriter(w)
	if err := writer.Write([]string{"user", "item", "prediction", "fallback"}); err != nil {
		return err
	}
	for _, p := range predictions {
		record := []string{ratings.SpreadsheetText(p.User), ratings.SpreadsheetText(p.Item), Text(p.Prediction), p.Fallback}
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}
