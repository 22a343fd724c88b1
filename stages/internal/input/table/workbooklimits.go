package table

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"
)

// Limits on a workbook, far above real use. A sheet of a million rows and ten columns unpacks to 400 MiB.
const (
	maxWorkbook      = 2 << 30  // bytes, unpacked
	freeWorkbook     = 64 << 20 // any workbook may unpack to this much
	maxWorkbookRatio = 100      // of unpacked to packed size, past that
	maxCells         = 1 << 27  // in a sheet, with the empty ones before a row's last
	maxToken         = 1 << 20  // bytes of a tag or a text; a cell holds at most 32,767 characters
	maxDepth         = 100      // of elements within elements
)

// checkWorkbook looks at a whole workbook before the library does,
// which takes broken XML for the end of a sheet, and makes room for whatever it finds.
func checkWorkbook(ctx context.Context, file *io.SectionReader) error {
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
	checks, ctx := errgroup.WithContext(ctx)
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for _, member := range archive.File {
		if strings.HasPrefix(member.Name, "xl/") && path.Ext(member.Name) == ".xml" {
			checks.Go(func() error { return checkXML(ctx, member) })
		}
	}
	return checks.Wait()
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

func checkXML(ctx context.Context, member *zip.File) error {
	content, err := member.Open()
	if err != nil {
		return damaged(xlsx, err)
	}
	defer content.Close()
	limit := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(limit)
	size := xmlSize{isSheet: path.Dir(member.Name) == "xl/worksheets"}
	for ctx.Err() == nil {
		limit.N = maxToken
		token, err := decoder.Token()
		switch {
		case limit.N == 0:
			return fmt.Errorf("has a cell longer than the limit of %d MiB", maxToken>>20)
		case err == io.EOF:
			return nil
		case err != nil:
			return damaged(xlsx, err)
		}
		if err := size.add(token); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// xmlSize follows how large one part of a workbook is so far.
type xmlSize struct {
	isSheet bool
	depth   int
	column  int // of the latest cell in the current row
	cells   int
}

func (s *xmlSize) add(token xml.Token) error {
	switch token := token.(type) {
	case xml.EndElement:
		s.depth--
	case xml.StartElement:
		s.depth++
		if s.depth > maxDepth {
			return damaged(xlsx, fmt.Errorf("its XML is nested deeper than %d", maxDepth))
		}
		if token.Name.Local == "row" {
			s.column = 0
		}
		if token.Name.Local == "c" && s.isSheet {
			return s.addCell(token.Attr)
		}
	}
	return nil
}

func (s *xmlSize) addCell(attributes []xml.Attr) error {
	column := s.column + 1
	for _, attribute := range attributes {
		if attribute.Name.Local == "r" { // its name, such as B7
			named, _, _ := excelize.CellNameToCoordinates(attribute.Value) // the library will report a bad one
			column = max(column, named)
		}
	}
	s.cells += column - s.column
	s.column = column
	if column > excelize.MaxColumns || s.cells > maxCells {
		return fmt.Errorf("has a sheet past the limit of %d columns or %d cells; %s", excelize.MaxColumns, maxCells,
			saveTable)
	}
	return nil
}
