package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// folder is a folder to run the command in.
type folder struct {
	*testing.T
	dir string
	env []string // beside the test's own environment
}

func newFolder(t *testing.T) folder {
	return folder{T: t, dir: t.TempDir()}
}

// clone returns a new folder with the same files.
func (f folder) clone() folder {
	clone := newFolder(f.T)
	if err := os.CopyFS(clone.dir, os.DirFS(f.dir)); err != nil {
		f.Fatal(err)
	}
	return clone
}

func (f folder) path(name string) string {
	return filepath.Join(f.dir, name)
}

func (f folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

func (f folder) read(name string) string {
	f.Helper()
	return readFile(f.T, f.path(name))
}

func (f folder) write(name, content string) {
	f.Helper()
	writeFile(f.T, f.path(name), content)
}

type process struct {
	*exec.Cmd
	stdout bytes.Buffer
	stderr bytes.Buffer
}

func (f folder) command(program string, args ...string) *process {
	p := &process{Cmd: exec.Command(program, args...)}
	p.Dir = f.dir
	p.Env = slices.Concat(os.Environ(), []string{"COFIPIPE_DB=", noRaceDelay}, f.env)
	p.Stdout = &p.stdout
	p.Stderr = &p.stderr
	return p
}

var shellWord = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

// words splits a line as bash and PowerShell both would, if no word holds a quote.
func words(line string) []string {
	all := shellWord.FindAllString(line, -1)
	for at, word := range all {
		all[at] = strings.Trim(word, `'"`)
	}
	return all
}

// cofipipe prepares a command line, given without the program's name.
func (f folder) cofipipe(line string) *process {
	return f.command("cofipipe", words(line)...)
}

// start starts a command line, which does not outlive the test.
func (f folder) start(line string) *process {
	f.Helper()
	p := f.cofipipe(line)
	if err := p.Start(); err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = p.Process.Kill() })
	return p
}

// exits runs a command line, and stops the test unless it ends with the code.
func (f folder) exits(want int, line string) *process {
	f.Helper()
	p := f.cofipipe(line)
	if code := exitCode(p.Run()); code != want {
		f.Fatalf("%s: exit code %d, want %d\n%s%s", line, code, want, &p.stdout, &p.stderr)
	}
	return p
}

// must runs a command line that should succeed, and returns its output.
func (f folder) must(line string) string {
	f.Helper()
	return f.exits(0, line).stdout.String()
}

// ask is must with --json.
func ask[Answer any](f folder, line string) Answer {
	f.Helper()
	var answer Answer
	if err := json.Unmarshal([]byte(f.must(line+" --json")), &answer); err != nil {
		f.Fatalf("%s: %v", line, err)
	}
	return answer
}

// run is ask for a command that prints a run.
func (f folder) run(line string) run {
	f.Helper()
	return ask[run](f, line)
}

// record is a row of CSV, by the names of its columns.
type record map[string]string

func (f folder) parseCSV(text string) []record {
	f.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(rows) == 0 {
		f.Fatalf("not CSV (%v):\n%s", err, text)
	}
	var records []record
	for _, row := range rows[1:] {
		fields := record{}
		for column, name := range rows[0] {
			fields[name] = row[column]
		}
		records = append(records, fields)
	}
	return records
}

// number is NaN, which is near nothing, if the column holds no number.
func (r record) number(column string) float64 {
	value, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// rounding is what float32 arithmetic may lose, on figures of the size of a rating.
const rounding = 1e-5

func (f folder) expectNear(what string, got, want, tolerance float64) {
	f.Helper()
	near := math.Abs(got-want) <= tolerance
	if !near {
		f.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func (f folder) expectAllNear(what string, got, want []float64, tolerance float64) {
	f.Helper()
	near := func(a, b float64) bool { return math.Abs(a-b) <= tolerance }
	if !slices.EqualFunc(got, want, near) {
		f.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

// expectMatch looks in the text for a pattern, which is formatted first.
func (f folder) expectMatch(text, format string, args ...any) {
	f.Helper()
	pattern := fmt.Sprintf(format, args...)
	if !regexp.MustCompile(pattern).MatchString(text) {
		f.Errorf("nothing matches %s in:\n%.2000s", pattern, text)
	}
}
