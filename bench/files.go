package main

import (
	"bufio"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func eachLine(file string, do func(line string)) {
	opened := must(os.Open(file))
	defer opened.Close()
	var text io.Reader = opened
	if filepath.Ext(file) == ".gz" {
		text = must(gzip.NewReader(opened))
	}
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		do(lines.Text())
	}
	check(lines.Err())
}

// readColumn reads one field of each line that has a number there.
func readColumn(file, separator string, field int) []float64 {
	var numbers []float64
	eachLine(file, func(line string) {
		if number, err := strconv.ParseFloat(strings.Split(line, separator)[field], 64); err == nil {
			numbers = append(numbers, number)
		}
	})
	return numbers
}

// writeFile makes a file appear only once it is whole. A failed write shows when the buffer is flushed.
func writeFile(file string, write func(*bufio.Writer)) {
	partial := must(os.Create(file + ".part"))
	buffer := bufio.NewWriter(partial)
	write(buffer)
	check(buffer.Flush())
	check(partial.Close())
	check(os.Rename(partial.Name(), file))
}

// convert copies a tab-separated file to the work folder in another layout, unless that has been done.
func convert(from, name, header string, formatLine func(fields []string) string) string {
	converted := path(name)
	if exists(converted) {
		return converted
	}
	writeFile(converted, func(out *bufio.Writer) {
		out.WriteString(header)
		eachLine(from, func(line string) { out.WriteString(formatLine(strings.Split(line, "\t")) + "\n") })
	})
	return converted
}

// asTriples is a file as LIBMF and recosystem read it: user, item and rating.
func asTriples(file string) string {
	return convert(file, filepath.Base(file)+".txt", "", func(fields []string) string {
		return strings.Join(fields[:3], " ")
	})
}
