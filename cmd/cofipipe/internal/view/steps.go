package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/initialize"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/split"
)

// stageLine starts a line with a stage's name, in a column that is wide enough for any.
func stageLine(stage, text string) string {
	return fmt.Sprintf("%-10s %s", stage, Printable(text))
}

// writeStep says whether a stage was reused or why not, and what it found.
func writeStep(w io.Writer, run *stages.Run, step stages.Step) {
	state := "reused"
	if !step.Cached {
		state = "ran in " + seconds(step.Seconds)
	}
	if step.Reason != "" {
		state += " (" + step.Reason + ")"
	}
	writeHanging(w, stageLine(step.Name, ""), Printable(state))
	for _, finding := range findings(run, step) {
		writeHanging(w, stageLine("", "  "), Printable(finding))
	}
}

func findings(run *stages.Run, step stages.Step) []string {
	switch step.Name {
	case ingest.Name:
		return ingestFindings(run.Data, step.Cached)
	case split.Name:
		noun := rowNoun(run.Data)
		return []string{Count(run.Data.Train, noun) + " to train on, " + Count(run.Data.Test, noun) + " held out"}
	case initialize.Name:
		return initFindings(run.Start)
	case evaluate.Name:
		if n := run.Metrics.NewItems; n > 0 {
			return []string{Count(n, "new item") + " without training rows, placed by attributes"}
		}
	case optimize.Name:
		if run.Fit.ResumedFrom > 0 && !step.Cached {
			return []string{fmt.Sprintf("continued from iteration %d", run.Fit.ResumedFrom)}
		}
	}
	return nil
}

func ingestFindings(data *stages.Data, reused bool) []string {
	lines := []string{data.Source, Counts(data)}
	if !reused {
		lines = append(lines, howItWasRead(data)...)
	}
	switch {
	case data.Overlap > 0 && data.IsImplicit():
		lines = append(lines, Count(data.Overlap, "pair")+" of the test file also in the input, and so not test rows")
	case data.Overlap > 0:
		lines = append(lines, Count(data.Overlap, "rating")+" also in the test file, and so left out of training")
	}
	for _, mine := range data.Mine {
		verb := fmt.Sprint("rated ", mine.Rating)
		if data.IsImplicit() {
			verb = "chose"
		}
		lines = append(lines, fmt.Sprintf("you %s: %s", verb, ItemName(mine.Item, mine.Title)))
	}
	return lines
}

func howItWasRead(data *stages.Data) []string {
	layout := data.Format
	if data.Columns != "" {
		layout += "; " + data.Columns
	}
	lines := []string{
		"read as " + layout,
		fmt.Sprintf("%s resolved; titles for %s of %s",
			Count(data.Duplicates, "duplicate"), humanize.Comma(int64(data.Titled)), Count(data.Items, "item")),
	}
	if data.Skipped > 0 {
		lines = append(lines, Count(data.Skipped, "row")+" with the missing value left out")
	}
	if data.WithoutUser > 0 {
		lines = append(lines, Count(data.WithoutUser, "row")+" without a user left out")
	}
	if data.WithoutItem > 0 {
		lines = append(lines, Count(data.WithoutItem, "row")+" without an item left out")
	}
	if data.RoundedIDs > 0 {
		lines = append(lines, Count(data.RoundedIDs, "rating")+" with an id such as 9.78E+12, which a spreadsheet has rounded")
	}
	if data.TimesProblem != "" {
		lines = append(lines, "times not used: "+data.TimesProblem)
	}
	if data.NotPositive > 0 {
		lines = append(lines, Count(data.NotPositive, "row")+" with a count of 0 or less left out")
	}
	if data.TitlesProblem != "" {
		lines = append(lines, "titles not used: "+data.TitlesProblem)
	}
	return lines
}

func initFindings(start *initialize.Facts) []string {
	var lines []string
	if start.Genres != nil {
		lines = append(lines, "features: a constant 1, "+strings.Join(start.Genres, ", "))
	}
	if start.ItemsGiven > 0 && start.ItemsMissing > 0 {
		lines = append(lines, Count(start.ItemsMissing, "item")+" not given, so starting at zero")
	}
	if start.UsersGiven > 0 && start.UsersMissing > 0 {
		lines = append(lines, Count(start.UsersMissing, "user")+" not given, so starting at zero")
	}
	return lines
}

// Counts words the size and range of a run's data.
func Counts(data *stages.Data) string {
	if data.IsImplicit() {
		return fmt.Sprintf("%s of %s and %s, without ratings",
			Count(data.Ratings, "distinct pair"), Count(data.Users, "user"), Count(data.Items, "item"))
	}
	return fmt.Sprintf("%s by %s of %s, from %s to %s, mean %s",
		Count(data.Ratings, "rating"), Count(data.Users, "user"), Count(data.Items, "item"),
		Brief(float64(data.Min)), Brief(float64(data.Max)), Brief(data.Mean))
}

// rowNoun is what one row of the data is called.
func rowNoun(data *stages.Data) string {
	if data.IsImplicit() {
		return "pair"
	}
	return "rating"
}

// Plan prints a dry run.
func Plan(w io.Writer, run *stages.Run) {
	fmt.Fprintln(w, "Data:", Printable(run.Data.Source))
	table := &Table{}
	for _, step := range run.Stages {
		if step.Cached {
			table.add(step.Name, "reused")
		} else {
			table.add(step.Name, "would run ("+step.Reason+")")
		}
	}
	table.Write(w)
}
