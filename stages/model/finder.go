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
	titles *ratings.Titles
	items  [][]string
	index  func() *titleIndex // made on first use
}

// NewFinder finds items by their titles, or by id among the titles and some sorted lists of items.
// Without titles, ids serve as titles.
func NewFinder(titles *ratings.Titles, items ...[]string) *Finder {
	if len(titles.Items) == 0 {
		ids := slices.Concat(items...)
		titles = &ratings.Titles{Items: ids, Names: ids}
	} else {
		items = append(items, titles.Items)
	}
	index := sync.OnceValue(func() *titleIndex { return newTitleIndex(titles.Names) })
	return &Finder{titles: titles, items: items, index: index}
}

// Find takes an id, a title or part of one. It forgives case, accents, punctuation, a missing year
// and the place of an article. A whole title beats a part of one, and among equals it picks none.
func (f *Finder) Find(text string) (string, error) {
	if id, ok := f.asID(text); ok {
		return id, nil
	}
	if whole := f.whole(text); len(whole) > 0 {
		return f.theOnly(text, whole)
	}
	return f.theOnly(text, f.partly(text))
}

// FindWhole is Find for a list that nobody checks: a film that the data lack must not pass for another.
func (f *Finder) FindWhole(text string) (string, error) {
	if id, ok := f.asID(text); ok {
		return id, nil
	}
	if whole := f.whole(text); len(whole) > 0 {
		return f.theOnly(text, whole)
	}
	if part := f.partly(text); len(part) == 1 {
		id, title := f.titles.Items[part[0]], f.titles.Names[part[0]]
		return "", fmt.Errorf("%w %q; the nearest is %s, %s", ErrNoItem, text, id, title)
	}
	return f.theOnly(text, nil)
}

// All is FindWhole that returns every match, which may be none.
func (f *Finder) All(text string) (ids []string) {
	if id, ok := f.asID(text); ok {
		return []string{id}
	}
	for _, at := range f.whole(text) {
		ids = append(ids, f.titles.Items[at])
	}
	return ids
}

func (f *Finder) asID(text string) (id string, ok bool) {
	id = canonicalID(text, f.items...)
	return id, slices.ContainsFunc(f.items, func(ids []string) bool { return ratings.Find(ids, id) >= 0 })
}

// whole lists the titles that are the text.
func (f *Finder) whole(text string) []int {
	wanted := spellings(text)[0]
	if isWords(wanted) || wanted == text {
		return f.index().places[wanted]
	}
	return f.index().places[asItStands+text]
}

// partly lists the titles with words that start as the text does.
func (f *Finder) partly(text string) (places []int) {
	wanted := spellings(text)[0]
	if !isWords(wanted) {
		return nil
	}
	for at, title := range f.index().plain {
		if strings.Contains(" "+title, " "+wanted) {
			places = append(places, at)
		}
	}
	return places
}

// isWords says whether a plain form is more than a number. A number is an unknown id or a whole title,
// and never a piece of a year or of another id.
func isWords(plain string) bool {
	_, err := strconv.Atoi(plain)
	return plain != "" && err != nil
}

// titleIndex holds the titles in the forms that are searched.
type titleIndex struct {
	plain  []string         // of each title, all of it
	places map[string][]int // of the titles with each spelling
}

// asItStands marks a title that has no words, such as "$9.99", among the spellings.
const asItStands = "="

func newTitleIndex(names []string) *titleIndex {
	index := &titleIndex{places: make(map[string][]int, len(names))}
	for at, name := range names {
		forms := spellings(name)
		index.plain = append(index.plain, forms[0])
		if !isWords(forms[0]) {
			forms = append(forms, asItStands+name)
		}
		for j, form := range forms {
			if form != "" && !slices.Contains(forms[:j], form) {
				index.places[form] = append(index.places[form], at)
			}
		}
	}
	return index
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
