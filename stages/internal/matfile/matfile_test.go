package matfile

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// describe spells every variable of a file, with the values that are not zero.
func describe(file []byte) (string, error) {
	var out strings.Builder
	err := Walk(bytes.NewReader(file), func(v *Variable) error {
		fmt.Fprint(&out, v, ";")
		if v.Class == "char" || v.Name == "names" {
			lines, err := v.Lines()
			fmt.Fprintf(&out, "%q", lines)
			return err
		}
		if !v.Numeric {
			return nil
		}
		return v.Values(func(row, column int, value float64) error {
			if row < 0 || row >= v.Rows || column < 0 || column >= v.Columns {
				panic("a value outside its matrix")
			}
			if value != 0 && out.Len() < 1000 {
				fmt.Fprintf(&out, "%d,%d=%g ", row, column, value)
			}
			return nil
		})
	})
	return out.String(), err
}

func written(t testing.TB) []byte {
	var file bytes.Buffer
	err := Write(&file, Numbers("X", 2, 2, []float32{0, 2, 3, 0}), Scalar("mu", 0.1),
		Text("ids", []string{"007", "e"}), Text("names", []string{"Amélie", "😀", "x"}))
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

const (
	octaveFile = "# Created by Octave\n" +
		"# name: c\n# type: cell\n# rows: 1\n# columns: 1\n# name: Y\n# type: scalar\n1\n\n" +
		"# name: S\n# type: sparse matrix\n# nnz: 1\n# rows: 3\n# columns: 2\n3 1 4.5\n" +
		"# name: n\n# type: uint8 matrix\n# ndims: 2\n 2 2\n0\n7\n0\n0\n"
	octaveTexts = "# name: names\n# type: cell\n# rows: 2\n# columns: 1\n" +
		"# name: <cell-element>\n# type: sq_string\n# elements: 1\n# length: 3\n# é\n\n\n" +
		"# name: <cell-element>\n# type: string\n# elements: 1\n# length: 1\nb\n\n\n" +
		"# name: ids\n# type: string\n# elements: 2\n# length: 2\na \n# length: 2\nbc\n"
	v4File = "\x32\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00Y\x00\x00\x05"
)

func TestFormats(t *testing.T) {
	for file, want := range map[string]string{
		string(written(t)): `X (2×2 double);1,0=3 0,1=2 mu (1×1 double);0,0=0.1 ` +
			`ids (2×3 char);["007" "e"]names (3×1 cell);["Amélie" "😀" "x"]`,
		octaveFile:  "c (1×1 cell);S (3×2 sparse double);2,0=4.5 n (2×2 uint8);1,0=7 ",
		octaveTexts: `names (2×1 cell);["# é" "b"]ids (1×1 char);["a" "bc"]`,
		v4File:      "Y (1×2 double);0,1=5 ",
	} {
		if got, err := describe([]byte(file)); got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
		if _, err := describe([]byte(file[:len(file)-2])); err == nil {
			t.Errorf("no error for the cut file of %s", want)
		}
	}
}

// SciPy and Octave each have a way of their own, which the format's description does not give.
func TestDialects(t *testing.T) {
	for variable, want := range map[string]string{
		// savemat of ["é😀", "ab"] counts characters, and stores UTF-8.
		"0e00000038000000060000000800000004000000000000000500000008000000020000000200000001000300696473" +
			"001000000008000000c3a961f09f988062": `ids (2×2 char);["é😀" "ab"]`,
		// Octave's sparse(logical([0 1; 1 0])) has the class uint8.
		"0e00000068000000060000000800000009020000020000000500000008000000020000000200000001000100520000" +
			"0005000000080000000100000000000000050000000c0000000000000001000000020000000000000009000000" +
			"10000000000000000000f03f000000000000f03f": "R (2×2 sparse logical);1,0=1 0,1=1 ",
	} {
		file, err := hex.AppendDecode(written(t)[:HeadSize], []byte(variable))
		if err != nil {
			t.Fatal(err)
		}
		got, err := describe(file)
		if got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func sciPyFolder() string { return filepath.Join(os.Getenv("COFIPIPE_TEST_DATA"), "mat-scipy") }

func TestAgainstSciPy(t *testing.T) {
	if os.Getenv("COFIPIPE_TEST_DATA") == "" {
		t.Skip("COFIPIPE_TEST_DATA is not set")
	}
	type variable struct {
		Name    string
		Shape   []int
		Nonzero *int
		Sum     float64
	}
	var expected map[string]struct {
		Format    string
		Variables []variable
	}
	listing, err := os.ReadFile(filepath.Join(sciPyFolder(), "expected.json"))
	if err != nil || json.Unmarshal(listing, &expected) != nil || len(expected) == 0 {
		t.Fatal("cannot read expected.json: ", err)
	}
	for name, file := range expected {
		content, _ := os.ReadFile(filepath.Join(sciPyFolder(), name))
		seen := 0
		err := Walk(bytes.NewReader(content), func(v *Variable) error {
			seen++
			want := file.Variables[slices.IndexFunc(file.Variables, func(w variable) bool { return w.Name == v.Name })]
			if want.Nonzero == nil {
				return nil
			}
			nonzero, sum := 0, 0.0
			err := v.Values(func(_, _ int, value float64) error {
				sum += value
				if value != 0 {
					nonzero++
				}
				return nil
			})
			sameValues := nonzero == *want.Nonzero && math.Abs(sum-want.Sum) <= 1e-9
			sameShape := v.Numeric == slices.Equal(want.Shape, []int{v.Rows, v.Columns})
			if !sameValues || !sameShape {
				t.Errorf("%s: %s has %d values with the sum %g, want %+v", name, v, nonzero, sum, want)
			}
			return err
		})
		right := err == nil && seen == len(file.Variables)
		if file.Format == "v7.3" {
			right = err != nil && strings.Contains(err.Error(), "-v7")
		}
		if !right {
			t.Errorf("%s: %d variables, %v", name, seen, err)
		}
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(written(f))
	f.Add([]byte(octaveFile))
	f.Add([]byte(octaveTexts))
	f.Add([]byte(v4File))
	paths, _ := filepath.Glob(filepath.Join(sciPyFolder(), "testsparse*.mat"))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := describe(file); err == nil && Format(file) == "" {
			t.Error("a file of no known format was read")
		}
	})
}
