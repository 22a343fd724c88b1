package model

import (
	"slices"
	"strings"
	"sync"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// filter is the part of Options that says which items may be listed.
type filter struct {
	only, except []string
	hasOnly      bool
	genre        string
	minRatings   int
}

func (o Options) filter() filter {
	return filter{
		only:       o.Only,
		except:     o.Except,
		hasOnly:    o.Only != nil,
		genre:      strings.ToLower(o.Genre),
		minRatings: max(o.MinRatings, 0),
	}
}

func (f filter) equals(other filter) bool {
	return f.hasOnly == other.hasOnly && f.genre == other.genre && f.minRatings == other.minRatings &&
		slices.Equal(f.only, other.only) && slices.Equal(f.except, other.except)
}

// selection is the items that pass a filter.
type selection struct {
	filter
	items []int32 // in rising order

	mutex   sync.Mutex
	subsets map[*topn.Index]*topn.Index
}

// recentSelections are kept with their indexes, since a server asks with the same few filters again and again.
type recentSelections struct {
	mutex sync.Mutex
	all   []*selection // the most recently made first
}

const selectionsKept = 32

// selection returns the items that the options let pass.
func (m *Model) selection(o Options) *selection {
	wanted := o.filter()
	recent := &m.recent
	recent.mutex.Lock()
	defer recent.mutex.Unlock()
	if at := slices.IndexFunc(recent.all, func(s *selection) bool { return s.equals(wanted) }); at >= 0 {
		return recent.all[at]
	}
	wanted.only = slices.Clone(wanted.only) // the caller may change them
	wanted.except = slices.Clone(wanted.except)
	s := &selection{filter: wanted, items: m.passing(wanted), subsets: map[*topn.Index]*topn.Index{}}
	recent.all = slices.Insert(recent.all[:min(len(recent.all), selectionsKept-1)], 0, s)
	return s
}

// of returns an index of only the selected items.
func (s *selection) of(x *topn.Index) *topn.Index {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.subsets[x] == nil {
		s.subsets[x] = x.Subset(s.items)
	}
	return s.subsets[x]
}

func (m *Model) passing(f filter) []int32 {
	passes := slices.Repeat([]bool{!f.hasOnly}, len(m.items))
	for _, name := range f.only {
		for _, item := range m.named(name) {
			passes[item] = true
		}
	}
	for _, name := range f.except {
		for _, item := range m.named(name) {
			passes[item] = false
		}
	}
	items := []int32{}
	for item, count := range m.counts {
		if passes[item] && int(count) >= f.minRatings && (f.genre == "" || m.isOfGenre(item, f.genre)) {
			items = append(items, int32(item))
		}
	}
	return items
}

func (m *Model) isOfGenre(item int, genre string) bool {
	at := ratings.Find(m.titles.Items, m.items[item])
	return at >= 0 && hasGenre(m.titles.GenresAt(at), genre)
}

// named returns the items that an id or a whole title names. Several may share a title.
func (m *Model) named(name string) (items []int) {
	for _, id := range m.finder.All(name) {
		if item := m.catalogue.Find(id); item != lowrank.Unknown {
			items = append(items, item)
		}
	}
	return items
}

// Unknown returns those of the names that are neither the id nor the whole title of an item in the model.
func (m *Model) Unknown(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(m.named(name)) > 0 })
}
