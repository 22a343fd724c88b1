package main

import (
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The console blocks of a page run in order, in one empty folder. They know three commands:
//
//	$ cofipipe ARGS... [> FILE]
//	$ head -n LINES FILE
//	$ cat FILE    if there is no such file yet, the lines below make it

// shownFolder stands in the docs for the folder that the commands ran in.
const shownFolder = "/demo"

var consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")

func TestTheDocsShowWhatCommandsPrint(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, name := range []string{"README.md", "docs/guide.md"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(repository, name)
			page := strings.ReplaceAll(readFile(t, path), "\r", "")
			if !consoleBlock.MatchString(page) {
				t.Fatal("the page has no console block")
			}
			renewed := consoleBlock.ReplaceAllStringFunc(page, newFolder(t).replayBlock)
			if *update {
				writeFile(t, path, renewed)
			}
		})
	}
}

// replayBlock runs a block's commands, and returns it with any output that has changed renewed.
func (f folder) replayBlock(block string) string {
	body := consoleBlock.FindStringSubmatch(block)[1]
	renewed := "```console\n"
	for _, exchange := range regexp.MustCompile(`(?m)^\$ `).Split(body, -1)[1:] {
		command, shown, _ := strings.Cut(exchange, "\n")
		printed := f.replay(command, shown)
		if sameOutput(printed, shown) {
			printed = shown
		} else if !*update {
			f.Errorf("$ %s\nprints:\n%s\nbut the page shows:\n%s\nTo renew it: go test ./cmd/cofipipe -run Docs -update",
				command, printed, shown)
		}
		renewed += "$ " + command + "\n" + printed
	}
	return renewed + "```"
}

func (f folder) replay(command, shown string) string {
	program, args, _ := strings.Cut(command, " ")
	switch program {
	case "cofipipe":
		return f.replayCofipipe(args)
	case "head":
		return f.replayHead(args)
	case "cat":
		if !f.has(args) {
			f.write(args, shown)
		}
		return f.read(args)
	}
	f.Fatalf("the test cannot run %q", command)
	return ""
}

func (f folder) replayHead(args string) string {
	count, name, _ := strings.Cut(strings.TrimPrefix(args, "-n "), " ")
	n, err := strconv.Atoi(count)
	if err != nil {
		f.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(f.read(name)))
	return strings.Join(lines[:min(n, len(lines))], "")
}

// progressLine matches what a stage prints each second, and so only on a slow machine.
var progressLine = regexp.MustCompile(`(?m)^\w+ +(iteration \d+/|trying |\d+/\d+ fits).*\n`)

// replayCofipipe returns what a terminal would show, up to the hints.
func (f folder) replayCofipipe(args string) string {
	line, target, redirected := strings.Cut(args, " > ")
	p := f.exits(0, line)
	result := p.stdout.String()
	if redirected {
		f.write(target, result)
		result = ""
	}
	result, _, _ = strings.Cut(result, "\nNext:\n")
	printed := strings.TrimLeft(progressLine.ReplaceAllString(p.stderr.String(), "")+result, "\n")

	resolved, err := filepath.EvalSymlinks(f.dir) // on macOS, the temporary folder is behind a link
	if err != nil {
		f.Fatal(err)
	}
	return strings.NewReplacer(resolved, shownFolder, f.dir, shownFolder).Replace(printed)
}

var (
	// varying matches a time taken, a date, and the iterations to converge, which rounding can change.
	varying = regexp.MustCompile(`\d+\.\d+ s\b|\d{4}-\d\d-\d\d \d\d:\d\d|after \d+ iterations?`)
	decimal = regexp.MustCompile(`[+-]?\d+\.\d+`)
)

// sameOutput allows for what differs between machines: times, the width of columns, slashes, and last digits.
func sameOutput(printed, shown string) bool {
	printedText, printedFigures := splitFigures(printed)
	shownText, shownFigures := splitFigures(shown)
	return printedText == shownText && slices.EqualFunc(printedFigures, shownFigures, sameFigure)
}

func splitFigures(output string) (text string, figures []string) {
	output = varying.ReplaceAllString(output, "?")
	output = strings.ReplaceAll(output, `\`, "/")
	text = strings.Join(strings.Fields(decimal.ReplaceAllString(output, "#")), " ")
	return text, decimal.FindAllString(output, -1)
}

// sameFigure allows a step in the last place shown or, for a figure with many digits, in the fourth.
func sameFigure(printed, shown string) bool {
	const shareOfTheFigure = 2e-4
	a, _ := strconv.ParseFloat(printed, 64) // decimal has matched both
	b, _ := strconv.ParseFloat(shown, 64)
	_, places, _ := strings.Cut(shown, ".")
	lastPlace := math.Pow10(-len(places))
	return math.Abs(a-b) <= 1.5*lastPlace+shareOfTheFigure*math.Abs(b)
}
