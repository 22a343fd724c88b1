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

// table writes a row of text, offset and factors for each offset. Writing to memory cannot fail.
func table(header []string, offsets, factors []float32, text func(r int) []string) []byte {
	const rowsPerTask = 512
	rank := len(factors) / len(offsets)
	header = append(header, "offset")
	for f := range rank {
		header = append(header, fmt.Sprint("f", f+1))
	}
	parts := make([][]byte, 2+len(offsets)/rowsPerTask)
	parts[0] = []byte(strings.Join(header, ",") + "\n")
	parallel.Ranges(len(offsets), rowsPerTask, func(from, to int) {
		part := bytes.NewBuffer(make([]byte, 0, (to-from)*(40+13*rank)))
		writer := csv.NewWriter(part)
		for r := from; r < to; r++ {
			cells := text(r)
			for c := range cells {
				cells[c] = ratings.SpreadsheetText(cells[c])
			}
			_ = writer.Write(append(cells, number(offsets[r])))
			writer.Flush()
			part.Truncate(part.Len() - 1) // numbers need no quoting, so the rest of the line skips the writer
			line := part.AvailableBuffer()
			for _, v := range factors[r*rank:][:rank] {
				line = strconv.AppendFloat(append(line, ','), float64(v), 'g', -1, 32)
			}
			part.Write(append(line, '\n'))
		}
		parts[1+from/rowsPerTask] = part.Bytes()
	})
	return bytes.Join(parts, nil)
}

func number(v float32) string { return strconv.FormatFloat(float64(v), 'g', -1, 32) }

func visits(m *model.Model) []byte {
	var file bytes.Buffer
	writer := csv.NewWriter(&file)
	_ = writer.Write([]string{"user", "start", "seconds", "shift"})
	for _, v := range m.Visits {
		seconds := fmt.Sprint(v.Seconds)
		for u, user := range m.Users {
			for at := v.Start[u]; at < v.Start[u+1]; at++ {
				_ = writer.Write([]string{ratings.SpreadsheetText(user), strconv.Itoa(int(v.Window[at] * v.Seconds)), seconds, number(v.Shift[at])})
			}
		}
	}
	writer.Flush()
	return file.Bytes()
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
