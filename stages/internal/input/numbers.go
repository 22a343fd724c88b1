package input

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
)

func isDigit(c byte) bool { return c-'0' <= 9 }

// digits reads a field of 1 to 16 digits.
func digits(field []byte) (uint64, bool) {
	if len(field) <= 8 {
		return eightDigits(field)
	}
	high, highOK := eightDigits(field[:len(field)-8])
	low, lowOK := eightDigits(field[len(field)-8:])
	return high*1e8 + low, highOK && lowOK
}

// eightDigits reads 1 to 8 digits as one word: a loop would branch on their number, which varies.
func eightDigits(field []byte) (uint64, bool) {
	n := uint(len(field))
	if n-1 >= 8 {
		return 0, false
	}
	if cap(field) < 8 {
		field = append(make([]byte, 0, 8), field...)
	}
	// Each byte becomes its digit's value, and the shift drops the bytes after the field.
	word := (binary.LittleEndian.Uint64(field[:8]) ^ 0x3030303030303030) << ((64 - 8*n) & 63)
	allDigits := (word+0x7676767676767676|word)&0x8080808080808080 == 0 // 0x76 carries any byte above 9 to its high bit
	// Neighbours are joined into numbers of two digits, then of four, and then of eight.
	word = (word * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	word = (word * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32, allDigits
}

// blankWords are what programs write where there is no value.
var blankWords = []string{"", "na", "n/a", "nan", "#n/a", "<na>", "null", "none", "empty", "?", "-", `\n`}

func isBlank(field string) bool {
	const longest = len("empty")
	return len(field) <= longest && slices.ContainsFunc(blankWords, func(word string) bool {
		return strings.EqualFold(word, field)
	})
}

// stars reads the commonest ratings by far, which are like 4 or 4.5. It does not branch on which,
// since they come in any order.
func stars(field []byte) (float64, bool) {
	n := len(field)
	if n|2 != 3 { // neither 1 nor 3
		return 0, false
	}
	hasTenths := byte(n >> 1) // 0 or 1
	whole, tenths := field[0]-'0', (field[n-1]-'0')*hasTenths
	return float64(whole*10+tenths) / 10, whole <= 9 && tenths <= 9 && (field[hasTenths]^'.')*hasTenths == 0
}

// number reads a decimal number, with a point or a comma. A blank is NaN.
func number(field []byte) (float64, bool) {
	if value, ok := stars(field); ok {
		return value, true
	}
	if isBlank(string(field)) {
		return math.NaN(), true
	}
	last := field[len(field)-1]
	if !isDigit(last) && last != '.' || bytes.ContainsAny(field, "xX_") {
		return 0, false // ParseFloat would take "inf", hexadecimal and underscores
	}
	value, err := strconv.ParseFloat(strings.Replace(string(field), ",", ".", 1), 64)
	return value, err == nil
}

func isNumber(field string) bool {
	value, ok := number([]byte(field))
	return ok && !math.IsNaN(value)
}

// quantity reads a number, or true and false as 1 and 0.
func quantity(field []byte) (float64, bool) {
	value, ok := number(field)
	switch {
	case ok:
		return value, true
	case bytes.EqualFold(field, []byte("true")):
		return 1, true
	}
	return 0, bytes.EqualFold(field, []byte("false"))
}

func isQuantity(field string) bool {
	value, ok := quantity([]byte(field))
	return ok && !math.IsNaN(value)
}

// isWhole reports whether value is a whole number that a float64 tells from its neighbours.
func isWhole(value float64) bool { return value == math.Trunc(value) && math.Abs(value) < 1<<53 }

var maybeThousands = lazyPattern(`^[-+]?[1-9]\d{0,2},\d{3}$`)

// showsDecimalComma reports whether a field is a number whose comma cannot group thousands.
func showsDecimalComma(field string) bool {
	return strings.Contains(field, ",") && isNumber(field) && !maybeThousands().MatchString(field)
}

// A notation is how one file writes its ratings.
type notation struct {
	decimalComma bool // the file has shown that its commas mark decimals; otherwise 1,234 is refused
	missing      missing
}

// rating reads a field. A blank, or the word that --missing gives, is NaN.
func (n *notation) rating(field []byte) (float64, error) {
	value, ok := number(field)
	if !ok {
		if n.missing.isWord(field) {
			return math.NaN(), nil
		}
		return 0, fmt.Errorf("the rating %s is not a number", quoteField(field))
	}
	hasCommaBeforeThree := len(field) > 4 && field[len(field)-4] == ','
	if hasCommaBeforeThree && !n.decimalComma && maybeThousands().Match(field) {
		return 0, fmt.Errorf("the comma in the rating %s could mark decimals or thousands; "+
			"save the file with decimal points and no thousands separators", quoteField(field))
	}
	return value, nil
}

func quoteField(field []byte) string { return table.Quote(table.Decode(field)) }

// usable reports whether a value can be a rating.
func usable(value float64) bool { return math.Abs(value) < maxRating }

// unusable says why a value, as spelled, is no rating in a list.
func unusable(value float64, spelled []byte) error {
	if math.IsNaN(value) {
		return fmt.Errorf("the rating is missing (%s); --missing NA leaves such rows out", quoteField(spelled))
	}
	return fmt.Errorf("the rating %s is past the limit of %.0f; if it is a time or an id, %s",
		quoteField(spelled), maxRating, columnsHint)
}

func outOfRange(value float64) error {
	return fmt.Errorf("the rating %v is not a number within ±%.0f", value, maxRating)
}

// missing is the value of --missing: a number, a blank such as NA, or a word such as "Not seen".
type missing struct {
	given bool
	value float64 // NaN unless it is a number
	word  string
}

// noMarker is the value of --missing that says that every number in the file is a rating.
const noMarker = "none"

func parseMissing(flag string) missing {
	word := strings.TrimSpace(flag)
	value, ok := number([]byte(word))
	if !ok {
		value = math.NaN()
	}
	return missing{given: flag != "", value: value, word: word}
}

// marks reports whether the flag says that value is no rating. Blanks go with any --missing.
func (m *missing) marks(value float64) bool {
	return m.given && (float32(value) == float32(m.value) || math.IsNaN(value))
}

func (m *missing) isWord(field []byte) bool {
	return m.given && math.IsNaN(m.value) && strings.EqualFold(table.Decode(field), m.word)
}

var safeInQuotes = lazyPattern(`^[\pL\d][\pL\d ./'-]{0,40}$`)

// missingFlag is the flag that makes a word stand for no rating. It holds the word only if any shell takes that as text.
func missingFlag(field []byte) string {
	word := table.Decode(field)
	if !safeInQuotes().MatchString(word) {
		return "it to --missing"
	}
	return `--missing "` + word + `"`
}

// settlesMarkers reports whether the flag says which number, if any, stands for no rating.
func (m *missing) settlesMarkers() bool {
	return m.given && (!math.IsNaN(m.value) || strings.EqualFold(m.word, noMarker))
}
