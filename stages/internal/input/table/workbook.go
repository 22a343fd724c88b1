package table

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// An xlsx workbook (ECMA-376) is a zip of XML parts, which we stream through archive/zip and encoding/xml.
// The spreadsheet libraries take broken XML for the end of a sheet, and can be made to fill memory by a small file.
// Excelize also builds tables when the program starts, which adds a third to every short command.

const xlsx = "xlsx"

// Limits on a workbook, far above real use. A sheet of a million rows and ten columns unpacks to 400 MiB.
const (
	maxWorkbook      = 2 << 30  // bytes, unpacked
	freeWorkbook     = 64 << 20 // any workbook may unpack to this much
	maxWorkbookRatio = 100      // of unpacked to packed size, past that
)

// A workbook holds what the cells of every sheet refer to.
type workbook struct {
	ctx     context.Context
	archive *zip.Reader

	sheets   []sheetPart
	texts    []byte    // shared among the cells, one after another
	starts   []uint32  // of each text, and of the next one
	isDate   []bool    // for each style of cell
	firstDay time.Time // a date is stored as the days since then
}

type sheetPart struct {
	name, path string
	hidden     bool
}

// readWorkbook reads a document that is a zip archive, and refuses any but an xlsx workbook.
func readWorkbook(ctx context.Context, file *io.SectionReader, sheet Sheet, use func(Table) error) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return damaged("zip", err)
	}
	if err := refuseOtherDocuments(archive); err != nil {
		return err
	}
	limit := min(max(freeWorkbook, maxWorkbookRatio*file.Size()), maxWorkbook)
	left := uint64(limit)
	for _, member := range archive.File {
		if member.UncompressedSize64 > left {
			return fmt.Errorf("%w; %s", source.TooLarge(limit), saveTable)
		}
		left -= member.UncompressedSize64
	}
	book := &workbook{ctx: ctx, archive: archive}
	if err := book.readParts(); err != nil {
		return err
	}
	part, err := book.choose(sheet)
	if err != nil {
		return err
	}
	t, err := book.openSheet(part)
	if err != nil {
		return err
	}
	return use(t)
}

func refuseOtherDocuments(archive *zip.Reader) error {
	has := func(suffix string) bool {
		return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, suffix) })
	}
	switch {
	case has("workbook.xml"):
		return nil
	case has("workbook.bin"):
		return cannotRead("an .xlsb workbook", saveSheet)
	case has("mimetype"):
		return cannotRead("an OpenDocument file", saveSheet)
	case has(".npy"):
		return cannotRead("a NumPy or SciPy .npz file", saveArray)
	case has("[Content_Types].xml"):
		return cannotRead("an Office document that is no workbook", saveTable)
	}
	return cannotRead("a zip archive inside another archive", unpack)
}

// readParts finds the sheets, and reads the styles and the shared texts.
func (b *workbook) readParts() error {
	var styles, texts string
	sheetPaths := map[string]string{}
	err := b.eachElement("xl/_rels/workbook.xml.rels", func(relation xml.StartElement) {
		target, isAbsolute := strings.CutPrefix(attribute(relation, "Target"), "/")
		if !isAbsolute {
			target = path.Join("xl", target)
		}
		switch path.Base(attribute(relation, "Type")) {
		case "worksheet":
			sheetPaths[attribute(relation, "Id")] = target
		case "styles":
			styles = target
		case "sharedStrings":
			texts = target
		}
	})
	if err == nil && styles != "" {
		err = b.readStyles(styles)
	}
	if err == nil && texts != "" {
		err = b.readTexts(texts)
	}
	if err != nil {
		return err
	}
	return b.listSheets(sheetPaths)
}

