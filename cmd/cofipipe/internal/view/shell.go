package view

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// Shell words commands for the user to paste: into PowerShell on Windows, and into bash or zsh elsewhere.
type Shell struct {
	Store string // if it is not the one that a command would use by itself
}

// Command quotes a command's arguments, and names the store.
func (s Shell) Command(args ...string) string {
	if s.Store != "" {
		args = slices.Concat(args, flagAndValue("db", s.Store))
	}
	words := []string{"cofipipe"}
	for _, arg := range args {
		words = append(words, quote(arg, runtime.GOOS))
	}
	return Printable(strings.Join(words, " "))
}

// flagAndValue joins the two if the value would otherwise be taken for the next flag.
func flagAndValue(name, value string) []string {
	if strings.HasPrefix(value, "--") {
		return []string{"--" + name + "=" + value}
	}
	return []string{"--" + name, value}
}

// plainWord matches a flag, or a word that is special in no shell. It is narrower than bash would need,
// because zsh expands a leading =, and PowerShell gives a meaning to @, to a comma, and to a dot after a dash.
var plainWord = regexp.MustCompile(`^(-[\w-]*|[\w./][\w./:+=-]*)$`)

// powerShellQuote matches the characters that end a single-quoted string there.
var powerShellQuote = regexp.MustCompile("['‘’‚‛]")

func quote(word, system string) string {
	if system == "windows" {
		return quoteForPowerShell(word)
	}
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func quoteForPowerShell(word string) string {
	if plainWord.MatchString(strings.ReplaceAll(word, `\`, "/")) { // a backslash is ordinary there
		return word
	}
	return "'" + powerShellQuote.ReplaceAllString(word, "$0$0") + "'"
}
