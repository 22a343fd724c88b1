package main

// These tests start the real command, and see only what a user sees: its output, exit code and files.
// Expected figures come from plain float64 formulas (reference_test.go), or are worked by hand.

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the docs")

// repository is the top folder of the repository, seen from this one.
const repository = "../.."

// noRaceDelay spares each process the second that the race detector waits at its exit.
const noRaceDelay = "GORACE=atexit_sleep_ms=0"

// TestMain puts the test binary on the PATH as cofipipe, so that tests run the real main.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cofipipe": main})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testdata, err := filepath.Abs(filepath.Join(repository, "testdata"))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(testdata, "scripts"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "TESTDATA="+testdata, noRaceDelay)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is the script command "exits CODE ARGS...", which runs cofipipe and checks its exit code.
func exits(script *testscript.TestScript, _ bool, args []string) {
	code := exitCode(script.Exec("cofipipe", args[1:]...))
	if strconv.Itoa(code) != args[0] {
		script.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// exitCode is -1 for a process that did not start, or that a signal ended.
func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts too many processes for a short run")
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}
