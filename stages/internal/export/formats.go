package export

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Render returns a model's files, by name, in the format csv, npy or mat.
func Render(format string, m *model.Model, titles *ratings.Titles) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	users, items, k := len(m.Users), len(m.Items), m.Factors.Rank
	switch format {
	case "csv":
		files["users.csv"] = table([]string{"user"}, m.Offsets.Users, m.Factors.Users, func(u int) []string { return []string{m.Users[u]} })
		files["items.csv"] = table([]string{"item", "title"}, m.Offsets.Items, m.Factors.Items, func(i int) []string {
			return []string{m.Items[i], titles.Name(m.Items[i])}
		})
	case "npy":
		files["user_ids.npy"], files["item_ids.npy"] = npyText(m.Users), npyText(m.Items)
		files["user_offsets.npy"], files["item_offsets.npy"] = npy("<f4", m.Offsets.Users, users), npy("<f4", m.Offsets.Items, items)
		files["user_factors.npy"], files["item_factors.npy"] = npy("<f4", m.Factors.Users, users, k), npy("<f4", m.Factors.Items, items, k)
	case "mat":
		var file bytes.Buffer
		file.Grow(8 * (users + items) * (k + 4))
		err = matfile.Write(&file,
			matfile.Numbers("X", items, k, m.Factors.Items), matfile.Numbers("Theta", users, k, m.Factors.Users),
			matfile.Numbers("item_offsets", items, 1, m.Offsets.Items), matfile.Numbers("user_offsets", users, 1, m.Offsets.Users),
			matfile.Scalar("mu", float64(m.Offsets.Mean)), matfile.Scalar("unrated_item_offset", float64(m.Offsets.Unrated)),
			matfile.Scalar("min_rating", float64(m.Min)), matfile.Scalar("max_rating", float64(m.Max)),
			matfile.Text("item_ids", m.Items), matfile.Text("user_ids", m.Users))
		files["model.mat"] = file.Bytes()
	}
	if len(m.Visits) > 0 {
		files["visits.csv"] = visits(m)
	}
	return files, err
}

// inParts writes a header line and then rows, on all cores.
func inParts(header []string, rows int, appendRow func(text []byte, q *quoter, r int) []byte) []byte {
	const rowsPerTask = 128
	parts := make([][]byte, 2+rows/rowsPerTask)
	parts[0] = []byte(strings.Join(header, ",") + "\n")
	parallel.Ranges(rows, rowsPerTask, func(from, to int) {
		q := &quoter{}
		q.writer = csv.NewWriter(&q.line)
		text := appendRow(nil, q, from)
		text = slices.Grow(text, min(len(text)+len(text)/16, 4096)*(to-from))
		for r := from + 1; r < to; r++ {
			text = appendRow(text, q, r)
		}
		parts[1+from/rowsPerTask] = text
	})
	return bytes.Join(parts, nil)
}

// quoter writes text as the start of a CSV line. Numbers need no quoting, and skip this slower way.
type quoter struct {
	line   bytes.Buffer
	writer *csv.Writer
}

func (q *quoter) quoted(cells ...string) []byte {
	for c := range cells {
		cells[c] = ratings.SpreadsheetText(cells[c])
	}
	q.line.Reset()
	_ = q.writer.WriteAll([][]string{cells}) // writing to memory cannot fail
	return bytes.TrimSuffix(q.line.Bytes(), []byte("\n"))
}

func appendNumber(text []byte, v float32) []byte {
	return strconv.AppendFloat(append(text, ','), float64(v), 'g', -1, 32)
}

// table writes a row of text, offset and factors for each offset.
func table(header []string, offsets, factors []float32, cells func(r int) []string) []byte {
	rank := len(factors) / len(offsets)
	header = append(header, "offset")
	for f := range rank {
		header = append(header, fmt.Sprint("f", f+1))
	}
	return inParts(header, len(offsets), func(text []byte, q *quoter, r int) []byte {
		text = appendNumber(append(text, q.quoted(cells(r)...)...), offsets[r])
		for _, v := range factors[r*rank:][:rank] {
			text = appendNumber(text, v)
		}
		return append(text, '\n')
	})
}

func visits(m *model.Model) []byte {
	return inParts([]string{"user", "start", "seconds", "shift"}, len(m.Users), func(text []byte, q *quoter, u int) []byte {
		user := q.quoted(m.Users[u])
		for _, v := range m.Visits {
			for at := v.Start[u]; at < v.Start[u+1]; at++ {
				text = strconv.AppendUint(append(append(text, user...), ','), uint64(v.Window[at]*v.Seconds), 10)
				text = strconv.AppendUint(append(text, ','), uint64(v.Seconds), 10)
				text = append(appendNumber(text, v.Shift[at]), '\n')
			}
		}
		return text
	})
}

// npy writes version 1.0 of NumPy's format, whose header is padded to a multiple of 64 bytes.
func npy(dataType string, values any, shape ...int) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (", dataType)
	for _, n := range shape {
		header += fmt.Sprint(n, ", ")
	}
	header += ")}"
	header += strings.Repeat(" ", 63-(len(header)+10)%64) + "\n"
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	file, _ = binary.Append(slices.Grow(append(file, header...), binary.Size(values)), binary.LittleEndian, values)
	return file
}

// npyText writes strings as NumPy holds them: code points, padded with zeros to one width.
func npyText(texts []string) []byte {
	width := 1
	for _, text := range texts {
		width = max(width, utf8.RuneCountInString(text))
	}
	points := make([]rune, len(texts)*width)
	for j, text := range texts {
		copy(points[j*width:], []rune(text))
	}
	return npy(fmt.Sprint("<U", width), points, len(texts))
}
