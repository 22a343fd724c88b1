package delimited

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// A decoder turns text into UTF-8. The encodings that it knows agree on ASCII, so the choice
// among them waits for the first other byte.
type decoder struct {
	from    io.Reader
	decided bool
}

func (d *decoder) Read(p []byte) (int, error) {
	n, err := d.from.Read(p)
	if d.decided || err != nil && err != io.EOF {
		return n, err
	}
	plain := asciiPrefix(p[:n])
	if plain == n {
		return n, err
	}
	rest := bufio.NewReaderSize(io.MultiReader(bytes.NewReader(bytes.Clone(p[plain:n])), d.from), 1<<16)
	evidence, err := rest.Peek(1024)
	if err != nil && err != io.EOF {
		return plain, err
	}
	// Without the line end, a last character that is not ASCII would be left out as incomplete.
	encoding, _, _ := charset.DetermineEncoding(append(bytes.Clone(evidence), '\n'), "")
	d.from, d.decided = encoding.NewDecoder().Reader(rest), true
	return plain, nil
}

func asciiPrefix(text []byte) int {
	rest := text
	word := binary.LittleEndian.Uint64
	for len(rest) >= 32 && (word(rest)|word(rest[8:])|word(rest[16:])|word(rest[24:]))&highBits == 0 {
		rest = rest[32:]
	}
	for len(rest) > 0 && rest[0] < utf8.RuneSelf {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}
