package view

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/storage"
)

// Check prints what a check found.
func Check(w io.Writer, report *storage.Report) {
	fmt.Fprintf(w, "Format %d, %s: %s.\n", report.Format, size(report.Bytes), contents(report.Runs, report.Counts))
	writeDamage(w, report.Problems, report.AffectedRuns)
	if len(report.Problems) == 0 {
		fmt.Fprintf(w, "The store is whole. A prune would free about %s.\n", size(report.WasteBytes))
	}
}

// Prune prints what a prune removed, or would.
func Prune(w io.Writer, plan *stages.Pruned, dryRun bool) {
	removed := "Removed"
	went := "went"
	if dryRun {
		removed = "Would remove"
		went = "would go"
	}
	fmt.Fprintf(w, "%s %s.\n", removed, contents(len(plan.Runs), plan.Counts))
	if len(plan.Runs) > 0 {
		fmt.Fprintln(w, "Runs:", runNumbers(plan.Runs))
	}
	fmt.Fprintf(w, "The file %s from %s to %s.\n", went, size(plan.BytesBefore), size(plan.BytesAfter))
	for _, folder := range plan.Exports {
		fmt.Fprintln(w, removed, Printable(folder))
	}
}

// Merge prints what one store added.
func Merge(w io.Writer, path string, report *storage.MergeReport) {
	fmt.Fprintf(w, "%s added %s.\n", Printable(path), contents(report.Runs, report.Counts))
	for _, theirs := range slices.Sorted(maps.Keys(report.Numbers)) {
		if ours := report.Numbers[theirs]; ours != theirs {
			fmt.Fprintf(w, "  Its run %d is run %d here.\n", theirs, ours)
		}
	}
	writeDamage(w, report.Problems, report.AffectedRuns)
}

func contents(runs int, counts storage.Counts) string {
	return strings.Join([]string{
		Count(runs, "run"),
		Count(counts.Sweeps, "sweep"),
		Count(counts.Artifacts, "artifact"),
		Count(counts.Checkpoints, "checkpoint"),
	}, ", ")
}

func writeDamage(w io.Writer, problems []string, affectedRuns []int) {
	for _, problem := range problems {
		fmt.Fprintln(w, "Damaged:", Printable(problem))
	}
	if len(affectedRuns) > 0 {
		fmt.Fprintln(w, "Runs affected:", runNumbers(affectedRuns))
	}
}

func runNumbers(runs []int) string {
	var numbers []string
	for _, run := range runs {
		numbers = append(numbers, strconv.Itoa(run))
	}
	return strings.Join(numbers, ", ")
}
