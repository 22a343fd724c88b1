package main

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"html"
	"io/fs"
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
for (const width of [1280, 390]) {
  const frame = document.createElement("iframe");
  frame.width = width;
  frame.src = "cofipipe-report.html";
  frame.onload = () => {
    const page = frame.contentDocument, root = page.documentElement;
    const drawn = svg => svg.clientWidth > 250 && svg.querySelector("text");
    const charts = [...page.querySelectorAll("figure svg")].filter(drawn);
    const fetched = frame.contentWindow.performance.getEntriesByType("resource");
    const inView = name => {
      const headings = [...page.querySelectorAll("th")].filter(th => th.textContent.startsWith(name));
      const fits = th => th.getBoundingClientRect().right <= th.closest(".scroll").getBoundingClientRect().right;
      return headings.length > 1 && headings.every(fits);
    };
    const found = [
      "width", width,
      "charts", charts.length,
      "overflow", root.scrollWidth - root.clientWidth,
      "scripts", page.scripts.length,
      "fetched", fetched.length,
      "tag", page.body.innerText.includes("<script>x"),
      "result", inView("RMSE") && (width < 1280 || inView("difference")),
    ];
    document.body.append(found.join(" ") + ";");
  };
  document.body.append(frame);
}
</script>`

// reportCharts are those of newReportFolder. Its feature counts, its runs and its items' bins of popularity are too few
// for charts of their own.
var reportCharts = []string{
	"data-histogram", "data-matrix", "fit-learning-curve",
	"sweep-grid", "sweep-lambda", "sweep-learning-curve", "sweep-lines",
}

func newReportFolder(t *testing.T) folder {
	f, _ := newDataFolder(t)
	f.must("run all --input all.csv --features 1 --lambda 50 --normalize none --init random --seed 7 --lambda-exponent 0")
	f.must("sweep --input all.csv --lambda 1,2,4 --features 2,8 --tag <script>x</script>-and-a-name-that-goes-on")
	f.must("report --figures figures")
	return f
}

func TestAReportHasItsChartsAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	f := newReportFolder(t)
	page := f.read("cofipipe-report.html")
	f.expectNear("charts", float64(strings.Count(page, "<figure><svg")), float64(len(reportCharts)), 0)
	f.expectNear("scripts", float64(strings.Count(page, "<script")), 0, 0)
	f.expectMatch(page, "&lt;script&gt;x")
	files, _ := fs.Glob(os.DirFS(f.path("figures")), "*.svg") // the pattern is good
	f.expectMatch(strings.Join(files, " "), `^%s\.svg$`, strings.Join(reportCharts, ".svg "))
	for _, name := range reportCharts {
		f.expectMatch(f.read("figures/"+name+".pdf"), "^%%PDF-")
		if err := xml.Unmarshal([]byte(f.read("figures/"+name+".svg")), new(struct{})); err != nil {
			t.Errorf("%s.svg: %v", name, err)
		}
	}
	f.expectMatch(f.read("figures/sweep-lambda.svg"), `(?s)>validation<.*>training<.*>lambda<`)
}

var (
	largeFigure  = regexp.MustCompile(`<dt>(.*?)</dt><dd>(.*?)</dd>`)
	firstCommand = regexp.MustCompile(`<pre>cofipipe (.*?)</pre>`)
)

// lead writes a report, and returns its figures in large type and the command under them.
func (f folder) lead(flags string) (figures, command string) {
	f.must("report --figures figures" + flags)
	page := f.read("cofipipe-report.html")
	for _, match := range largeFigure.FindAllStringSubmatch(page, -1) {
		figures += match[1] + ": " + match[2] + "; "
	}
	return html.UnescapeString(figures), html.UnescapeString(firstCommand.FindStringSubmatch(page)[1])
}

func TestAReportLeadsWithAHeldOutFigureThatItsCommandReproduces(t *testing.T) {
	t.Parallel()
	const fast = " --features 2 --lambda 1"
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"a run":   {lines: []string{"run all" + trainAndTest + fast}, want: "test RMSE"},
		"a refit": {lines: []string{"run all --input all.csv" + fast, "run evaluate --test-fraction 0"}, want: "test RMSE"},
		"a sweep": {lines: []string{"run split --input all.csv --split time", "sweep --features 2 --lambda 1,2"}, want: "test RMSE"},
		"given folds": {
			lines: []string{"run all" + trainAndTest + fast, "sweep --input all.csv --solver als,sgd" + fast + threeFolds},
			want:  `validation RMSE, over 3 given folds`,
		},
		"a sweep of lists": {lines: []string{"sweep --input all.csv --rank-features 2,4" + fast}, want: "test NDCG@10"},
		"no ratings":       {lines: []string{"run all --input all.csv --feedback implicit"}, want: "test NDCG@10"},
	} {
		t.Run(name, func(t *testing.T) {
			f, data := newDataFolder(t)
			f.writeFolds(data.all)
			for _, line := range c.lines {
				f.must(line)
			}
			figures, command := f.lead("")
			f.expectMatch(figures, `^%s: \d`, c.want)
			if strings.Contains(figures, "training RMSE") {
				t.Errorf("a training error is in large type: %s", figures)
			}
			f.must(command + " --db again.db")
			again, _ := f.lead(" --db again.db")
			f.expectMatch(again, "^%s$", regexp.QuoteMeta(figures))
		})
	}
}

func TestAReportOfSolversHasTheirMeansAndIntervals(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	f.writeFolds(data.all)
	const line = "sweep --input all.csv --solver als,sgd,gibbs --features 2 --iterations 2" + threeFolds
	cells := ask[sweepResult](f, line).Cells
	best := slices.MinFunc(cells, func(a, b cell) int { return cmp.Compare(a.RMSE, b.RMSE) })
	result := fmt.Sprintf("%.4f ± %.4f", best.RMSE, best.SD)
	f.expectMatch(f.must(line), `(?m)^  Validation +RMSE %s, over 3 given folds$`, result)

	figures, _ := f.lead("")
	f.expectMatch(figures, "^[^;]*: %s;", result)
	f.expectMatch(f.read("cofipipe-report.html"), `</th></tr>\s*<tr><td>%s \*</td><td>%s<`, result, best.Params["solver"])
	if f.has("figures/fit-learning-curve.svg") {
		t.Error("two iterations are drawn as a curve")
	}
	for _, c := range cells {
		f.expectMatch(f.read("figures/sweep-intervals.svg"), ">%s<", c.Params["solver"])
	}
}

func TestAReportShowsListsByTitleBesideTheMostPopular(t *testing.T) {
	t.Parallel()
	f, _ := newDataFolder(t)
	titles := "item,title\n"
	for item := 1; item <= testItems; item++ {
		titles += fmt.Sprintf("i%d,Film <%d>\n", item, item)
	}
	f.write("titles.csv", titles)
	f.must("run all --input all.csv --titles titles.csv --feedback implicit --test-fraction 0.1")
	scores := f.parseCSV(f.must("runs --csv"))[0]
	f.must("report")
	page := f.read("cofipipe-report.html")
	f.expectMatch(page, `<td>NDCG</td><td>%.4f</td><td>%.4f</td>`, scores.number("ndcg"), scores.number("popular_ndcg"))
	f.expectMatch(page, `(?s)(<ol><li>Film &lt;\d+&gt;</li>.*){3}`)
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
	for _, width := range []int{1280, 390} {
		const want = "width %d charts %d overflow 0 scripts 0 fetched 0 tag true result true"
		f.expectMatch(browser.stdout.String(), want, width, len(reportCharts))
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
