package view

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/cofipipe/cofipipe/storage"
)

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

func numbers(runs []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(runs), "[]"), " ", ", ")
}

func contents(runs int, c storage.Counts) string {
	return strings.Join([]string{Count(runs, "run"), Count(c.Sweeps, "sweep"), Count(c.Artifacts, "artifact"), Count(c.Checkpoints, "checkpoint")}, ", ")
}

func damage(w io.Writer, problems []string, runs []int) {
	for _, problem := range problems {
		fmt.Fprintln(w, "Damaged:", Printable(problem, ""))
	}
	if len(runs) > 0 {
		fmt.Fprintln(w, "Runs affected:", numbers(runs))
	}
}

// Check prints what a check found.
func Check(w io.Writer, r *storage.Report) {
	fmt.Fprintf(w, "Format %d, %s: %s.\n", r.Format, size(r.Bytes), contents(r.Runs, r.Counts))
	if damage(w, r.Problems, r.AffectedRuns); len(r.Problems) == 0 {
		fmt.Fprintf(w, "The store is whole. A prune would free about %s.\n", size(r.WasteBytes))
	}
}

// Prune prints what a prune removed, or would.
func Prune(w io.Writer, p *storage.PrunePlan, dryRun bool) {
	removed, goes := "Removed", "went"
	if dryRun {
		removed, goes = "Would remove", "would go"
	}
	fmt.Fprintf(w, "%s %s.\n", removed, contents(len(p.Runs), p.Counts))
	if len(p.Runs) > 0 {
		fmt.Fprintln(w, "Runs:", numbers(p.Runs))
	}
	fmt.Fprintf(w, "The file %s from %s to %s.\n", goes, size(p.BytesBefore), size(p.BytesAfter))
}

// Merge prints what one store added.
func Merge(w io.Writer, path string, r *storage.MergeReport) {
	fmt.Fprintf(w, "%s added %s.\n", Printable(path, ""), contents(r.Runs, r.Counts))
	for _, theirs := range slices.Sorted(maps.Keys(r.Numbers)) {
		if ours := r.Numbers[theirs]; ours != theirs {
			fmt.Fprintf(w, "  Its run %d is run %d here.\n", theirs, ours)
		}
	}
	damage(w, r.Problems, r.AffectedRuns)
}
