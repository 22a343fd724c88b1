package input

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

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
	word := (binary.LittleEndian.Uint64(field[:8]) ^ 0x3030303030303030) << ((64 - 8*n) & 63)
	ok := (word+0x7676767676767676|word)&0x8080808080808080 == 0
	word = (word * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	word = (word * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32, ok
}

// blankWords are what programs write where there is no value.
var blankWords = []string{"", "na", "n/a", "nan", "#n/a", "<na>", "null", "none", "empty", "?", "-", `\n`}

func isBlank(field string) bool {
	return len(field) <= 5 && slices.ContainsFunc(blankWords, func(word string) bool { return strings.EqualFold(word, field) })
}

// number reads a decimal number, with a point or a comma. A blank is NaN.
func number(field []byte) (float64, bool) {
	switch {
	case len(field) == 1 && field[0]-'0' <= 9:
		return float64(field[0] - '0'), true
	case len(field) == 3 && field[0]-'0' <= 9 && field[1] == '.' && field[2]-'0' <= 9:
		return float64((field[0]-'0')*10+field[2]-'0') / 10, true
	case isBlank(string(field)):
		return math.NaN(), true
	case field[len(field)-1]-'0' > 9 && field[len(field)-1] != '.' || bytes.ContainsAny(field, "xX_"):
		return 0, false // ParseFloat would take "inf", hexadecimal and underscores
	}
	value, err := strconv.ParseFloat(strings.Replace(string(field), ",", ".", 1), 64)
	return value, err == nil
}

func isNumber(field string) bool {
	value, ok := number([]byte(field))
	return ok && !math.IsNaN(value)
}

var maybeThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

// showsDecimalComma reports whether a field is a number whose comma cannot group thousands.
func showsDecimalComma(field string) bool {
	return strings.Contains(field, ",") && isNumber(field) && !maybeThousands.MatchString(field)
}

// rating reads the field of a rating. Unless the file is known to have decimal commas, 1,234 is refused.
func rating(field []byte, decimalComma bool) (float64, error) {
	value, ok := number(field)
	if !ok {
		return 0, fmt.Errorf("the rating %s is not a number", quote(field))
	}
	if len(field) >= 5 && field[len(field)-4] == ',' && !decimalComma && maybeThousands.Match(field) {
		return 0, fmt.Errorf("the comma in the rating %s could mark decimals or thousands; save the file with decimal points and no thousands separators", quote(field))
	}
	return value, nil
}

// usable reports whether a value can be a rating.
func usable(value float64) bool { return math.Abs(value) < maxRating }

// unusable says why a value, as spelled, is no rating in a list.
func unusable(value float64, spelled string) error {
	if math.IsNaN(value) {
		return fmt.Errorf("the rating is missing (%s); --missing NA leaves such rows out", quote(spelled))
	}
	return fmt.Errorf("the rating %s is past the limit of %.0f; if it is a time or an id, %s", quote(spelled), maxRating, columnsHint)
}

func outOfRange(value float64) error {
	return fmt.Errorf("the rating %s is not a number within ±%.0f", spell(value), maxRating)
}

func spell(value float64) string {
	if math.Abs(value) < 1e18 {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}

// missing is the value of --missing.
type missing struct {
	given bool
	value float64 // NaN for a blank
}

func parseMissing(flag string) (missing, error) {
	value, ok := number([]byte(strings.TrimSpace(flag)))
	if !ok {
		return missing{}, fmt.Errorf("--missing %s: give a number, or NA for empty cells and words such as NaN", flag)
	}
	return missing{flag != "", value}, nil
}

// marks reports whether the flag says that value is no rating. Blanks go with any --missing.
func (m missing) marks(value float64) bool {
	return m.given && (float32(value) == float32(m.value) || math.IsNaN(value))
}

// Programs that keep ids as floats write 12 as 12.0 or 1.2e+01. The pattern leaves out 1.000,
// which may be a thousand, and 9.78E+12, from which a spreadsheet has dropped digits.
var floatSpelled = regexp.MustCompile(`^(?:(?:0|[1-9]\d*)\.(?:00?|0{4,})|\d(?:\.\d+)?(?:e\+\d\d|E\+0\d))$`)

func checkID(id string) error {
	switch {
	case id == "":
		return errors.New("id is empty")
	case len(id) > maxIDLength:
		return fmt.Errorf("id is longer than the limit of %d bytes", maxIDLength)
	case strings.ContainsFunc(id, func(r rune) bool { return r < ' ' && r != '\t' }):
		return errors.New("id holds a line break or a control character")
	}
	return nil
}

// cleanID returns the id that a field spells.
func cleanID(field string) (string, error) {
	switch err := checkID(field); {
	case err != nil:
		return "", err
	case field[0]-'0' > 9 || !strings.ContainsAny(field, ".+") || !floatSpelled.MatchString(field):
		return field, nil
	case !strings.Contains(field, "+"):
		return field[:strings.IndexByte(field, '.')], nil
	}
	if value, _ := strconv.ParseFloat(field, 64); isWhole(value) {
		return spell(value), nil
	}
	return field, nil
}

// isWhole reports whether value is a whole number that a float64 tells from its neighbours.
func isWhole(value float64) bool { return value == math.Trunc(value) && math.Abs(value) < 1<<53 }
