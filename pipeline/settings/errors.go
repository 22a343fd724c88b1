package settings

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// ErrUsage marks a request that is wrong whatever the data: an unknown setting, a bad value.
var ErrUsage = errors.New("wrong usage")

// Usagef returns an error that is ErrUsage.
func Usagef(format string, args ...any) error { return Mark(ErrUsage, fmt.Errorf(format, args...)) }

// Mark returns err, with its text unchanged, as an error that is also kind.
func Mark(kind, err error) error { return marked{error: err, kind: kind} }

type marked struct {
	error
	kind error
}

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }

// Suggestion returns "; did you mean …?" if one of the names is close to the word.
func Suggestion(word string, names []string) string {
	suggestion := ""
	tooFar := min(2+len(word)/4, len(word))
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), name); distance < tooFar {
			suggestion = fmt.Sprintf("; did you mean %q?", name)
			tooFar = distance
		}
	}
	return suggestion
}
