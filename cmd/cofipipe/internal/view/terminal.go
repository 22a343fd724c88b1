package view

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Printable keeps users' text from steering a terminal or breaking a line: control characters become spaces.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// PrintableLines is Printable for a text of several lines.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for at, line := range lines {
		lines[at] = Printable(line)
	}
	return strings.Join(lines, "\n")
}

// Output buffers what a command prints, and knows how wide its terminal is.
type Output struct {
	*bufio.Writer
	width int
}

// NewOutput returns an Output to a file.
func NewOutput(file *os.File, bufferSize int) *Output {
	return &Output{Writer: bufio.NewWriterSize(guardTerminal(file), bufferSize), width: terminalWidth(file)}
}

// guardTerminal returns a writer to the file. CSV and JSON keep users' text exactly, so if the file is a terminal,
// the writer spells out control characters as JSON would: \u009b.
func guardTerminal(file *os.File) io.Writer {
	if !term.IsTerminal(int(file.Fd())) {
		return file
	}
	return &controlEscaper{w: file}
}

type controlEscaper struct {
	w       io.Writer
	pending []byte // the start of a character that the last write cut in two
}

func (e *controlEscaper) Write(data []byte) (int, error) {
	text := append(e.pending, data...)
	var escaped []byte
	for utf8.FullRune(text) {
		r, length := utf8.DecodeRune(text)
		text = text[length:]
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	e.pending = text
	if _, err := e.w.Write(escaped); err != nil {
		return 0, err
	}
	return len(data), nil
}

// terminalWidth returns the columns of the terminal that w is, or zero if it is none.
func terminalWidth(w io.Writer) int {
	if output, isOutput := w.(*Output); isOutput {
		return output.width
	}
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || width == 0 {
		return pageWidth
	}
	return width
}
