package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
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
    const charts = [...page.querySelectorAll("figure svg")].filter(svg => svg.clientWidth > 250 && svg.querySelector("text"));
    const fetched = frame.contentWindow.performance.getEntriesByType("resource");
    document.body.append(["width", width, "charts", charts.length, "overflow", root.scrollWidth - root.clientWidth,
      "scripts", page.scripts.length, "fetched", fetched.length, "tag", page.body.innerText.includes("<script>x")].join(" ") + ";");
  };
  document.body.append(frame);
}
</script>`

func TestReportInABrowser(t *testing.T) {
	skipIfShort(t)
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on the PATH")
	}
	f := newFolder(t)
	f.must("sweep --lambda 4,8,16 --features 2,8 --tag <script>x</script>")
	f.must("run all --features 4")
	f.must("report")
	if err := os.WriteFile(f.path("probe.html"), []byte(probe), 0o644); err != nil {
		t.Fatal(err)
	}
	args := strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update
		--disable-sync --allow-file-access-from-files --dump-dom`)
	if os.Geteuid() == 0 { // Chromium will not start as root otherwise
		args = append(args, "--no-sandbox")
	}
	page, err := exec.Command(chromium, append(args, "--user-data-dir="+f.path("profile"), "file://"+filepath.ToSlash(f.path("probe.html")))...).Output()
	found := regexp.MustCompile(`width \d+ charts[^;]*`).FindAllString(string(page), -1)
	for _, width := range []string{"1280", "375"} {
		if want := "width " + width + " charts 9 overflow 0 scripts 0 fetched 0 tag true"; !slices.Contains(found, want) {
			t.Errorf("found %q (%v), want %q", found, err, want)
		}
	}
}
