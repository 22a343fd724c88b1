package ratings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Name returns an item's title, or "" if it has none.
func (t *Titles) Name(item string) string {
	if at := Find(t.Items, item); at >= 0 {
		return t.Names[at]
	}
	return ""
}

// ErrNoItem is the error for text that is neither an item's id nor part of a title.
var ErrNoItem = errors.New("no item has the id or title")

// Finder turns what a person types into an item id.
type Finder struct {
	titles *Titles
	items  []string
	forms  func() [][]string
}

// NewFinder finds items by their titles, or by id among the titles and the sorted items.
// Without titles, ids serve as titles.
func NewFinder(titles *Titles, items []string) *Finder {
	if len(titles.Items) == 0 {
		titles = &Titles{Items: items, Names: items}
	}
	return &Finder{titles, items, sync.OnceValue(func() (forms [][]string) {
		for _, name := range titles.Names {
			forms = append(forms, spellings(name))
		}
		return forms
	})}
}

// matches lists the titles that are the text, and those with words that start as the text does.
func (f *Finder) matches(text string) (whole, part []int) {
	wanted := spellings(text)[0]
	_, notNumber := strconv.Atoi(wanted) // a number is an unknown id, not a piece of a year or of another id
	for at, forms := range f.forms() {
		if f.titles.Names[at] == text || wanted != "" && slices.Contains(forms, wanted) && (notNumber != nil || wanted == text) {
			whole = append(whole, at)
		} else if wanted != "" && notNumber != nil && strings.Contains(" "+forms[0], " "+wanted) {
			part = append(part, at)
		}
	}
	return whole, part
}

// Find takes an id, a title or part of one. It forgives case, accents, punctuation, a missing year
// and the place of an article. A whole title beats a part of one, and among equals it picks none.
func (f *Finder) Find(text string) (string, error) { return f.find(text, true) }

// FindWhole is Find for a list that nobody checks: a film that the data lack must not pass for another.
func (f *Finder) FindWhole(text string) (string, error) { return f.find(text, false) }

func (f *Finder) find(text string, partly bool) (string, error) {
	if Find(f.items, text) >= 0 || Find(f.titles.Items, text) >= 0 {
		return text, nil
	}
	whole, part := f.matches(text)
	if len(whole) == 0 && partly {
		whole = part
	}
	switch {
	case len(whole) == 1:
		return f.titles.Items[whole[0]], nil
	case len(whole) == 0 && len(part) == 1:
		return "", fmt.Errorf("%w %q; the nearest is %s, %s", ErrNoItem, text, f.titles.Items[part[0]], f.titles.Names[part[0]])
	case len(whole) == 0:
		return "", fmt.Errorf("%w %q", ErrNoItem, text)
	}
	const most = 20
	list := ""
	for _, at := range whole[:min(most, len(whole))] {
		list += fmt.Sprintf("\n  %s  %s", f.titles.Items[at], f.titles.Names[at])
	}
	if len(whole) > most {
		list += fmt.Sprintf("\n  and %d more", len(whole)-most)
	}
	return "", fmt.Errorf("%q matches %d items; give the id of one:%s", text, len(whole), list)
}

var articles = strings.Fields("the a an le la les l il el los las der die das")

var brackets = regexp.MustCompile(`[()]`)

// spellings returns the plain forms of a title: all of it, then the name before any brackets,
// that name with the year, and any other name in brackets.
func spellings(title string) []string {
	var parts []string
	for _, part := range brackets.Split(title, -1) {
		if part = plain(part); part != "" {
			parts = append(parts, part)
		}
	}
	forms := []string{strings.Join(parts, " ")}
	if last := len(parts) - 1; last > 0 {
		forms = append(append(forms, parts[:last]...), parts[0]+" "+parts[last])
	}
	return forms
}

// plain reduces a name to lower-case words without accents or an article at either end.
func plain(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) || r == '\'' || r == '’' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(name))
	if comma := strings.LastIndex(name, ","); comma >= 0 && slices.Contains(articles, strings.TrimSpace(name[comma+1:])) {
		name = name[:comma]
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	if len(words) > 1 && slices.Contains(articles, words[0]) {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

// SpreadsheetText returns text that a spreadsheet will not run as a formula.
func SpreadsheetText(text string) string {
	if text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		if _, err := strconv.ParseInt(text, 10, 64); err != nil {
			return "'" + text
		}
	}
	return text
}
