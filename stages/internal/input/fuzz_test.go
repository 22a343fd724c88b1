package input

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/cofipipe/cofipipe/stages/internal/source"
)

var fuzzedOptions = []Options{
	{}, byItems, byUsers, asImplicit, asRatings,
	{Rows: "users", Missing: "NA", Ignore: "2"}, {Columns: "3,2,1"}, {Columns: "wer,was,note"},
	{Columns: "item,-,user,rating"}, {Missing: "0"}, {DateOrder: "dmy", Ignore: "1"},
}

// checkAnyFile checks that a file is either refused as bad input or read into a canonical table.
func checkAnyFile(t *testing.T, content string, choice uint8) {
	d, err := Ratings(t.Context(), text(content), fuzzedOptions[int(choice)%len(fuzzedOptions)])
	if err == nil {
		checkCanonical(t, d)
	} else if !errors.Is(err, source.ErrBad) {
		t.Fatal(err)
	}
}

func FuzzRatings(f *testing.F) {
	for _, examples := range []map[string]example{
		textExamples, roleExamples, implicitExamples, timeExamples, gridExamples, streamExamples,
	} {
		for _, e := range examples {
			f.Add(e.content, uint8(max(slices.Index(fuzzedOptions, e.options), 0)))
		}
	}
	f.Fuzz(checkAnyFile)
}

func FuzzParquet(f *testing.F) {
	f.Add(parquetOf([]typedRow{{Item: "x", Rating: new(float32(1))}, {Item: "y", User: 2, Rating: new(float32(2))}}),
		uint8(0))
	f.Fuzz(checkAnyFile)
}

// FuzzWorkbook changes the XML of one part, since a zip's checksums would refuse any other change.
func FuzzWorkbook(f *testing.F) {
	book := workbook([][]any{{"a", "x", time.Unix(86400, 0).UTC()}}, "Sheet1")
	seeds := map[string]string{
		"xl/worksheets/sheet1.xml": `<w><row r="2"><c r="A2"><v>1</v></c><c t="inlineStr"><is><t>x</t><rPh/></is></c>` +
			`<c s="1"><v>4e4</v></c></row><row><c t="b"><v>1</v></c><c t="s"><v>0</v></c></row></w>`,
		"xl/workbook.xml":            `<w><workbookPr date1904="1"/><sheet name="a" r:id="rId1" state="hidden"/></w>`,
		"xl/styles.xml":              `<s><numFmt numFmtId="9" formatCode="d"/><cellXfs><xf/><xf numFmtId="9"/></cellXfs></s>`,
		"xl/sharedStrings.xml":       `<sst><si><r><t>a</t></r><rPh><t>b</t></rPh></si><si/></sst>`,
		"xl/_rels/workbook.xml.rels": `<r><Relationship Id="rId1" Type="a/worksheet" Target="worksheets/sheet1.xml"/></r>`,
	}
	names := slices.Sorted(maps.Keys(seeds))
	for part, name := range names {
		f.Add(seeds[name], uint8(part), uint8(0))
	}
	f.Fuzz(func(t *testing.T, changed string, part, choice uint8) {
		checkAnyFile(t, rezip(book, func(name, content string) (string, string) {
			if name == names[int(part)%len(names)] {
				return name, changed
			}
			return name, content
		}), choice)
	})
}

func FuzzOtherTables(f *testing.F) {
	for _, e := range slices.Concat(titleExamples, personExamples, featureExamples) {
		f.Add(e.content)
	}
	f.Add("# name: X\n# type: matrix\n# rows: 1\n# columns: 2\n 1 2\n")
	f.Fuzz(func(t *testing.T, content string) {
		file := text(content)
		titles, titlesErr := Titles(t.Context(), file)
		if titlesErr == nil && len(titles.Items) != len(titles.Names) {
			t.Fatalf("the titles are %v", titles)
		}
		_, mineErr := MyRatings(t.Context(), file)
		_, itemsErr := Items(t.Context(), file)
		_, pairsErr := Pairs(t.Context(), file, Options{})
		_, factorsErr := Factors(t.Context(), file)
		_, predictionsErr := Predictions(t.Context(), file)
		for _, err := range []error{titlesErr, mineErr, itemsErr, pairsErr, factorsErr, predictionsErr} {
			if err != nil && !errors.Is(err, source.ErrBad) {
				t.Fatal(err)
			}
		}
	})
}
