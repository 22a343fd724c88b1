package table

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// Decode turns a field in UTF-8 or Windows-1252 into UTF-8. The two agree on ASCII, and so on
// separators and numbers: only the distinct ids and titles need this, after parsing.
func Decode[T string | []byte](field T) string {
	text := string(field)
	start := strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
	if start < 0 {
		return text
	}
	// Without the line end, a last character that is not ASCII would be left out as incomplete.
	encoding, _, _ := charset.DetermineEncoding([]byte(text[start:]+"\n"), "")
	text, _ = encoding.NewDecoder().String(text) // it replaces what it cannot read, and never fails
	return text
}
