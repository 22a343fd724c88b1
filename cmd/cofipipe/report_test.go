package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// probe shows the report in frames as wide as a desktop and a phone, and writes down what it finds there.
const probe = `<body><script>
for (const width of [1280, 375]) {
  const frame = document.createElement("iframe");
  frame.width = width;
  frame.src = "cofipipe-report.html";
  frame.onload = () => {
    const page = frame.contentDocument, root = page.documentElement;
    const drawn = svg => svg.clientWidth > 250 && svg.querySelector("text");
    const charts = [...page.querySelectorAll("figure svg")].filter(drawn);
    const fetched = frame.contentWindow.performance.getEntriesByType("resource");
    const found = [
      "width", width,
      "charts", charts.length,
      "overflow", root.scrollWidth - root.clientWidth,
      "scripts", page.scripts.length,
      "fetched", fetched.length,
      "tag", page.body.innerText.includes("<script>x"),
    ];
    document.body.append(found.join(" ") + ";");
  };
  document.body.append(frame);
}
</script>`

// reportCharts counts the charts of newReportFolder: three of the sweep, two of the runs' grid,
// two of the best run and two of the data.
const reportCharts = 9

func newReportFolder(t *testing.T) folder {
	f, _ := newDataFolder(t)
	f.must("sweep --input all.csv --lambda 1,2,4 --features 2,8 --tag <script>x</script>")
	f.must("run all --features 1 --lambda 50")
	f.must("report")
	return f
}

func TestAReportHasItsChartsAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	f := newReportFolder(t)
	page := f.read("cofipipe-report.html")
	f.expectNear("charts", float64(strings.Count(page, "<figure><svg")), reportCharts, 0)
	f.expectNear("scripts", float64(strings.Count(page, "<script")), 0, 0)
	f.expectMatch(page, "&lt;script&gt;x")
}

func TestReportInABrowser(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on the PATH")
	}
	f := newReportFolder(t)
	f.write("probe.html", probe)

	browser := f.command(chromium, browserFlags(f.path("profile"))...)
	browser.Args = append(browser.Args, "file://"+filepath.ToSlash(f.path("probe.html")))
	if err := browser.Run(); err != nil {
		t.Fatalf("%v\n%s", err, &browser.stderr)
	}
	for _, width := range []int{1280, 375} {
		const want = "width %d charts %d overflow 0 scripts 0 fetched 0 tag true"
		f.expectMatch(browser.stdout.String(), want, width, reportCharts)
	}
}

// browserFlags make Chromium print a local page once it has loaded, and keep it off the network.
func browserFlags(profile string) []string {
	flags := []string{
		"--headless",
		"--dump-dom",
		"--allow-file-access-from-files",
		"--user-data-dir=" + profile,
		"--no-first-run",
		"--disable-gpu",
		"--disable-quic",
		"--disable-sync",
		"--disable-background-networking",
		"--disable-component-update",
	}
	if os.Geteuid() == 0 { // Chromium will not start as root otherwise
		flags = append(flags, "--no-sandbox")
	}
	return flags
}
