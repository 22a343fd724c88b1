package commands

import (
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/report"
	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/export"
)

func reportCommand() command {
	return command{
		name:  "report",
		usage: "write the comparison as one HTML page with charts",
		examples: []example{
			{purpose: "All runs, and the latest sweep", line: "cofipipe report"},
			{purpose: "Two runs, in a file of your choice", line: "cofipipe report 1 2 --out lambda.html"},
			{purpose: "The charts as files, for a paper", line: "cofipipe report --figures figures"},
		},
		arguments:    "[RUN...]",
		maxArguments: anyNumber,
		flags: append([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "the `FILE` to write", Value: "cofipipe-report.html", TakesFile: true},
			fileFlag("figures", "also write each chart to this `FOLDER`, as SVG and PDF"),
		}, contestFlags()...),
		action: writeReport,
	}
}

func writeReport(c *call) error {
	path, err := expandHome(c.String("out"))
	if err != nil {
		return err
	}
	target, err := reportTarget(path)
	if err != nil {
		return err
	}
	contest, err := readContest(c)
	if err != nil {
		return err
	}
	content, err := report.New(c.ctx, c.project, contest)
	if err != nil {
		return err
	}
	page, err := content.HTML()
	if err != nil {
		return err
	}
	figures, err := writeFigures(c, content)
	if err != nil {
		return err
	}
	if err := export.WriteFile(target, page); err != nil {
		return err
	}
	written := writtenReport{Report: path, Figures: figures}
	return c.print(written, func() {
		fmt.Fprintln(c.out, "Wrote", path)
		if figures != nil {
			fmt.Fprintln(c.out, "Wrote", view.Count(len(figures.Files), "file"), "of charts to", figures.Folder)
		}
	})
}

type writtenReport struct {
	Report  string        `json:"report"`
	Figures *export.Facts `json:"figures,omitempty"`
}

// writeFigures returns nil if none were asked for.
func writeFigures(c *call, content *report.Report) (*export.Facts, error) {
	if !c.IsSet("figures") {
		return nil, nil
	}
	folder, err := expandHome(c.String("figures"))
	if err != nil {
		return nil, err
	}
	if folder == "" {
		return nil, settings.Usagef("--figures needs a folder")
	}
	files, err := content.Figures()
	if err != nil {
		return nil, err
	}
	return export.WriteSmallSet(folder, "figures", files)
}

// reportTarget returns the file to write for a path: a new or empty one, or an earlier report. It follows links.
func reportTarget(path string) (string, error) {
	extension := filepath.Ext(path)
	if kind := mime.TypeByExtension(extension); kind != "" && !strings.Contains(kind, "html") {
		return "", settings.Usagef("a report is an HTML page, so --out cannot end in %s", extension)
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return path, nil
	}
	replaceable, err := report.IsReplaceable(path)
	if err != nil {
		return "", err
	}
	if !replaceable {
		return "", fmt.Errorf("%s exists and is not a report, so it stays: give another --out", path)
	}
	return filepath.EvalSymlinks(path)
}
