package export

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/cofipipe/cofipipe/stages/ratings"
)

func TestParquetHasTheColumnsOfCSVInTheirOrder(t *testing.T) {
	items := table{
		side:    "item",
		ids:     []string{"007", "=x"},
		titles:  &ratings.Titles{Items: []string{"=x"}, Names: []string{"Amélie"}},
		columns: []column{{name: "offset", values: []float32{0.5, -1}}},
		rank:    2,
		factors: []float32{1, 2, 3, 4},
	}
	var written bytes.Buffer
	err := items.parquet(&written)
	file := written.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	reader := parquet.NewReader(bytes.NewReader(file))
	rows := make([]parquet.Row, 3)
	n, _ := reader.ReadRows(rows) // it ends with io.EOF
	const want = "[[item] [title] [offset] [f1] [f2]] [[007  0.5 1 2] [=x Amélie -1 3 4]]"
	if got := fmt.Sprint(reader.Schema().Columns(), rows[:n]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
