package view

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages"
)

const (
	barLength    = 20
	barInterval  = 50 * time.Millisecond // often enough to look smooth
	lineInterval = time.Second           // seldom enough for a log file
)

// Progress shows a line for each finished stage. Meanwhile it shows a bar on a terminal, and plain lines elsewhere.
type Progress struct {
	w          io.Writer
	width      int // of the terminal, or zero
	stageBegan time.Time
	lastShown  time.Time
	barDrawn   bool
}

// NewProgress shows progress on w.
func NewProgress(w io.Writer) *Progress {
	now := time.Now()
	return &Progress{w: w, width: terminalWidth(w), stageBegan: now, lastShown: now}
}

// Show shows one event.
func (p *Progress) Show(event stages.Event) {
	switch event.Kind {
	case stages.Started:
		p.start(event)
	case stages.Advanced:
		p.advance(event)
	case stages.Finished:
		p.Clear()
		run := stages.Describe(event.State)
		writeStep(p.w, run, *run.Step(event.Stage))
	}
}

func (p *Progress) start(event stages.Event) {
	p.stageBegan = time.Now()
	p.lastShown = p.stageBegan
	if event.Stage == "sweep" {
		fmt.Fprintln(p.w, stageLine(event.Stage, Count(int(event.Total), "fit")+" to make"))
		return
	}
	if p.onTerminal() {
		p.redraw(stageLine(event.Stage, "running"))
	}
}

func (p *Progress) advance(event stages.Event) {
	waited := time.Since(p.lastShown)
	firstStep := event.Done == 1
	switch {
	case p.onTerminal() && (waited > barInterval || firstStep):
		p.redraw(stageLine(event.Stage, bar(event)+" "+p.status(event)))
	case !p.onTerminal() && waited > lineInterval:
		fmt.Fprintln(p.w, stageLine(event.Stage, p.status(event)))
	default:
		return
	}
	p.lastShown = time.Now()
}

func (p *Progress) onTerminal() bool {
	return p.width > 0
}

func bar(event stages.Event) string {
	filled := int(barLength * min(event.Done, event.Total) / max(event.Total, 1))
	return "[" + strings.Repeat("#", filled) + strings.Repeat("-", barLength-filled) + "]"
}

func (p *Progress) status(event stages.Event) string {
	switch {
	case event.Trial != nil:
		return trialWords(event.Trial)
	case event.Stage == "download":
		return size(event.Done) + " of " + size(max(event.Total, event.Done))
	case event.Stage != "sweep":
		return fmt.Sprintf("iteration %d/%d, objective %.7g", event.Done, event.Total, event.Objective)
	}
	timePerFit := time.Since(p.stageBegan) / time.Duration(max(event.Done, 1))
	timeLeft := timePerFit * time.Duration(event.Total-event.Done)
	return fmt.Sprintf("%d/%d fits, about %v left", event.Done, event.Total, timeLeft.Round(time.Second))
}

func trialWords(trial *pipeline.Trial) string {
	var tried []string
	for _, name := range slices.Sorted(maps.Keys(trial.Settings)) {
		tried = append(tried, name+" "+Brief(trial.Settings[name]))
	}
	if len(tried) == 0 {
		tried = []string{"the popular list"}
	}
	return fmt.Sprintf("trying %s: %s %s", strings.Join(tried, ", "), trial.Metric, Score(trial.Value))
}

// redraw replaces the terminal's last line. It leaves the last column empty, or the line would wrap.
func (p *Progress) redraw(line string) {
	fmt.Fprintf(p.w, "\r%-*.*s", p.width-1, p.width-1, line)
	p.barDrawn = true
}

// Clear takes the bar away.
func (p *Progress) Clear() {
	if !p.barDrawn {
		return
	}
	p.redraw("")
	fmt.Fprint(p.w, "\r")
	p.barDrawn = false
}
