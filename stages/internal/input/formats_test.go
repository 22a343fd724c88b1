package input

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/xuri/excelize/v2"
)

func gzipped(content string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	fmt.Fprint(w, content)
	w.Close()
	return file.String()
}

func parquetOf[Row any](rows []Row, options ...parquet.WriterOption) string {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		panic(err)
	}
	return file.String()
}

// workbook writes a sheet for each name, which holds the rows.
func workbook(rows [][]any, sheets ...string) string {
	book := excelize.NewFile()
	for _, sheet := range sheets {
		must(book.NewSheet(sheet))
		w := must(book.NewStreamWriter(sheet))
		for i, row := range rows {
			if err := w.SetRow(fmt.Sprint("A", i+1), row); err != nil {
				panic(err)
			}
		}
		if err := w.Flush(); err != nil {
			panic(err)
		}
	}
	return must(book.WriteToBuffer()).String()
}

// rezip changes the members of a zip archive.
func rezip(archive string, change func(name, content string) (string, string)) string {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, member := range must(zip.NewReader(strings.NewReader(archive), int64(len(archive)))).File {
		name, content := change(member.Name, string(must(io.ReadAll(must(member.Open())))))
		fmt.Fprint(must(w.Create(name)), content)
	}
	w.Close()
	return file.String()
}

func replaceInZip(archive, old, new string) string {
	return rezip(archive, func(name, content string) (string, string) {
		return name, strings.Replace(content, old, new, 1)
	})
}

type typedRow struct {
	When   time.Time `parquet:"date,timestamp(microsecond)"`
	Item   string    `parquet:"item,dict"`
	User   int64     `parquet:"user"`
	Rating *float32  `parquet:"rating,optional,dict"`
}

func TestEveryFormatGivesTheSameTable(t *testing.T) {
	const rows = 20000 // more than a batch
	csv := []string{"date,item,user,rating"}
	var objects []string
	var typed []typedRow
	cells := [][]any{{"date", "item", "user", "rating"}}
	for i := range rows {
		row := typedRow{
			When: time.Unix(1e9+int64(i)*7919, 0).UTC(),
			Item: fmt.Sprint("é", i*i%211),
			User: int64(i%97) * 100003,
		}
		rating := "null"
		cells = append(cells, []any{row.When, row.Item, row.User})
		if i%13 != 0 {
			row.Rating = new(float32(i%50) / 10)
			rating = fmt.Sprint(*row.Rating)
			cells[i+1] = append(cells[i+1], float64(i%50)/10)
		}
		typed = append(typed, row)
		csv = append(csv, fmt.Sprintf("%d,%s,%d,%s", row.When.Unix(), row.Item, row.User, rating))
		objects = append(objects, fmt.Sprintf(`{"user":%d,"item":%+q,"rating":%s,"date":%d}`, row.User, row.Item,
			rating, row.When.UnixMilli()))
	}
	const sheetRows = 500 // a workbook is slow to write
	paged := []parquet.WriterOption{parquet.PageBufferSize(2000), parquet.MaxRowsPerRowGroup(7001),
		parquet.Compression(&parquet.Snappy)}
	options := Options{Missing: "NA"}
	for name, c := range map[string]struct {
		content string
		rows    int
	}{
		"JSON lines":      {content: strings.Join(objects, "\n"), rows: rows},
		"JSON array":      {content: gzipped("[\n" + strings.Join(objects, ",\n") + "\n]"), rows: rows},
		"Parquet":         {content: parquetOf(typed, paged...), rows: rows},
		"gzipped Parquet": {content: gzipped(parquetOf(typed, parquet.DataPageVersion(1))), rows: rows},
		"xlsx":            {content: workbook(cells[:1+sheetRows], "Sheet1"), rows: sheetRows},
	} {
		want := must(Ratings(t.Context(), text(strings.Join(csv[:1+c.rows], "\n")), options))
		got, err := Ratings(t.Context(), text(c.content), options)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if !reflect.DeepEqual(got.Table, want.Table) || !reflect.DeepEqual(got.Times, want.Times) ||
			got.Skipped != want.Skipped {
			t.Errorf("%s: got %.200s, want %.200s", name, list(got), list(want))
		}
	}
}

