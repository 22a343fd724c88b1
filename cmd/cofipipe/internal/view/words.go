package view

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// smallFigure is the size below which fixed decimal places would leave too few digits.
const smallFigure = 0.1

// Text words a table's cell. Numbers keep all their digits.
func Text(cell any) string {
	switch value := cell.(type) {
	case nil:
		return ""
	case []string:
		return strings.Join(value, ", ")
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case float32:
		return strconv.FormatFloat(float64(value), 'f', -1, 32)
	}
	return fmt.Sprint(cell)
}

// Count words a number of things: "1 user", "1,682 items".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// usualPlaces is how many decimal places a metric near 1 has.
const usualPlaces = 4

// Score words an error in the ratings' own units.
func Score(x float64) string {
	return fmt.Sprintf("%.*f", scorePlaces(x), x)
}

// scorePlaces gives a figure below 1 four digits, and a larger one five.
func scorePlaces(x float64) int {
	const mostPlaces = 12 // a perfect fit needs no more
	if x == 0 {
		return usualPlaces
	}
	exponent := math.Floor(math.Log10(math.Abs(x)))
	if exponent < 0 {
		exponent++
	}
	return int(min(max(usualPlaces-exponent, 0), mostPlaces))
}

// rating words a prediction or a distance, to two places or two digits.
func rating(x float32) string {
	if math.Abs(float64(x)) < smallFigure {
		return fmt.Sprintf("%.2g", x)
	}
	return fmt.Sprintf("%.2f", x)
}

// Brief words a setting's value. A number is rounded to four digits, or else to a whole number.
func Brief(value any) string {
	number, isNumber := value.(float64)
	if !isNumber {
		return Text(value)
	}
	if math.Abs(number) >= 10_000 {
		return Text(math.Round(number))
	}
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.4g", number), 64) // and so printed without an exponent
	return Text(rounded)
}

// ItemName is an item's id, and its title if it has one.
func ItemName(id, title string) string {
	return strings.TrimSpace(id + " " + title)
}

func seconds(s float64) string {
	return fmt.Sprintf("%.2f s", s)
}

func size(bytes int64) string {
	return humanize.Bytes(uint64(max(bytes, 0)))
}
