package main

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

// TestMain puts the test binary on the PATH as cofipipe, so that tests run the real main.
func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"cofipipe": main})
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func TestScripts(t *testing.T) {
	testdata, _ := filepath.Abs("../../testdata")
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(testdata, "scripts"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", testdata)
			env.Setenv("GORACE", os.Getenv("GORACE"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs cofipipe and checks its exit code.
			"exits": func(script *testscript.TestScript, _ bool, args []string) {
				if code := exitCode(script.Exec("cofipipe", args[1:]...)); strconv.Itoa(code) != args[0] {
					script.Fatalf("exit code %d, want %s", code, args[0])
				}
			},
		},
	})
}
