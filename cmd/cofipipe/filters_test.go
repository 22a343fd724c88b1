package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// shelfTitles gives each item of makeChoices its shelf as a genre, and adds items 61 to 64, which nobody has chosen.
func shelfTitles() string {
	var text strings.Builder
	text.WriteString("item,title,genres\n")
	for i := range 64 {
		fmt.Fprintf(&text, "%d,Film %c%c,%s\n", i+1, 'A'+i/8, 'a'+i%8, shelfOf(fmt.Sprint(i+1)))
	}
	return text.String()
}

// shelfOf is the shelf of an item, or the one that a user prefers.
func shelfOf(id string) string {
	var n int
	fmt.Sscan(id, &n)
	return []string{"Horror", "Comedy", "Drama", "Western"}[(n-1)%4]
}

func newShopFolder(t *testing.T, flags string) (folder, testData) {
	f, data := newChoicesFolder(t, ratingsCSV)
	f.write("titles.csv", shelfTitles())
	f.must("run all --titles titles.csv --out out" + trainAndTest + flags)
	return f, data
}

func TestAFilterGivesTheBestOfWhatPasses(t *testing.T) {
	t.Parallel()
	f, _ := newShopFolder(t, "")
	only := strings.Fields("3 4 7 8 11 12 15 16 19 20 23 24 27 28 64")
	f.write("stock.txt", strings.Join(only, "\n")+"\nno such film\n")
	f.write("gone.txt", "8\nfilm bd\n") // and 12, by its title
	for flags, passes := range map[string]func(item string) bool{
		"--only stock.txt":  func(item string) bool { return slices.Contains(only, item) },
		"--except gone.txt": func(item string) bool { return item != "8" && item != "12" },
		"--genre WESTERN":   func(item string) bool { return shelfOf(item) == "Western" },
		"--only stock.txt --except gone.txt --genre western": func(item string) bool {
			return slices.Contains(strings.Fields("4 16 20 24 28 64"), item)
		},
	} {
		for _, query := range []string{
			"recommend --user 4 --include-rated",
			"recommend --user 4 --include-rated --rank-by rating",
			"recommend --user nobody",
			"similar 32 --min-ratings 0",
		} {
			all := itemsOf(ask[[]pick](f, query+" --top 100"))
			want := slices.DeleteFunc(all, func(item string) bool { return !passes(item) })[:5]
			if got := itemsOf(ask[[]pick](f, query+" --top 5 "+flags)); !slices.Equal(got, want) {
				t.Errorf("%s %s lists %v, want %v", query, flags, got, want)
			}
		}
	}

	// The rule against rare neighbours gives way to a full list.
	if picks := ask[[]pick](f, "similar 32 --top 15 --only stock.txt"); len(picks) != len(only) {
		t.Errorf("only %d of the %d items in stock are listed", len(picks), len(only))
	}
	f.expectMatch(f.exits(0, "recommend --all --only stock.txt").stderr.String(), `1 of the 16 lines .*no such film`)
	f.expectMatch(f.exits(2, "recommend --all --genre jazz").stderr.String(), `Comedy.*Western`)
	f.write("empty.txt", "")
	if picks := ask[[]pick](f, "recommend --user 4 --only empty.txt"); len(picks) > 0 {
		t.Errorf("an empty stock gives %v", picks)
	}
}

func TestANewItemGoesToThoseWhoLikeItsGenre(t *testing.T) {
	t.Parallel()
	f, data := newShopFolder(t, "")
	f.write("new.txt", "61\n62\n63\n64\n")
	score := f.exportedScoring(data, "rank_")
	right := 0
	for _, p := range ask[[]struct {
		rankedPick
		New bool
	}](f, "recommend --all --top 1 --only new.txt") {
		f.expectNear("the exported score", score(p.User, p.Item), p.Score, rounding)
		if p.New && p.User != "stranger" && shelfOf(p.Item) == shelfOf(p.User) {
			right++
		}
	}
	if right < 115 {
		t.Errorf("only %d of 120 users get the new item of their own shelf", right)
	}
	for _, p := range ask[[]pick](f, "similar 61") {
		if shelfOf(p.Item) != "Horror" {
			t.Errorf("item %s is a neighbour of the new horror film", p.Item)
		}
	}
	if p := ask[[]prediction](f, "predict --user 1 --item 61")[0]; p.Fallback != "new item" {
		t.Errorf("the prediction is %+v", p)
	}
	f.must("run evaluate --new-items none")
	if p := ask[[]prediction](f, "predict --user 1 --item 61")[0]; p.Fallback != "unknown item" {
		t.Errorf("with no new items, the prediction is %+v", p)
	}
}

func TestSimilarForEveryItemAndForAUser(t *testing.T) {
	t.Parallel()
	f, _ := newShopFolder(t, "")
	every := f.parseCSV(f.must("similar --all --top 2"))
	for _, item := range []string{"1", "30", "64"} {
		var got []string
		for _, row := range every {
			if row["similar_to"] == item {
				got = append(got, row["item"])
			}
		}
		if want := itemsOf(ask[[]pick](f, "similar --top 2 "+item)); !slices.Equal(got, want) {
			t.Errorf("the nearest to %s are %v, want %v", item, got, want)
		}
	}

	users := map[string]record{}
	for _, row := range f.parseCSV(f.read("out/rank_users.csv")) {
		users[row["user"]] = row
	}
	f.write("others.txt", "6\n")
	neighbours := ask[[]pick](f, "similar --user 2 --metric euclidean --except others.txt")
	for _, n := range neighbours {
		squares := 0.0
		for column := range users["2"] {
			if column != "user" {
				squares += math.Pow(users["2"].number(column)-users[n.User].number(column), 2)
			}
		}
		f.expectNear("the distance to user "+n.User, n.Score, math.Sqrt(squares), rounding)
		if shelfOf(n.User) != shelfOf("2") || n.User == "2" || n.User == "6" || len(neighbours) != 5 {
			t.Errorf("the neighbours are %+v", neighbours)
		}
	}
	f.exits(2, "similar --user 2 --all")
	f.exits(2, "similar --user 2 --genre horror")
}
