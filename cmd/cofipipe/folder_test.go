package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
)

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts too many processes for a short run")
	}
}

// folder is an empty folder to run the command in.
type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (f folder) command(program string, args ...string) *process {
	p := &process{Cmd: exec.Command(program, args...)}
	p.Dir, p.Stdout, p.Stderr = f.dir, &p.stdout, &p.stderr
	return p
}

func (f folder) cofipipe(line string) *process { return f.command("cofipipe", strings.Fields(line)...) }

// must runs a command line that should succeed, and returns its output.
func (f folder) must(line string) []byte {
	f.Helper()
	p := f.cofipipe(line)
	if err := p.Run(); err != nil {
		f.Fatalf("%s: %v\n%s%s", line, err, &p.stdout, &p.stderr)
	}
	return p.stdout.Bytes()
}

// run is must for a command that prints a run.
func (f folder) run(line string) (r stages.Run) {
	f.Helper()
	if err := json.Unmarshal(f.must(line+" --json"), &r); err != nil {
		f.Fatal(err)
	}
	return r
}
