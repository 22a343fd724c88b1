package view

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/cofipipe/cofipipe/stages"
)

// Progress shows a line for each finished stage and, meanwhile, a bar on a terminal or a plain line each second elsewhere.
type Progress struct {
	w            io.Writer
	width        int // of the terminal, or zero
	began, shown time.Time
	drawn        bool
}

// NewProgress shows progress on w.
func NewProgress(w io.Writer) *Progress {
	p := &Progress{w: w, began: time.Now(), shown: time.Now()}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.width, _, _ = term.GetSize(int(file.Fd()))
		p.width = cmp.Or(p.width, 80)
	}
	return p
}

// Show shows one event.
func (p *Progress) Show(e stages.Event) {
	switch e.Kind {
	case stages.Started:
		if p.began, p.shown = time.Now(), time.Now(); e.Stage == "sweep" {
			fmt.Fprintf(p.w, "%-10s %s to make\n", e.Stage, Count(int(e.Total), "fit"))
		} else {
			p.draw(fmt.Sprintf("%-10s running", e.Stage))
		}
	case stages.Finished:
		p.Clear()
		at := len(e.Run.Stages) - 1
		writeStep(p.w, e.Run, e.Run.Stages[at])
	case stages.Advanced:
		if waited := time.Since(p.shown); p.width > 0 && (waited > 50*time.Millisecond || e.Done == 1) {
			filled := int(20 * min(e.Done, e.Total) / max(e.Total, 1))
			p.shown = time.Now()
			p.draw(fmt.Sprintf("%-10s [%s%s] %s", e.Stage, strings.Repeat("#", filled), strings.Repeat("-", 20-filled), p.status(e)))
		} else if p.width == 0 && waited > time.Second {
			p.shown = time.Now()
			fmt.Fprintf(p.w, "%-10s %s\n", e.Stage, p.status(e))
		}
	}
}

func (p *Progress) status(e stages.Event) string {
	switch {
	case e.Trial != nil:
		return fmt.Sprintf("trying lambda %s: RMSE %s", Brief(e.Trial.Lambda), Score(e.Trial.RMSE))
	case e.Stage == "optimize":
		return fmt.Sprintf("iteration %d/%d, objective %.7g", e.Done, e.Total, e.Objective)
	case e.Stage == "download":
		return humanize.Bytes(uint64(e.Done)) + " of " + humanize.Bytes(uint64(max(e.Total, e.Done)))
	}
	left := time.Since(p.began) / time.Duration(e.Done) * time.Duration(e.Total-e.Done)
	return fmt.Sprintf("%d/%d fits, about %v left", e.Done, e.Total, left.Round(time.Second))
}

func (p *Progress) draw(line string) {
	if p.width > 0 {
		fmt.Fprintf(p.w, "\r%-*.*s", p.width-1, p.width-1, line)
		p.drawn = true
	}
}

// Clear takes the bar away.
func (p *Progress) Clear() {
	if p.drawn {
		fmt.Fprintf(p.w, "\r%*s\r", p.width-1, "")
		p.drawn = false
	}
}
