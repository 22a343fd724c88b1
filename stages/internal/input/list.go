package input

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// A reading is the ratings of a file in the file's order, with what was learned on the way.
type reading struct {
	gather.List
	format, columns string
	guessed         bool
	skipped         int
	timeFault       error // the first time that could not be read; its Seconds are 0
}

var errTooMany = fmt.Errorf("holds more ratings than the limit of %d", maxRatings)

// readList reads a list of text with the roles up to last.
func (r *reading) readList(text *delimited.Text, c *source.Content, o options, last role) error {
	l, err := findLayout(text, o.columns, last)
	if err != nil {
		return err
	}
	r.format, r.columns, r.guessed = text.Separator.Name()+"-separated list", l.String(), l.guessed
	err = text.InParallel(func() delimited.Worker {
		p := &listParser{layout: l, missing: o.missing, everyTime: last < ratingRole, exact: text.Separator == delimited.Spaces && last == ratingRole}
		p.users = coder{ids: &r.UserIDs, numbered: l.numberedIDs[userRole]}
		p.items = coder{ids: &r.ItemIDs, numbered: l.numberedIDs[itemRole]}
		return delimited.Worker{Parse: p.parse, Finish: func(linesBefore int) error { return r.take(p, linesBefore, c.Share()) }}
	})
	if n := len(r.Users); err == nil && n > 1 && last == ratingRole {
		return checkNoTotals(r.UserIDs.Name(r.Users[n-1]), r.ItemIDs.Name(r.Items[n-1]))
	}
	return err
}

var totalsLabel = regexp.MustCompile(`^(?i)((grand )?totals?|sum|average|mean):?$`)

// checkNoTotals looks at the ids that come last in a table, where a spreadsheet puts its sums.
func checkNoTotals(last ...string) error {
	if at := slices.IndexFunc(last, totalsLabel.MatchString); at >= 0 {
		return fmt.Errorf("ends with %s, which looks like totals and not ratings; remove them", quote(last[at]))
	}
	return nil
}

// take adds a parsed chunk. The share of the file that has been read tells how much room the rest needs.
func (r *reading) take(p *listParser, linesBefore int, share float64) error {
	count := len(r.Users) + len(p.rows.Users)
	if count > maxRatings {
		return errTooMany
	}
	expected := float64(count) / share
	if share < 1.0/64 && expected > 1<<20 {
		expected /= 32 // too early to tell, so look again before the large allocation
	}
	r.Append(&p.rows, int(min(expected*1.125, maxRatings)))
	r.skipped += p.skipped
	if r.timeFault == nil && p.timeFault != nil {
		r.timeFault = delimited.AtLine(linesBefore+p.timeFaultLine, p.timeFault)
	}
	return nil
}

// A listParser is one worker's state. rows, skipped and timeFault are about its current chunk.
type listParser struct {
	layout
	missing      missing
	exact        bool // a short row is a fault, since an empty field leaves no trace
	everyTime    bool // go on reading times after one has failed
	users, items coder
	clock        clock

	rows          gather.Rows
	skipped       int
	timeFault     error
	timeFaultLine int
}

func (p *listParser) parse(s *delimited.Scanner) error {
	p.rows.Truncate(0)
	p.skipped, p.timeFault = 0, nil
	needed := max(p.at[userRole], p.at[itemRole], p.at[ratingRole]) + 1
	if p.exact {
		needed = p.width
	}
	for s.Next() {
		fields := s.Fields
		if len(fields[0]) == 0 && s.Blank() {
			continue
		}
		if len(fields) < needed || len(fields) > p.width && delimited.Filled(fields) > p.width {
			return fmt.Errorf("%s has %d fields, not %d", quote(s.Record().Text), len(fields), max(needed, p.usual))
		}
		var value float64
		if at := p.at[ratingRole]; at != absent {
			var err error
			if value, err = rating(fields[at], p.decimalComma); err != nil {
				return fmt.Errorf("%w; if the ratings are in another column, say which with --columns", err)
			} else if p.missing.marks(value) {
				p.skipped++
				continue
			} else if !usable(value) {
				return unusable(value, string(fields[at]))
			}
		}
		user, err := p.users.code(fields[p.at[userRole]])
		if err != nil {
			return fmt.Errorf("the user %w in %s", err, quote(s.Record().Text))
		}
		item, err := p.items.code(fields[p.at[itemRole]])
		if err != nil {
			return fmt.Errorf("the item %w in %s", err, quote(s.Record().Text))
		}
		p.rows.Add(user, item, float32(value))
		if at := p.at[timeRole]; at != absent {
			p.rows.Seconds = append(p.rows.Seconds, p.seconds(field(fields, at), s.Line))
		}
	}
	return nil
}

func (p *listParser) seconds(field []byte, line int) uint32 {
	if p.timeFault != nil && !p.everyTime {
		return 0
	}
	seconds, ok := p.clock.seconds(field)
	if ok {
		return seconds
	}
	if p.timeFault == nil {
		p.timeFault, p.timeFaultLine = unreadableTime(string(field)), line
	}
	return 0
}

// A coder finds the codes of ids for one worker, and remembers them so that it seldom takes the shared lock.
type coder struct {
	ids      *gather.IDs
	numbered bool             // NA or #REF! is then a lost id, not a name
	known    map[string]int32 // by spelling
	last     []byte
	lastCode int32
}

func (c *coder) code(field []byte) (int32, error) {
	if n, ok := eightDigits(field); ok && n < gather.SmallIDs && (field[0] != '0' || len(field) == 1) {
		return int32(n), nil
	}
	return c.lookUp(field)
}

func (c *coder) lookUp(field []byte) (int32, error) {
	const maxKnown = 1 << 18
	if len(field) > 0 && bytes.Equal(field, c.last) {
		return c.lastCode, nil
	}
	code, found := c.known[string(field)]
	if !found {
		spelled := string(field)
		id, err := cleanID(spelled)
		if err != nil {
			return 0, err
		} else if c.numbered && (isBlank(id) || id[0] == '#') {
			return 0, errors.New("id is missing")
		}
		code = c.ids.Code(id)
		if c.known == nil {
			c.known = map[string]int32{}
		}
		if len(c.known) < maxKnown {
			c.known[spelled] = code
		}
	}
	c.last, c.lastCode = append(c.last[:0], field...), code
	return code, nil
}
