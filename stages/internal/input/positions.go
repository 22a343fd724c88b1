package input

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
)

// ratingsKind is a list with a row for each rating, click or purchase.
var ratingsKind = &kind{
	head:        listHead,
	leastWidth:  2,
	headerRoles: []role{userRole, itemRole, ratingRole, countRole},
	isHeader:    hasWordsAboveNumbers,
	roles:       []role{userRole, itemRole, ratingRole, countRole, timeRole, itemTitleRole, genresRole, yearRole},
	byPosition:  placeRatings,
	needs:       []role{userRole, itemRole},
	hasFlag:     true,
}

// pairsKind is a list of users and items to predict for.
var pairsKind = &kind{
	head:        func(t table.Table) table.Head { return t.Head(hasTwoFields) },
	leastWidth:  2,
	headerRoles: []role{userRole, itemRole, ratingRole},
	roles:       []role{userRole, itemRole, timeRole},
	byPosition:  placePairs,
	needs:       []role{userRole, itemRole},
	hasFlag:     true,
}

func hasTwoFields(fields []string) bool { return len(fields) > 1 }

// listHead prefers a separator that gives three fields with a number among them. Spaces do that to many a
// title in a list of two columns, so they count only if the third field is the number, or nothing else splits the rows.
func listHead(t table.Table) table.Head {
	three := t.Head(func(fields []string) bool { return len(fields) > 2 && slices.ContainsFunc(fields, isNumber) })
	isClear := three.Separator != table.Spaces || mostly(column(three.Records, 2), isNumber)
	if three.Fitting > 0 && isClear {
		return three
	}
	two := t.Head(hasTwoFields)
	if two.Fitting >= three.Fitting {
		return two
	}
	return three
}

// placeLeftover gives the user or the item, if only that one has no usual name, the one column that is left.
// It must stand where docs/input.md has it: the user before the item.
func (l *layout) placeLeftover() {
	spare := slices.DeleteFunc(l.spare(), func(at int) bool { return ratingRole.isNamed(table.Field(l.names, at)) })
	if len(spare) != 1 || otherRole.isNamed(table.Field(l.names, spare[0])) {
		return
	}
	user, item := l.at[userRole], l.at[itemRole]
	switch {
	case user == absent && spare[0] < item:
		l.at[userRole] = spare[0]
	case item == absent && user != absent && spare[0] > user:
		l.at[itemRole] = spare[0]
	}
}

// placeIDs puts the user and the item in the first two columns, and returns the columns after them.
func (l *layout) placeIDs() (rest []int, err error) {
	filled := usualWidth(l.rows)
	columns := l.spare()
	if len(columns) < 2 || columns[1] >= filled {
		oneField := fmt.Errorf("%s is one field, where a user and an item are needed", table.Quote(l.rows[0].Text))
		return nil, l.rows[0].Place.Fault(oneField)
	}
	l.at[userRole] = columns[0]
	l.at[itemRole] = columns[1]
	return columns[2:], nil
}

// placePairs takes columns without names as user and item, and the third or fourth as the time if it holds times.
func placePairs(l *layout, _ options) error {
	if l.names != nil {
		l.placeLeftover()
		return nil
	}
	rest, err := l.placeIDs()
	for _, at := range rest[:min(len(rest), 2)] {
		if l.at[timeRole] == absent && profileOf(l.column(at)).times {
			l.at[timeRole] = at
		}
	}
	return err
}

// placeRatings takes columns without names as user, item, rating and time, unless their values speak against it.
// A list without ratings has user, item and perhaps time.
func placeRatings(l *layout, o options) error {
	if l.names != nil {
		l.placeLeftover()
		return nil
	}
	rest, err := l.placeIDs()
	if err != nil || len(rest) == 0 {
		return err
	}
	third := profileOf(l.column(rest[0]))
	filled := usualWidth(l.rows)
	isEmpty := func(field string) bool { return field == "" }
	switch {
	case third.times && filled <= rest[0]+1:
		l.at[timeRole] = rest[0]
		return nil
	case third.times:
		return fmt.Errorf("%s holds times such as %s, not ratings; %s",
			l.name(rest[0]), table.Quote(l.column(rest[0])[0]), columnsHint)
	case countIf(l.column(rest[0]), isEmpty) == len(l.rows) && filled <= rest[0] && !o.missing.given:
		l.width = rest[0] // each line just ends with a separator
		return nil
	}
	if o.feedback != FeedbackImplicit {
		l.at[ratingRole] = rest[0]
	} else if holdsQuantities(l.column(rest[0])) {
		l.at[countRole] = rest[0]
	}
	return l.placeTime(third, rest[1:])
}