var streamExamples = map[string]example{
	"JSON in UTF-16": {
		content: utf16(`[{"user":1,"item":10,"rating":4.5},{"user":2,"item":7,"rating":"3"}]`),
		want:    clean,
	},
	"other keys": {content: `{"u":1,"i":10,"r":4.5} {"x":{"r":[1]},"r":3,"i":7,"u":2,"y":[[]]}`, want: clean},
	"long ids":   {content: `{"user":9007199254740993,"item":"007"}`, want: "9007199254740993 007"},
	"blocks": {
		content: "10:\n1,4,1970-01-02\n7:\r\n2,3,1970-01-03\r\n1,5,1970-01-02",
		want:    "1 7 5@86400; 1 10 4@86400; 2 7 3@172800",
	},
	"probe": {content: "10:\n1\n7:\n2\n", want: cleanPairs},

	"fault in a block": {content: "10:\n1,4,1970-01-02\n7:\n2,x,1970-01-03\n", refusal: "line 4"},
	"key left out":     {content: `{"u":1,"i":10,"r":4.5} {"u":2,"i":7}`, refusal: "object 2: the rating is missing"},
	"cut JSON":         {content: `[{"u":1,"i":10,"r":4.5},{"u":2`, refusal: "object 2: not valid JSON"},
	"JSON by columns":  {content: `{"user":{"0":1},"item":{"0":2}}`, refusal: `orient="records"`},
	"JSON arrays":      {content: `[[1,2,3]]`, refusal: "not an object for each row"},
	"pickle":           {content: "\x80\x04\x95", refusal: "a Python pickle"},
	"xls":              {content: "\xd0\xcf\x11\xe0\xa1", refusal: "an .xls workbook"},
	"web page":         {content: "\n<!DOCTYPE html>\n<p>1,2,3", refusal: "a web page"},
}

func TestStreams(t *testing.T) {
	checkRatings(t, streamExamples)
	checkRatings(t, map[string]example{
		"endless string": {content: `{"u":"` + strings.Repeat("x", 9<<20), refusal: "object 1: longer than the limit"},
	})
}

func TestParquet(t *testing.T) {
	type user struct {
		ID uint64 `parquet:"id"`
	}
	type exotic struct {
		Tags   []string `parquet:"tags,list"`
		User   user     `parquet:"user"`
		Item   [16]byte `parquet:"item,uuid"`
		Rating int32    `parquet:"rating,decimal(1:3)"`
		Date   int32    `parquet:"date,date"`
	}
	type bought struct {
		User   *float64 `parquet:"user,optional"`
		Item   uint32   `parquet:"item"`
		Bought bool     `parquet:"bought"`
	}
	type pivot struct {
		Seven *float64 `parquet:"7,optional"`
		Ten   *float64 `parquet:"10,optional"`
		User  int32    `parquet:"user_id"`
	}
	type spark struct {
		User   string           `parquet:"user"`
		Item   string           `parquet:"item"`
		Rating [2]byte          `parquet:"rating,decimal(2:4)"`
		Time   deprecated.Int96 `parquet:"time"`
	}
	const julianSecondOfJanuary1970 = 2440589
	whole := parquetOf([]typedRow{{Item: "x", Rating: new(float32(1))}, {Item: "y"}})
	checkRatings(t, map[string]example{
		"other types": {
			content: parquetOf([]exotic{{Tags: []string{"a", "b"}, User: user{ID: 1 << 63}, Item: [16]byte{15: 1},
				Rating: -45, Date: 1}}),
			options: asRatings,
			want:    "9223372036854775808 00000000-0000-0000-0000-000000000001 -4.5@86400",
		},
		"as Spark writes": {
			content: parquetOf([]spark{
				{User: "a", Item: "x", Rating: [2]byte{0xff, 0x06},
					Time: deprecated.Int96{2e9, 0, julianSecondOfJanuary1970}},
			}),
			options: asRatings,
			want:    "a x -2.5@86402",
		},
		"nulls": {
			content: parquetOf([]bought{{Item: 1, Bought: true}, {User: new(2.0), Item: 3},
				{User: new(5.0), Item: 1 << 31, Bought: true}}),
			want: "5 2147483648",
		},
		"pivot": {
			content: parquetOf([]pivot{{Ten: new(4.5), User: 1}, {Seven: new(3.0), User: 2}}),
			options: byUsers,
			want:    clean,
		},
		"no rows":     {content: parquetOf([]bought{}), refusal: "holds no ratings"},
		"null rating": {content: whole, refusal: "row 2: the rating is missing"},
		"long id": {
			content: parquetOf([]typedRow{{Item: strings.Repeat("x", 5000), Rating: new(float32(1))}}),
			refusal: "limit of 1024",
		},
		"cut": {content: whole[:len(whole)-9], refusal: "damaged Parquet file"},
	})
}

func TestASmallParquetFileCannotDeclareMuch(t *testing.T) {
	declaring := func(rows int64) string {
		file := parquetOf([]typedRow{{Item: "x"}})
		metadata := must(parquet.OpenFile(strings.NewReader(file), int64(len(file)))).Metadata()
		metadata.NumRows = rows
		footer := must(thrift.Marshal(new(thrift.CompactProtocol), metadata))
		return file + string(binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))) + "PAR1"
	}
	checkRatings(t, map[string]example{
		"too many rows":  {content: declaring(1e9), refusal: "declares 1000000000 rows"},
		"rows not there": {content: declaring(2), refusal: "counts of rows disagree"},
	})
}

