package view

import (
	"bufio"
	"strings"
	"testing"
)

func TestQuotingSuitsTheShell(t *testing.T) {
	cases := []struct{ word, posix, powerShell string }{
		{word: "--test-fraction", posix: "--test-fraction", powerShell: "--test-fraction"},
		{word: "data/u1.base", posix: "data/u1.base", powerShell: "data/u1.base"},
		{word: `C:\data\u.csv`, posix: `'C:\data\u.csv'`, powerShell: `C:\data\u.csv`},
		{word: "", posix: "''", powerShell: "''"},
		{word: "my $HOME", posix: "'my $HOME'", powerShell: "'my $HOME'"},
		{word: "=ls", posix: "'=ls'", powerShell: "'=ls'"},
		{word: "@ann", posix: "'@ann'", powerShell: "'@ann'"},
		{word: "user,item", posix: "'user,item'", powerShell: "'user,item'"},
		{word: "-1.5", posix: "'-1.5'", powerShell: "'-1.5'"},
		{word: "o'neil", posix: `'o'\''neil'`, powerShell: "'o''neil'"},
		{word: "o’neil", posix: "'o’neil'", powerShell: "'o’’neil'"},
	}
	for _, c := range cases {
		if got := quote(c.word, "darwin"); got != c.posix {
			t.Errorf("for zsh, %q is quoted as %s, want %s", c.word, got, c.posix)
		}
		if got := quote(c.word, "windows"); got != c.powerShell {
			t.Errorf("for PowerShell, %q is quoted as %s, want %s", c.word, got, c.powerShell)
		}
	}
}

func TestControlCharactersAreSpelledOutWhereverAWriteEnds(t *testing.T) {
	const (
		text = "é\u009b31m,\x1b[2J\t侍\n"
		want = `é\u009b31m,\u001b[2J` + "\t侍\n"
	)
	for cut := range len(text) {
		var terminal strings.Builder
		escaper := &controlEscaper{w: &terminal}
		for _, part := range []string{text[:cut], text[cut:]} {
			if _, err := escaper.Write([]byte(part)); err != nil {
				t.Fatal(err)
			}
		}
		if terminal.String() != want {
			t.Errorf("cut at byte %d, the terminal gets %q", cut, terminal.String())
		}
	}
}

func TestALastColumnWrapsWithinATerminal(t *testing.T) {
	cases := []struct{ name, id, words, want string }{
		{name: "short", id: "7", words: "Alien", want: "7  Alien\n"},
		{name: "long", id: "7", words: "The Long Engagement Party of 1999", want: "7  The Long Engagement Party\n   of 1999\n"},
		{name: "indented", id: "", words: "    for choosing The Long Engagement", want: "      for choosing The Long\n      Engagement\n"},
		{name: "no room", id: "0b9c2f1e-77aa-4c01", words: "A Waltz for Two", want: "0b9c2f1e-77aa-4c01\n    A Waltz for Two\n"},
		{name: "no spaces", id: "7", words: strings.Repeat("侍", 15), want: "7  " + strings.Repeat("侍", 13) + "\n   侍侍\n"},
		{name: "a path", id: "7", words: strings.Repeat("/data", 8), want: "7  " + strings.Repeat("/data", 8) + "\n"},
	}
	for _, c := range cases {
		var screen strings.Builder
		terminal := &Output{Writer: bufio.NewWriter(&screen), width: 30}
		table := &Table{Rows: [][]any{{c.id, c.words}}}
		table.Write(terminal)
		if err := terminal.Flush(); err != nil || screen.String() != c.want {
			t.Errorf("%s: the terminal shows %q (%v), want %q", c.name, screen.String(), err, c.want)
		}
	}
}

func TestNumbersAreRoundedForPeople(t *testing.T) {
	for number, want := range map[float64]string{3.52986: "3.53", 0.00012345678: "0.0001235", 123456.789: "123457", -2.5: "-2.5"} {
		if got := Brief(number); got != want {
			t.Errorf("%v is shown as %s, want %s", number, got, want)
		}
	}
}
