package main

import (
	"os"
	"os/exec"
	"path/filepath"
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

func TestReportInABrowser(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on the PATH")
	}
	f, _ := newDataFolder(t)
	f.must("sweep --input all.csv --lambda 4,8,16 --features 2,8 --tag <script>x</script>")
	f.must("run all --features 4")
	f.must("report")
	f.write("probe.html", probe)

	browser := f.command(chromium, browserFlags(f.path("profile"))...)
	browser.Args = append(browser.Args, "file://"+filepath.ToSlash(f.path("probe.html")))
	if err := browser.Run(); err != nil {
		t.Fatalf("%v\n%s", err, &browser.stderr)
	}
	for _, width := range []int{1280, 375} {
		f.expectMatch(browser.stdout.String(), "width %d charts 9 overflow 0 scripts 0 fetched 0 tag true", width)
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
