package report

import (
	"bytes"
	"compress/zlib"
	"io"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/plot"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func TestZeroLiesOneStepBeforeTheOtherLambdas(t *testing.T) {
	for _, lambdas := range [][]float64{{0, 1, 10, 100}, {0, 0.01, 0.1}, {0, 0.5}, {0, 1}} {
		position := byRatio(&plot.Axis{}, lambdas)
		want := 1.0
		if len(lambdas) > 2 {
			want = math.Log(10)
		}
		if step := position(lambdas[1]) - position(0); math.Abs(step-want) > 1e-9 {
			t.Errorf("among %v, zero lies %v before the next, want %v", lambdas, step, want)
		}
	}
}

func TestAWildErrorAtLambdaZeroFlattensNoCurve(t *testing.T) {
	for atZero, isCutOff := range map[float64]bool{1.0: false, 25: true} {
		verdict := &sweep.Verdict{By: "rmse", Axes: []string{"lambda"}}
		for lambda, rmse := range map[float64]float64{0: atZero, 1: 0.95, 10: 0.9, 100: 0.94} {
			params := stages.Settings{"lambda": lambda}
			verdict.Cells = append(verdict.Cells, &sweep.Cell{Params: params, Value: &rmse, TrainRMSE: new(0.8)})
		}
		axis := alongSetting(verdict, "lambda", "RMSE", "").plot.Y
		if axis.Min > 0.8 || axis.Max < 0.95 || (axis.Max < atZero) != isCutOff {
			t.Errorf("with %v at lambda 0, the axis runs from %v to %v", atZero, axis.Min, axis.Max)
		}
	}
}

func TestAPDFSpellsAccentsInItsFontsEncoding(t *testing.T) {
	file, err := figure{plot: newPlot("Amélie… 侍", "")}.pdfFile()
	if err != nil {
		t.Fatal(err)
	}
	hasTheLabel := func(stream []byte) bool {
		reader, err := zlib.NewReader(bytes.NewReader(stream))
		if err != nil {
			return false
		}
		content, _ := io.ReadAll(reader)
		return bytes.Contains(content, []byte("(Am\xe9lie\x85 ?)"))
	}
	if !slices.ContainsFunc(bytes.Split(file, []byte("stream\n")), hasTheLabel) {
		t.Error("no stream has the label in Windows-1252")
	}
}
