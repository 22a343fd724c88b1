package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	commandInHelp = regexp.MustCompile(`(?m)^   ([a-z]+)  +\w`)
	flagInHelp    = regexp.MustCompile(`(?m)^ +(--[a-z-]+)`)
	commentLine   = regexp.MustCompile(`(?m)^\s*(#|//).*$`)
	anyFlag       = regexp.MustCompile(`--[a-z-]+`)
)

func TestEveryFlagIsInSomeTest(t *testing.T) {
	t.Parallel()
	tested := flagsIn(t, "*_test.go", filepath.Join(repository, "testdata", "scripts", "*.txtar"))
	f := newFolder(t)
	commands := commandInHelp.FindAllStringSubmatch(f.must("--help"), -1)
	if len(commands) < 10 {
		t.Fatalf("the help page seems to list only %q", commands)
	}
	for _, command := range commands {
		name := command[1]
		_, options, _ := strings.Cut(f.must(name+" --help"), "OPTIONS:")
		flags := flagInHelp.FindAllStringSubmatch(options, -1)
		if len(flags) == 0 {
			t.Errorf("the help page of %s seems to list no flag", name)
		}
		for _, flag := range flags {
			if !tested[flag[1]] {
				t.Errorf("no test or script gives %s, a flag of %s", flag[1], name)
			}
		}
	}
}

// flagsIn returns the flags that stand in some files, outside their comments.
func flagsIn(t *testing.T, patterns ...string) map[string]bool {
	flags := map[string]bool{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			code := commentLine.ReplaceAllString(readFile(t, path), "")
			for _, flag := range anyFlag.FindAllString(code, -1) {
				flags[flag] = true
			}
		}
	}
	return flags
}