func TestASmallFileCannotFillMemory(t *testing.T) {
	const side = 2100 // a square of that many cells is past the limit
	const refusal = "more ratings than the limit of 4194304 for a file of its size"
	ones := gzipped(strings.Repeat("1,1\n", side*side/10))
	var wide []byte
	for column := range side {
		wide = fmt.Appendf(wide, "%d,", column%5+1)
	}
	checkRatings(t, map[string]example{
		"list":   {content: strings.Repeat(ones, 10), refusal: refusal},
		"matrix": {content: gzipped(strings.Repeat(string(wide)+"\n", side)), options: byUsers, refusal: refusal},
	})
}

func TestWorkbooks(t *testing.T) {
	rows := [][]any{{"Exported today"}, {}, {"user", "item", "rating"}, {1, 10, 4.5}, {2, " 7 ", 3}}
	one := workbook(rows, "Sheet1")
	dated := workbook([][]any{{"a", "x", time.Unix(86400, 0).UTC()}}, "Sheet1")
	withNotes := must(excelize.OpenReader(strings.NewReader(workbook(rows, "Second"))))
	if err := withNotes.SetCellStr("Sheet1", "A1", "Read me"); err != nil {
		t.Fatal(err)
	}
	withTexts := excelize.NewFile()
	noDate := must(withTexts.NewStyle(&excelize.Style{CustomNumFmt: new(`0" days"`)}))
	err := errors.Join(
		withTexts.SetSheetRow("Sheet1", "A1", &[]any{"", "x&y", 4.5}),
		withTexts.SetSheetRow("Sheet1", "A4", &[]any{"ab", "z", 3}),
		withTexts.SetCellRichText("Sheet1", "A1", []excelize.RichTextRun{{Text: "a"}, {Text: "b"}}),
		withTexts.SetCellFormula("Sheet1", "D4", "1+2"),
		withTexts.SetCellStyle("Sheet1", "C1", "C4", noDate))
	if err != nil {
		t.Fatal(err)
	}
	asOther := func(name string) string {
		return rezip(one, func(string, string) (string, string) { return name, "" })
	}
	checkRatings(t, map[string]example{
		"only sheet in use": {content: workbook(rows, "Second"), want: clean},
		"notes beside":      {content: must(withNotes.WriteToBuffer()).String(), want: clean},
		"usual sheet":       {content: workbook(rows, "Notes", "Ratings"), want: clean},
		"named sheet":       {content: workbook(rows, "A", "B"), options: Options{Variable: "b"}, want: clean},
		"matrix": {
			content: workbook([][]any{{nil, 10, 7}, {1, 4.5}, {2, nil, 3}}, "Sheet1"),
			options: byUsers,
			want:    clean,
		},
		"dates": {content: dated, want: "a x@86400"},
		"dates from 1904": {
			content: replaceInZip(dated, "<workbookPr ", `<workbookPr date1904="1" `),
			want:    "a x@126403200",
		},

		"shared texts": {content: must(withTexts.WriteToBuffer()).String(), want: "ab z 3; ab x&y 4.5"},

		"far columns": {
			content: workbook([][]any{{0: 1, 27: 10, 53: 4.5}, {0: 2, 27: 7, 53: 3}}, "Sheet1"),
			options: Options{Columns: "1,28,54"},
			want:    clean,
		},
		"pronunciation": {content: replaceInZip(one, " 7 </t>", "7</t><rPh><t>x</t></rPh>"), want: clean},
		"a sheet twice": {content: replaceInZip(one, "</sheets>", `<sheet name="B" r:id="rId1"/></sheets>`), want: clean},
		"far row":       {content: replaceInZip(one, `<row r="5"`, `<row r="2000000"`), refusal: "1048576 rows"},
		"two sheets":    {content: workbook(rows, "A", "B"), refusal: "has the sheets A, B"},
		"bad rating":    {content: workbook(append(rows, []any{3, 3, "x"}), "Sheet1"), refusal: "row 6"},
		"broken XML":    {content: replaceInZip(one, `<row r="5"`, `&<row r="5"`), refusal: "damaged xlsx"},
		"deep XML": {
			content: replaceInZip(one, `<row r="5"`, strings.Repeat("<a>", 200)+`<row r="5"`),
			refusal: "nested deeper",
		},
		"long cell": {
			content: replaceInZip(one, "4.5", strings.Repeat("1", 2<<20)),
			refusal: "longer than the limit of 1 MiB",
		},
		"wide row": {
			content: replaceInZip(one, "</row>", strings.Repeat("<c/>", 17000)+"</row>"),
			refusal: "16384 columns",
		},
		"cut XML": {content: replaceInZip(one, "</sheetData>", ""), refusal: "ends too early"},
		"ods":     {content: asOther("mimetype"), refusal: "an OpenDocument file"},
		"npz":     {content: asOther("data.npy"), refusal: ".npz"},
	})
}