func (b *workbook) listSheets(paths map[string]string) error {
	b.firstDay = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	listed := map[string]bool{}
	err := b.eachElement("xl/workbook.xml", func(element xml.StartElement) {
		from1904 := attribute(element, "date1904")
		if from1904 == "1" || from1904 == "true" {
			b.firstDay = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
		}
		part := paths[attribute(element, "id")] // a chart has none
		if element.Name.Local != "sheet" || part == "" || listed[part] {
			return
		}
		listed[part] = true
		state := attribute(element, "state")
		hidden := state == "hidden" || state == "veryHidden"
		b.sheets = append(b.sheets, sheetPart{name: attribute(element, "name"), path: part, hidden: hidden})
	})
	if err == nil && len(b.sheets) == 0 {
		return damaged(xlsx, errors.New("it has no sheet"))
	}
	return err
}

// builtInDates are the number formats that show a date and need no definition (ECMA-376, part 1, 18.8.30).
const builtInDates = "14 15 16 17 22 27 28 29 30 31 36 50 51 54 57 58"

// literals are the parts of a number format that are not placeholders: "text", [Red] and \x.
var literals = regexp.MustCompile(`"[^"]*"|\[[^]]*\]|[\\_*].`)

// readStyles finds the styles that show a number as a date. Nothing else tells the two apart.
func (b *workbook) readStyles(part string) error {
	showsDate := map[string]bool{}
	for format := range strings.FieldsSeq(builtInDates) {
		showsDate[format] = true
	}
	ofCells := false // the named styles come before those of cells
	return b.eachElement(part, func(element xml.StartElement) {
		format := attribute(element, "numFmtId")
		switch element.Name.Local {
		case "numFmt":
			placeholders := literals.ReplaceAllString(attribute(element, "formatCode"), "")
			showsDate[format] = strings.ContainsAny(placeholders, "dDyY")
		case "cellXfs":
			ofCells = true
		case "xf":
			if ofCells {
				b.isDate = append(b.isDate, showsDate[format])
			}
		}
	})
}

func (b *workbook) readTexts(part string) error {
	x, err := b.openPart(part)
	if err != nil {
		return err
	}
	for {
		b.starts = append(b.starts, uint32(len(b.texts)))
		_, err := x.find("si", 0)
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		text, err := x.value()
		if err != nil {
			return err
		}
		b.texts = append(b.texts, text...)
	}
}

// choose returns the sheet that was given, or the only one with a table, or the one with a usual name.
func (b *workbook) choose(wanted Sheet) (sheetPart, error) {
	named := func(sheets []sheetPart, name string) int {
		return slices.IndexFunc(sheets, func(sheet sheetPart) bool { return strings.EqualFold(sheet.name, name) })
	}
	if wanted.Given != "" {
		at := named(b.sheets, wanted.Given)
		if at < 0 {
			return sheetPart{}, fmt.Errorf("has no sheet %q, but %s", wanted.Given, sheetNames(b.sheets))
		}
		return b.sheets[at], nil
	}
	tables, err := b.sheetsWithTables()
	switch {
	case err != nil:
		return sheetPart{}, err
	case len(tables) == 0:
		return b.sheets[0], nil
	case len(tables) == 1:
		return tables[0], nil
	}
	for _, usual := range wanted.Usual {
		at := named(tables, usual)
		if at >= 0 {
			return tables[at], nil
		}
	}
	return sheetPart{}, fmt.Errorf("has the sheets %s; name the one to read %q or, for ratings, "+
		"choose it with --variable NAME", sheetNames(tables), wanted.Usual[0])
}

func sheetNames(sheets []sheetPart) string {
	names := make([]string, len(sheets))
	for i, sheet := range sheets {
		names[i] = sheet.name
	}
	return source.SomeOf(names)
}

// sheetsWithTables returns the visible sheets that hold more than notes: at least two rows with two cells.
func (b *workbook) sheetsWithTables() ([]sheetPart, error) {
	if len(b.sheets) == 1 {
		return b.sheets, nil
	}
	var tables []sheetPart
	for _, sheet := range b.sheets {
		if sheet.hidden {
			continue
		}
		t, err := b.openSheet(sheet)
		if err != nil {
			return nil, err
		}
		if t.Head(func(fields []string) bool { return Filled(fields) > 1 }).Fitting > 1 {
			tables = append(tables, sheet)
		}
	}
	return tables, nil
}
