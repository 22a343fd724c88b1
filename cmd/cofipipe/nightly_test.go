package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var nightlyRecipe = regexp.MustCompile("(?ms)^## Every night.*?^```sh\n(.*?)^```$")

// dayOfOrders returns what some of a shop's customers bought on one day. Most buy from their own shelf.
func dayOfOrders(day int) string {
	const orders, customers, products = 150, 300, 60
	rng := rand.New(rand.NewPCG(uint64(day), 0))
	text := "customer,product,time\n"
	for order := range orders {
		customer, product := rng.IntN(customers), rng.IntN(products)
		if rng.IntN(5) > 0 {
			product = product/4*4 + customer%4
		}
		text += fmt.Sprintf("%d,%d,%d\n", customer+1, product+1, 1_700_000_000+day*86_400+order)
	}
	return text
}

// newShop has the orders up to a day, and a run of them that is tagged prod.
func newShop(t *testing.T, lastDay int, stock []string) folder {
	f := newFolder(t)
	if err := os.Mkdir(f.path("days"), 0o777); err != nil {
		t.Fatal(err)
	}
	for day := range lastDay + 1 {
		f.write(fmt.Sprintf("days/%02d.csv", day), dayOfOrders(day))
	}
	f.write("products.csv", shelfTitles())
	f.write("in-stock.txt", strings.Join(stock, "\n"))
	f.must("run all --input days --tag prod")
	return f
}

// night adds a day's orders, and follows the recipe.
func (f folder) night(recipe string, day int) {
	today := fmt.Sprintf("%02d", day)
	f.write("days/"+today+".csv", dayOfOrders(day))
	for line := range strings.Lines(strings.ReplaceAll(recipe, "$TODAY", today)) {
		command, file, isRedirected := strings.Cut(strings.TrimSpace(line), " > ")
		if output := f.must(strings.TrimPrefix(command, "cofipipe ")); isRedirected {
			f.write(file, output)
		}
	}
}

func (f folder) bytesIn(name string) (total int64) {
	err := filepath.WalkDir(f.path(name), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	})
	if err != nil {
		f.Fatal(err)
	}
	return total
}

func TestThirtyNightsOfTheGuidesRecipe(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const firstNight, lastNight = 10, 39
	guide := strings.ReplaceAll(readFile(t, filepath.Join(repository, "docs", "guide.md")), "\r", "")
	recipe := nightlyRecipe.FindStringSubmatch(guide)[1]
	var stock []string
	for product := 15; product <= 64; product++ {
		stock = append(stock, fmt.Sprint(product))
	}
	f := newShop(t, firstNight-1, stock)
	for day := firstNight; day <= lastNight; day++ {
		f.night(recipe, day)
	}

	prod := f.run("show prod")
	if prod.Data.Test != 0 || prod.Number != f.run("show latest").Number || len(ask[[]run](f, "runs")) != 3 {
		t.Errorf("prod is %+v among\n%s", prod, f.must("runs"))
	}
	picks := f.parseCSV(f.read("lists.csv"))
	isSoldOut := func(pick record) bool { return !slices.Contains(stock, pick["item"]) }
	if len(picks) != 10*prod.Data.Users || slices.ContainsFunc(picks, isSoldOut) {
		t.Errorf("%d picks for %d customers, or some not in stock", len(picks), prod.Data.Users)
	}

	// One night's worth is what that night's two runs take.
	oneNight := newShop(t, lastNight-1, stock)
	oneNight.night(recipe, lastNight)
	oneNight.must("prune --keep-last 2 --exports")
	for _, name := range []string{"cofipipe.db", "cofipipe-export"} {
		got, worth := f.bytesIn(name), oneNight.bytesIn(name)
		t.Logf("%s has %d bytes, and one night's worth is %d", name, got, worth)
		if got > 3*worth {
			t.Errorf("%s has grown past three nights' worth", name)
		}
	}
}
