package model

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

	"github.com/cofipipe/cofipipe/stages/ratings"
)

// ErrNoItem is the error for text that is neither an item's id nor part of a title.
var ErrNoItem = errors.New("no item has the id or title")

// Finder turns what a person types into an item id.
type Finder struct {
	titles    *ratings.Titles
	items     []string
	spellings func() [][]string // of each title; worked out on first use
}

// NewFinder finds items by their titles, or by id among the titles and the sorted items.
// Without titles, ids serve as titles.
func NewFinder(titles *ratings.Titles, items []string) *Finder {
	if len(titles.Items) == 0 {
		titles = &ratings.Titles{Items: items, Names: items}
	}
	spellAll := func() (all [][]string) {
		for _, name := range titles.Names {
			all = append(all, spellings(name))
		}
		return all
	}
	return &Finder{titles: titles, items: items, spellings: sync.OnceValue(spellAll)}
}

// Find takes an id, a title or part of one. It forgives case, accents, punctuation, a missing year
// and the place of an article. A whole title beats a part of one, and among equals it picks none.
func (f *Finder) Find(text string) (string, error) {
	if f.isID(text) {
		return text, nil
	}
	whole, part := f.matches(text)
	if len(whole) == 0 {
		return f.theOnly(text, part)
	}
	return f.theOnly(text, whole)
}

// FindWhole is Find for a list that nobody checks: a film that the data lack must not pass for another.
func (f *Finder) FindWhole(text string) (string, error) {
	if f.isID(text) {
		return text, nil
	}
	whole, part := f.matches(text)
	if len(whole) == 0 && len(part) == 1 {
		return "", fmt.Errorf("%w %q; the nearest is %s, %s", ErrNoItem, text, f.titles.Items[part[0]], f.titles.Names[part[0]])
	}
	return f.theOnly(text, whole)
}

func (f *Finder) isID(text string) bool {
	return ratings.Find(f.items, text) >= 0 || ratings.Find(f.titles.Items, text) >= 0
}

// matches lists the titles that are the text, and those with words that start as the text does.
func (f *Finder) matches(text string) (whole, part []int) {
	wanted := spellings(text)[0]
	// A number is an unknown id or a whole title. It is never a piece of a year or of another id.
	_, err := strconv.Atoi(wanted)
	isWords := wanted != "" && err != nil
	isBareNumber := err == nil && wanted == text
	for at, spelled := range f.spellings() {
		switch {
		case f.titles.Names[at] == text, (isWords || isBareNumber) && slices.Contains(spelled, wanted):
			whole = append(whole, at)
		case isWords && strings.Contains(" "+spelled[0], " "+wanted):
			part = append(part, at)
		}
	}
	return whole, part
}

// theOnly returns the id of the one match, or an error that lists them.
func (f *Finder) theOnly(text string, matches []int) (string, error) {
	const mostListed = 20
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("%w %q", ErrNoItem, text)
	case 1:
		return f.titles.Items[matches[0]], nil
	}
	var list strings.Builder
	for _, at := range matches[:min(mostListed, len(matches))] {
		fmt.Fprintf(&list, "\n  %s  %s", f.titles.Items[at], f.titles.Names[at])
	}
	if len(matches) > mostListed {
		fmt.Fprintf(&list, "\n  and %d more", len(matches)-mostListed)
	}
	return "", fmt.Errorf("%q matches %d items; give the id of one:%s", text, len(matches), &list)
}

var (
	articles = strings.Fields("the a an le la les l il el los las der die das")
	brackets = regexp.MustCompile(`[()]`)
)

// spellings returns the plain forms of a title: all of it, then the name before any brackets,
// any other name in brackets, and the first name with the year.
func spellings(title string) []string {
	var parts []string
	for _, part := range brackets.Split(title, -1) {
		if words := plain(part); words != "" {
			parts = append(parts, words)
		}
	}
	forms := []string{strings.Join(parts, " ")}
	if last := len(parts) - 1; last > 0 {
		forms = append(forms, parts[:last]...)
		forms = append(forms, parts[0]+" "+parts[last])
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
