package model_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

func newFinder() *model.Finder {
	titles := &ratings.Titles{
		Items: strings.Fields("1 2 3 4 5 6 7 8"),
		Names: []string{
			"Harbour, The (1972)", "Harbour: Part II, The (1974)", "Twin Peaks Inn (1997)", "Twin Peaks Inn (1997)",
			"Éclairs, Les (1995)", "Nine (N1ne) (1995)", "1984 (1956)", "Ferryman's Oath (1993)",
		},
	}
	return model.NewFinder(titles, []string{"1", "99"})
}

func TestFindForgivesSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"the harbour": "1", "HARBOUR (1972)": "1", "harbour part ii": "2", "les eclairs": "5", "éclair": "5",
		"n1ne": "6", "nine 1995": "6", "1984": "7", "ferrymans oath": "8", "99": "99", "3": "3",
	} {
		if got, err := newFinder().Find(text); got != want {
			t.Errorf("%q finds %q, %v; want %s", text, got, err, want)
		}
	}
}

func TestFindNeverGuesses(t *testing.T) {
	finder := newFinder()
	_, err := finder.Find("twin peaks")
	if err == nil || !strings.Contains(err.Error(), "3  Twin") || !strings.Contains(err.Error(), "4  Twin") {
		t.Errorf("an ambiguous title gives %v", err)
	}
	if item, err := finder.FindWhole("oath"); !errors.Is(err, model.ErrNoItem) {
		t.Errorf("part of a title passes for the whole of %s", item)
	}
	for _, text := range []string{"1995", "zebra", "arbour", "", "?"} {
		if _, err := finder.Find(text); !errors.Is(err, model.ErrNoItem) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
