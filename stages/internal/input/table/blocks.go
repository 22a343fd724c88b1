package table

import (
	"bufio"
	"bytes"
	"errors"
	"regexp"
	"strings"
)

// The Netflix Prize's files come in blocks: a line such as "17:" names an item, and the lines
// after it hold a user and, in most files, a rating and a date.
var blocksStart = regexp.MustCompile(`^\s*(?:\d+:\s*\n)+\d+(,\d(?:\.\d+)?)?(,\d{4}-\d\d-\d\d)?\s*(?:\n|$)`)

// blockTable reads blocks as comma-separated text that has the item on every line.
type blockTable struct {
	*textTable
	names []string
}

func openBlocks(from *bufio.Reader, start []byte, share func() float64) (Table, error) {
	names := []string{"item", "user"}
	first := blocksStart.FindSubmatch(start)
	if first[1] != nil {
		names = append(names, "rating")
	}
	if first[2] != nil {
		names = append(names, "date")
	}
	text, err := openText(&unblocker{from: from}, share)
	if err != nil {
		return nil, err
	}
	return &blockTable{textTable: text, names: names}, nil
}

func (t *blockTable) Head(fits func(fields []string) bool) Head {
	header := Record{
		Fields:    t.names,
		Text:      strings.Join(t.names, ","),
		Place:     Place{Unit: "line", Number: 1},
		separator: Comma,
	}
	head := newHead("Netflix Prize", append([]Record{header}, t.firstRecords(Comma)...), fits)
	head.Named = true
	return head
}

// An unblocker puts the item before each line of its block. The item's own line stays as
// an empty one, so that lines keep their numbers.
type unblocker struct {
	from *bufio.Reader
	item []byte // with its comma
	out  bytes.Buffer
	err  error
}

func (u *unblocker) Read(p []byte) (int, error) {
	for u.out.Len() < len(p) && u.err == nil {
		var line []byte
		line, u.err = u.from.ReadSlice('\n')
		if u.err == bufio.ErrBufferFull {
			u.err = errBlockLine
		}
		line = bytes.TrimSpace(line)
		if item, isItem := bytes.CutSuffix(line, []byte(":")); isItem {
			u.item = append(append(u.item[:0], item...), ',')
		} else if len(line) > 0 {
			u.out.Write(u.item)
			u.out.Write(line)
		}
		u.out.WriteByte('\n')
	}
	if u.out.Len() == 0 {
		return 0, u.err
	}
	return u.out.Read(p)
}

var errBlockLine = errors.New("starts like the Netflix Prize's blocks, but has a line that is too long for them")
