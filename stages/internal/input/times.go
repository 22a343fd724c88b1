package input

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Dates that cannot be read in two ways. A time without a zone is UTC.
var dateLayouts = []string{
	time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02T15:04:05Z0700",
	"2006-01-02 15:04", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 UTC", "2006-1-2", "2006/1/2", "2006/1/2 15:04", "2006/1/2 15:04:05",
	"2.1.2006", "2.1.2006 15:04", "2.1.2006 15:04:05", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006",
}

// A clock reads times. It tries the layout of the last date first.
type clock struct{ layout int }

// seconds reads a Unix time or a date.
func (c *clock) seconds(field []byte) (uint32, bool) {
	if n, ok := digits(field); ok && n <= math.MaxUint32 {
		return uint32(n), true
	} else if ok {
		return unixSeconds(float64(n))
	}
	text := string(field)
	for range dateLayouts {
		if date, err := time.Parse(dateLayouts[c.layout], text); err == nil {
			return uint32(date.Unix()), date.Unix() >= 0 && date.Unix() <= math.MaxUint32
		}
		if value, ok := number(field); ok {
			return unixSeconds(value)
		}
		c.layout = (c.layout + 1) % len(dateLayouts)
	}
	return 0, false
}

// unixSeconds takes a Unix time in seconds or, from 1973 on, in milli-, micro- or nanoseconds.
func unixSeconds(value float64) (uint32, bool) {
	for range 3 {
		if value < 1e11 {
			break
		}
		value /= 1000
	}
	return uint32(value), value >= 0 && value <= math.MaxUint32
}

func unreadableTime(spelled string) error {
	return fmt.Errorf("cannot read the time %s; use Unix seconds or dates such as 2024-01-31", quote(spelled))
}

// settleNumericDates looks at a whole column for numbers that are dates rather than Unix seconds.
// It converts those like 20240131, and refuses a spreadsheet's day numbers, whose start varies.
func settleNumericDates(seconds []uint32) error {
	within := func(low, high uint32) bool {
		return len(seconds) > 0 && !slices.ContainsFunc(seconds, func(s uint32) bool { return s < low || s > high })
	}
	if within(25569, 60000) { // 1970 to 2064
		return fmt.Errorf("times such as %d look like a spreadsheet's day numbers; save them as dates such as 2024-01-31", seconds[0])
	}
	if within(19700101, 21001231) {
		for i, s := range seconds {
			year, month, day := int(s/10000), time.Month(s/100%100), int(s%100)
			date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
			if date.Month() != month || date.Day() != day {
				return unreadableTime(fmt.Sprint(s))
			}
			seconds[i] = uint32(date.Unix())
		}
	}
	return nil
}