// placeTime takes the column after the ratings as the time, unless it or a later one could be the ratings.
func (l *layout) placeTime(ratings profile, rest []int) error {
	if len(rest) == 0 {
		return nil
	}
	filled := usualWidth(l.rows)
	if profileOf(l.column(rest[0])).times {
		l.at[timeRole] = rest[0]
		return nil
	}
	if filled <= rest[0] {
		return nil
	}
	for _, at := range rest {
		p := profileOf(l.column(at))
		couldBeRatings := p.largest <= starScale || p.largest <= percentScale && (p.largest < ratings.largest || !p.whole)
		isWide := filled > rest[0]+1
		if p.numeric && !p.times && (couldBeRatings || isWide) {
			return fmt.Errorf("has %d columns without names, and the ratings could be in more than one; %s; otherwise %s",
				l.width, matrixHint, columnsHint)
		}
	}
	l.at[timeRole] = rest[0]
	return nil
}

// settleValues decides what the values of a list are, once its columns have their roles.
// A list that has no ratings may hold no number of unknown meaning, since that could be them.
func (l *layout) settleValues(o options) error {
	if o.feedback == FeedbackRatings && l.at[countRole] != absent {
		l.move(countRole, ratingRole)
	}
	if l.at[ratingRole] != absent || l.at[countRole] != absent || o.feedback == FeedbackImplicit {
		return nil
	}
	unknown := slices.DeleteFunc(l.spare(), func(at int) bool { return !l.isUnknownNumber(at) })
	switch {
	case o.feedback == FeedbackRatings && len(l.spare()) == 0:
		return errors.New("has no column of ratings; a list of ratings needs a user, an item and a rating on each line")
	case o.feedback == FeedbackRatings:
		return l.refuse(ratingRole, append(unknown, l.spare()...), "cannot tell which column is the rating")
	case len(unknown) > 0:
		why := fmt.Sprintf("cannot tell what the numbers in %s mean", l.name(unknown[0]))
		return fmt.Errorf("%s; the columns are %s; if they are ratings, give %s; if a row only says that the user chose "+
			"the item, give --feedback implicit", why, l.describe(), l.exampleFlag(ratingRole, unknown))
	}
	return l.checkNoVerdicts()
}

// verdict matches ratings that are written as words, or with more than a number.
var verdict = lazyPattern(`^(?i:(dis|un)?liked?|love|hate|(thumbs?.?)?(up|down)|(very )?(good|bad|poor)|excellent|` +
	`positive|neutral|negative|[\d.,]+ ?(stars?|/ ?(5|10|100)|out of.*)|[★☆⭐*]+)$`)

// checkNoVerdicts keeps a dislike from being taken for a choice, only because it is no number.
func (l *layout) checkNoVerdicts() error {
	for _, at := range l.spare() {
		if mostly(l.column(at), verdict().MatchString) {
			return fmt.Errorf("%s holds ratings such as %s, which are not plain numbers; write them as numbers, or give "+
				"--feedback implicit if every row says that the user chose the item",
				l.name(at), table.Quote(l.column(at)[0]))
		}
	}
	return nil
}

func (l *layout) isUnknownNumber(at int) bool {
	name := table.Field(l.names, at)
	isKnown := name == "-" || endsAsID(name) || slices.ContainsFunc(
		[]role{otherRole, userRole, itemRole, timeRole}, func(r role) bool { return r.isNamed(name) })
	values := l.column(at)
	return !isKnown && holdsQuantities(values) && !profileOf(values).times
}
