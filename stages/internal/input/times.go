package input

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
)

// The values of Options.DateOrder.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

func otherOrder(order string) string {
	if order == dayFirst {
		return monthFirst
	}
	return dayFirst
}

// clearDates cannot be read in two ways. With points, the day always comes first.
var clearDates = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06",
	"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "2 Jan 06", "2/Jan/2006", "2-January-2006",
	"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
	"Mon, 2 Jan 2006", "Monday, January 2, 2006", "Monday, 2 January 2006",
}

// orderedDates are the others.
var orderedDates = map[string][]string{
	dayFirst:   {"2/1/2006", "2-1-2006", "2/1/06"},
	monthFirst: {"1/2/2006", "1-2-2006", "1/2/06"},
}

// timesOfDay may follow a date. Without a zone they are UTC, and any of them may have fractions of a second.
var timesOfDay = func() (layouts []string) {
	zones := []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07", " UTC", " GMT", " Z0700 UTC"}
	for _, zone := range zones {
		for _, hours := range []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM"} {
			layouts = append(layouts, hours+zone)
		}
	}
	return layouts
}()

// A sign is what one date says about the order of day and month in its column.
type sign int

const (
	noSign        sign = iota // it is written clearly, or its day and month are equal
	eitherOrder               // 01/02/2024
	confirmsOrder             // only the order that the clock assumes can read it
	refutesOrder              // only the other can
	signCount
)

// A day is a date that has been read.
type day struct {
	seconds  int64
	readable bool
	sign     sign
}

// A clock reads the times of one column, for one worker.
type clock struct {
	order     string         // assumed for dates such as 01/02/2024
	days      map[string]day // a column has few different dates
	timeOfDay int            // the layout to try first
}

func isTime(field string) bool {
	_, sign, ok := (&clock{order: monthFirst}).read([]byte(field))
	return ok || sign == refutesOrder
}

// at reads one value of a column.
func (c *clock) at(column *table.Column, row int) (uint32, sign, bool) {
	var seconds uint32
	var ok bool
	switch column.Kind {
	case table.Text:
		return c.read(column.Text[row])
	case table.Time:
		seconds, ok = within32Bits(column.Integers[row])
	case table.Integer:
		seconds, ok = unixSeconds(float64(column.Integers[row]))
	case table.Real:
		seconds, ok = unixSeconds(column.Reals[row])
	}
	return seconds, noSign, ok
}

// read reads a Unix time or a date.
func (c *clock) read(field []byte) (uint32, sign, bool) {
	if n, isWhole := digits(field); isWhole {
		seconds, ok := unixSeconds(float64(n))
		return seconds, noSign, ok
	}
	date, hours := splitTime(field)
	d, known := c.days[string(date)]
	if !known {
		if value, isNumeric := number(field); isNumeric {
			seconds, ok := unixSeconds(value)
			return seconds, noSign, ok
		}
		d = c.learn(string(date))
	}
	if !d.readable {
		return 0, d.sign, false
	}
	sinceMidnight, ok := c.readTimeOfDay(hours)
	if !ok {
		return 0, noSign, false
	}
	seconds, ok := within32Bits(d.seconds + sinceMidnight)
	return seconds, d.sign, ok
}

// splitTime cuts a field before the hour, which is the number before its first colon.
func splitTime(field []byte) (date, hours []byte) {
	at := bytes.IndexByte(field, ':')
	if at < 0 {
		return field, nil
	}
	for at > 0 && isDigit(field[at-1]) {
		at--
	}
	end := at
	for end > 0 && (field[end-1] == ' ' || field[end-1] == 'T' || field[end-1] == ',') {
		end--
	}
	return field[:end], field[at:]
}

func (c *clock) learn(date string) day {
	const maxDays = 1 << 16
	d := c.readDate(date)
	if c.days == nil {
		c.days = map[string]day{}
	}
	if len(c.days) < maxDays {
		c.days[date] = d
	}
	return d
}

func (c *clock) readDate(date string) day {
	if seconds, ok := parseAny(clearDates, date); ok {
		return day{seconds: seconds, readable: true}
	}
	assumed, assumedOK := parseAny(orderedDates[c.order], date)
	other, otherOK := parseAny(orderedDates[otherOrder(c.order)], date)
	d := day{seconds: assumed, readable: assumedOK}
	switch {
	case assumedOK && !otherOK:
		d.sign = confirmsOrder
	case otherOK && !assumedOK:
		d.sign = refutesOrder
	case assumed != other:
		d.sign = eitherOrder
	}
	return d
}

func parseAny(layouts []string, date string) (int64, bool) {
	for _, layout := range layouts {
		parsed, err := time.Parse(layout, date)
		if err == nil {
			return parsed.Unix(), true
		}
	}
	return 0, false
}

// yearZero is the day on which time.Parse puts a time that has no date.
var yearZero = time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()

// readTimeOfDay returns the seconds since midnight, UTC.
func (c *clock) readTimeOfDay(hours []byte) (int64, bool) {
	if hours == nil {
		return 0, true
	}
	text := string(hours)
	if !isDigit(text[len(text)-1]) { // am or pm, perhaps after the narrow space that some programs write
		text = strings.ToUpper(strings.ReplaceAll(text, "\u202f", " "))
	}
	for range timesOfDay {
		parsed, err := time.Parse(timesOfDay[c.timeOfDay], text)
		if err == nil {
			return parsed.Unix() - yearZero, true
		}
		c.timeOfDay = (c.timeOfDay + 1) % len(timesOfDay)
	}
	return 0, false
}

func within32Bits(seconds int64) (uint32, bool) {
	if seconds < 0 || seconds > math.MaxUint32 {
		return 0, false
	}
	return uint32(seconds), true
}

// unixSeconds takes a Unix time in seconds or, from 1973 on, in milli-, micro- or nanoseconds.
func unixSeconds(value float64) (uint32, bool) {
	const leastMilliseconds = 1e11
	for unit := 0; unit < 3 && value >= leastMilliseconds; unit++ {
		value /= 1000
	}
	if !(value >= 0 && value <= math.MaxUint32) {
		return 0, false
	}
	return uint32(value), true
}

func unreadableTime(spelled []byte) error {
	return fmt.Errorf("cannot read the time %s; use Unix seconds or dates such as 2024-01-31", quoteField(spelled))
}

// settleNumericDates looks at a whole column for numbers that are dates rather than Unix seconds.
// It converts those like 20240131, and refuses a spreadsheet's day numbers, whose start varies.
func settleNumericDates(seconds []uint32) error {
	const (
		firstDayNumber, lastDayNumber = 25569, 60000 // 1970 to 2064
		firstDate, lastDate           = 19700101, 21001231
	)
	allWithin := func(low, high uint32) bool {
		return len(seconds) > 0 && !slices.ContainsFunc(seconds, func(s uint32) bool { return s < low || s > high })
	}
	if allWithin(firstDayNumber, lastDayNumber) {
		return fmt.Errorf("times such as %d look like a spreadsheet's day numbers; "+
			"save them as dates such as 2024-01-31", seconds[0])
	}
	if !allWithin(firstDate, lastDate) {
		return nil
	}
	for i, s := range seconds {
		year, month, day := int(s/10000), time.Month(s/100%100), int(s%100)
		date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
		if date.Month() != month || date.Day() != day {
			return unreadableTime(fmt.Append(nil, s))
		}
		seconds[i] = uint32(date.Unix())
	}
	return nil
}
