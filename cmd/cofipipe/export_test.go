package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"
)

func TestEveryExportGivesBackTheMetrics(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{
		"--solver als",
		"--solver lbfgs --lambda 1 --normalize item-mean",
		"--solver sgd --lambda 1 --normalize none",
		"--solver gibbs --iterations 20",
		"--solver gibbs --iterations 20 --use-time",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			f, data := newDataFolder(t)
			r := f.run("run all --features 3 --format csv " + flags + trainAndTest)
			f.expectNear("cold rows", float64(r.Metrics.Cold), 3, 0)
			if r.Metrics.RMSE >= r.Metrics.BaselineRMSE {
				t.Errorf("the factors have learned nothing: %+v", r.Metrics)
			}
			models := map[string]*reference{
				"csv": f.exported(r),
				"npy": f.exportedNPY(f.run("run export --format npy --out npy")),
				"mat": f.exportedMAT(f.run("run export --format mat --out mat"), r),
			}
			for format, model := range models {
				errors := model.errors(data.test)
				f.expectNear("the RMSE of "+format, rootMeanSquare(errors), r.Metrics.RMSE, rounding)
				f.expectNear("the MAE of "+format, meanAbsolute(errors), r.Metrics.MAE, rounding)
			}
		})
	}
}

func TestTheManifestHasTheConstantsOfTheTrainingRows(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	got := f.exported(f.run("run all --features 1 --lambda 2 --normalize item-mean" + trainAndTest))
	want := meanModel(data.train)
	f.expectNear("mean", got.Mean, want.Mean, rounding)
	f.expectNear("min", got.Min, want.Min, 0)
	f.expectNear("max", got.Max, want.Max, 0)
	f.expectNear("users", float64(len(got.users)), testUsers, 0)
	f.expectNear("items", float64(len(got.items)), testItems, 0)
}

func (f folder) readExport(r run, name string) string {
	f.Helper()
	return readFile(f.T, filepath.Join(r.Export.Folder, name))
}

// exportedConstants reads what the export of every format has: the manifest, and any visits.
func (f folder) exportedConstants(r run) *reference {
	f.Helper()
	model := &reference{}
	if err := json.Unmarshal([]byte(f.readExport(r, "manifest.json")), model); err != nil {
		f.Fatal(err)
	}
	if !slices.Contains(r.Export.Files, "visits.csv") {
		return model
	}
	for _, fields := range f.parseCSV(f.readExport(r, "visits.csv")) {
		model.visits = append(model.visits, visit{
			user:    fields["user"],
			start:   fields.number("start"),
			seconds: fields.number("seconds"),
			shift:   fields.number("shift"),
		})
	}
	return model
}

// exported reads a run's export in CSV.
func (f folder) exported(r run) *reference {
	f.Helper()
	readSide := func(name string) side {
		rows := side{}
		for _, fields := range f.parseCSV(f.readExport(r, name+"s.csv")) {
			var vector []float64
			for feature := 1; fields[fmt.Sprint("f", feature)] != ""; feature++ {
				vector = append(vector, fields.number(fmt.Sprint("f", feature)))
			}
			rows[fields[name]] = row{offset: fields.number("offset"), vector: vector}
		}
		return rows
	}
	model := f.exportedConstants(r)
	model.users = readSide("user")
	model.items = readSide("item")
	return model
}

func (f folder) exportedNPY(r run) *reference {
	f.Helper()
	readSide := func(name string) side {
		offsets := f.parseNPYNumbers(f.readExport(r, name+"_offsets.npy"))
		vectors := f.parseNPYNumbers(f.readExport(r, name+"_factors.npy"))
		ids := f.parseNPYText(f.readExport(r, name+"_ids.npy"), len(offsets))
		return f.sideOf(ids, offsets, vectors)
	}
	model := f.exportedConstants(r)
	model.users = readSide("user")
	model.items = readSide("item")
	return model
}

