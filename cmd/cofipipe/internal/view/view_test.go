package view

import (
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
