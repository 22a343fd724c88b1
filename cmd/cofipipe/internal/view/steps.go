package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/cofipipe/cofipipe/stages"
)

// writeStep says whether a stage was reused or why not, and what it found.
func writeStep(w io.Writer, r *stages.Run, step stages.Step) {
	state := "reused"
	if !step.Cached {
		state = "ran in " + seconds(step.Seconds)
	}
	if step.Reason != "" {
		state += " (" + step.Reason + ")"
	}
	fmt.Fprintf(w, "%-10s %s\n", step.Name, Printable(state, ""))
	for _, line := range findings(r, step) {
		fmt.Fprintf(w, "%-10s   %s\n", "", Printable(line, ""))
	}
}

func findings(r *stages.Run, step stages.Step) (lines []string) {
	add := func(when bool, format string, args ...any) {
		if when {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	switch d := r.Data; step.Name {
	case "ingest":
		add(true, "%s", d.Source)
		add(true, "%s", Counts(d))
		if !step.Cached {
			add(true, "read as %s", strings.TrimSuffix(d.Format+"; "+d.Columns, "; "))
			add(true, "%s resolved; titles for %d of %s", Count(d.Duplicates, "duplicate"), d.Titled, Count(d.Items, "item"))
			add(d.Skipped > 0, "%s with the missing value left out", Count(d.Skipped, "row"))
			add(d.TitlesProblem != "", "titles not used: %s", d.TitlesProblem)
		}
		add(d.Overlap > 0, "%s also in the test file, and so left out of training", Count(d.Overlap, "rating"))
		for _, mine := range d.Mine {
			add(true, "you rated %v: %s", mine.Rating, strings.TrimSpace(mine.Item+" "+mine.Title))
		}
	case "split":
		add(true, "%s to train on, %s held out", Count(d.Train, "rating"), Count(d.Test, "rating"))
	case "init":
		s := r.Start
		add(s.Genres != nil, "features: a constant 1, %s", strings.Join(s.Genres, ", "))
		add(s.ItemsGiven > 0 && s.ItemsMissing > 0, "%s not given, so starting at zero", Count(s.ItemsMissing, "item"))
		add(s.UsersGiven > 0 && s.UsersMissing > 0, "%s not given, so starting at zero", Count(s.UsersMissing, "user"))
	case "optimize":
		add(r.Fit.ResumedFrom > 0 && !step.Cached, "continued from iteration %d", r.Fit.ResumedFrom)
	}
	return lines
}

// Counts words the size and range of a run's data.
func Counts(d *stages.Data) string {
	return fmt.Sprintf("%s by %s of %s, from %v to %v, mean %.6g", Count(d.Ratings, "rating"), Count(d.Users, "user"),
		Count(d.Items, "item"), d.Min, d.Max, d.Mean)
}

// Plan prints a dry run.
func Plan(w io.Writer, r *stages.Run) {
	fmt.Fprintf(w, "Data: %s\n", Printable(r.Data.Source, ""))
	t := &Table{}
	for _, step := range r.Stages {
		if step.Cached {
			t.add(step.Name, "reused")
		} else {
			t.add(step.Name, "would run ("+step.Reason+")")
		}
	}
	t.Write(w)
}