// exportedMAT takes the ids from the same model in CSV. The test of frozen sides reads the file's own ids back.
func (f folder) exportedMAT(r, inCSV run) *reference {
	f.Helper()
	matrices := parseMATNumbers([]byte(f.readExport(r, "model.mat")))
	readSide := func(name, vectors string) side {
		var ids []string
		for _, fields := range f.parseCSV(f.readExport(inCSV, name+"s.csv")) {
			ids = append(ids, fields[name])
		}
		return f.sideOf(ids, matrices[name+"_offsets"], matrices[vectors])
	}
	scalar := func(name string) float64 {
		if len(matrices[name]) != 1 {
			f.Fatalf("%s is %v, not one number", name, matrices[name])
		}
		return matrices[name][0][0]
	}
	return &reference{
		Mean:    scalar("mu"),
		Min:     scalar("min_rating"),
		Max:     scalar("max_rating"),
		Unrated: scalar("unrated_item_offset"),
		users:   readSide("user", "Theta"),
		items:   readSide("item", "X"),
		visits:  f.exportedConstants(r).visits,
	}
}

func (f folder) sideOf(ids []string, offsets, vectors [][]float64) side {
	f.Helper()
	if len(offsets) != len(ids) || len(vectors) != len(ids) {
		f.Fatalf("%d offsets and %d vectors for %d ids", len(offsets), len(vectors), len(ids))
	}
	rows := side{}
	for at, id := range ids {
		rows[id] = row{offset: offsets[at][0], vector: vectors[at]}
	}
	return rows
}

// parseNPYNumbers returns an array of float32 as rows.
func (f folder) parseNPYNumbers(file string) [][]float64 {
	f.Helper()
	reader, err := npyio.NewReader(strings.NewReader(file))
	if err != nil {
		f.Fatal(err)
	}
	var values []float32
	if err := reader.Read(&values); err != nil {
		f.Fatal(err)
	}
	if reader.Header.Descr.Fortran {
		f.Fatal("the array is stored by columns")
	}
	rows := make([][]float64, reader.Header.Descr.Shape[0])
	width := len(values) / len(rows)
	for at, value := range values {
		rows[at/width] = append(rows[at/width], float64(value))
	}
	return rows
}

// parseNPYText reads an array of NumPy's strings, which are code points padded with zeros to one width.
func (f folder) parseNPYText(file string, count int) []string {
	f.Helper()
	header, data, _ := strings.Cut(file, "\n")
	points := make([]rune, len(data)/4)
	if _, err := binary.Decode([]byte(data), binary.LittleEndian, points); err != nil {
		f.Fatal(err)
	}
	width := len(points) / count
	f.expectMatch(header, `'descr': '<U%d'.*'shape': \(%d, ?\)`, width, count)
	var texts []string
	for text := range slices.Chunk(points, width) {
		texts = append(texts, strings.TrimRight(string(text), "\x00"))
	}
	return texts
}

// parseMATNumbers returns each matrix of doubles in an uncompressed MAT file of version 5, by its name, as rows.
func parseMATNumbers(file []byte) map[string][][]float64 {
	const (
		headerLength = 128
		miDouble     = 9
	)
	matrices := map[string][][]float64{}
	for rest := file[headerLength:]; len(rest) > 0; {
		var parts []byte
		_, parts, rest = cutMATElement(rest)
		_, _, parts = cutMATElement(parts) // the flags
		_, dimensions, parts := cutMATElement(parts)
		_, name, parts := cutMATElement(parts)
		kind, data, _ := cutMATElement(parts)
		if kind != miDouble {
			continue
		}
		rows := make([][]float64, binary.LittleEndian.Uint32(dimensions))
		for at := range len(data) / 8 { // column by column
			value := math.Float64frombits(binary.LittleEndian.Uint64(data[8*at:]))
			rows[at%len(rows)] = append(rows[at%len(rows)], value)
		}
		matrices[string(name)] = rows
	}
	return matrices
}

// cutMATElement cuts off a type, a length, and data that are padded to a multiple of eight bytes.
func cutMATElement(file []byte) (kind uint32, data, rest []byte) {
	kind = binary.LittleEndian.Uint32(file)
	length := binary.LittleEndian.Uint32(file[4:])
	padded := (length + 7) / 8 * 8
	return kind, file[8:][:length], file[8+padded:]
}
