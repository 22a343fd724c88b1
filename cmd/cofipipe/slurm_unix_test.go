//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// mockSbatch runs a job at once, and each task of an array in turn. It lists the jobs in the file "jobs",
// and the task that LOST_TASK names never starts.
const mockSbatch = `#!/usr/bin/env bash
echo "$*" >>jobs
while [[ $1 == --* ]]; do
  case $1 in
  --parsable) shift; continue ;;
  --array) tasks=${2#1-} ;;
  --output) log=$2 ;;
  esac
  shift 2
done
if [ -z "$tasks" ]; then
  bash "$@" >"$log" 2>errors
fi
for ((task = 1; task <= ${tasks:-0}; task++)); do
  if [ $task != "$LOST_TASK" ]; then
    SLURM_ARRAY_TASK_ID=$task SLURM_ARRAY_TASK_COUNT=$tasks bash "$@" >"${log/\%a/$task}" 2>&1
  fi
done
echo "77;cluster"
`

const slurmGrid = " --lambda 2,4,8 --features 2 --folds 2 --json"

func newCluster(t *testing.T) folder {
	f, _ := newDataFolder(t)
	f.write("bin/sbatch", mockSbatch)
	if err := os.Chmod(f.path("bin/sbatch"), 0o755); err != nil {
		t.Fatal(err)
	}
	f.env = append(f.env, "PATH="+f.path("bin")+":"+os.Getenv("PATH"))
	return f
}

func (f folder) submit(line string) *process {
	script, err := filepath.Abs(filepath.Join(repository, "docs", "sweep.sbatch"))
	if err != nil {
		f.Fatal(err)
	}
	return f.command("bash", append([]string{script}, words(line)...)...)
}

func TestSlurmScriptUsesTheShardsWork(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	cases := []struct {
		name, flags, lostTask, store string
		fitsLeft                     int
	}{
		{name: "default store", flags: "--input all.csv", store: "cofipipe.db"},
		{name: "named store", flags: "--db 'my runs.db' --input=all.csv", store: "my runs.db"},
		{name: "data in a config", flags: "--config sweep.toml --db=runs.db", store: "runs.db"},
		{name: "lost shard", flags: "--input all.csv", lostTask: "2", store: "cofipipe.db", fitsLeft: 2},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newCluster(t)
			f.env = append(f.env, "LOST_TASK="+c.lostTask)
			f.write("sweep.toml", `input = "all.csv"`)
			f.write("shard-1.db", "left over from another day")
			p := f.submit("3 " + c.flags + slurmGrid)
			if err := p.Run(); err != nil {
				t.Fatalf("%v\n%s", err, &p.stderr)
			}
			log := strings.TrimSuffix(strings.TrimPrefix(p.stderr.String(), "The result will be in "), ".\n")
			f.expectMatch(f.read(log)+f.read("errors"), `"fitted": %d,`, c.fitsLeft)
			f.expectMatch(f.read("jobs"), "--dependency afterany:77 ")
			f.expectMatch(f.must("runs --db '"+c.store+"'"), `done +all\.csv`)
		})
	}
}

func TestSlurmScriptRefusesBeforeAnyJobStarts(t *testing.T) {
	t.Parallel()
	f := newCluster(t)
	f.write("sweep.toml", "features = 2")
	for line, advice := range map[string]string{
		"3 --lambda 2,4":                "give --input or --dataset",
		"3 --config sweep.toml":         "give --input or --dataset",
		"3 --input -":                   "cannot read standard input",
		"3 --input all.csv --shard 1/3": "leave out --shard",
		"3 --input all.csv --db":        "--db needs a file",
		"--input all.csv":               "number of shards",
	} {
		p := f.submit(line)
		if code := exitCode(p.Run()); code != 2 || f.has("jobs") {
			t.Errorf("%s: exit code %d, want 2 and no job", line, code)
		}
		f.expectMatch(p.stderr.String(), "%s", advice)
	}
}
