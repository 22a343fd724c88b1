package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestAFitThatCannotHaveItsMemoryIsRefusedWithASettingThatFits(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	f := newFolder(t)
	var wide strings.Builder
	for row := range 40_000 {
		fmt.Fprintf(&wide, "u%d,i%d,%d\n", row, row/2, 1+row%5)
	}
	f.write("wide.csv", "user,item,rating\n"+wide.String())
	limited := func(line string) (code int, stderr string) {
		p := f.command("sh", "-c", "ulimit -v 2500000; exec cofipipe "+line+" --input wide.csv --threads 2")
		return exitCode(p.Run()), p.stderr.String()
	}
	const fit = "run optimize --solver lbfgs --init random --lambda 1 --iterations 2 "
	advice := regexp.MustCompile(`needs about [\d.]+ [MG]B of memory.*(--(rank-)?features \d+) would fit`)
	for _, line := range []string{"run all --rank-features 2000", "sweep --features 2,1000", fit + "--features 1000"} {
		code, stderr := limited(line)
		found := advice.FindStringSubmatch(stderr)
		if code != 2 || found == nil || strings.Contains(stderr, "\ninit ") {
			t.Fatalf("%s ends with %d and %s", line, code, stderr)
		}
		if strings.HasPrefix(line, fit) {
			code, stderr = limited(fit + found[1])
			if code != 0 {
				t.Errorf("with %s, it ends with %d and %s", found[1], code, stderr)
			}
		}
	}
}
