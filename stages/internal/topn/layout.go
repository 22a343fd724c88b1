package topn

import "github.com/cofipipe/cofipipe/stages/internal/kernel"

// The screen's matrix product is rough where the CPU gains by that, and otherwise of floats. For those, an item's
// offset is one more column, in which every query has a 1.

func (x *Index) isRough() bool { return kernel.HasRoughProducts() && x.used > 0 }

// laidOutItems are a stretch's items in one of the two forms.
type laidOutItems struct {
	count   int
	longest float32
	rough   kernel.RoughItems
	floats  kernel.Panels
}

func (x *Index) layOutItems(items []int32, longest float32) *laidOutItems {
	all := &laidOutItems{count: len(items), longest: longest}
	item := func(j int) ([]float32, float32) { return x.vector(items[j])[:x.used], x.offset(items[j]) }
	if x.isRough() {
		all.rough = kernel.NewRoughItems(len(items), x.used, longest, item)
		return all
	}
	all.floats = kernel.NewPanels(len(items), x.used+1)
	for j := range items {
		vector, offset := item(j)
		all.floats.Set(j, 0, vector...)
		all.floats.Set(j, x.used, offset)
	}
	return all
}

type laidOutQueries struct {
	isRough bool
	rough   kernel.RoughQueries
	floats  kernel.Panels
}

func (x *Index) layOutQueries(queries []Query) *laidOutQueries {
	all := &laidOutQueries{isRough: x.isRough()}
	vector := func(q int) []float32 { return queries[q].Vector[:min(x.used, len(queries[q].Vector))] }
	if all.isRough {
		all.rough = kernel.NewRoughQueries(len(queries), x.used, vector)
		return all
	}
	all.floats = kernel.NewPanels(len(queries), x.used+1)
	for q := range queries {
		all.floats.Set(q, 0, vector(q)...)
		all.floats.Set(q, x.used, 1)
	}
	return all
}

// multiply fills a row of products for each of a group of queries.
func (all *laidOutQueries) multiply(products kernel.Matrix, first int, items *laidOutItems) {
	if all.isRough {
		kernel.RoughProducts(products, all.rough, first, items.rough)
		return
	}
	kernel.Products(products, all.floats, first, items.floats, 0, items.count)
}

// doubt is the most by which a query's products can be too low, apart from the rounding of floats.
func (all *laidOutQueries) doubt(q int, length float32, items *laidOutItems) float32 {
	if !all.isRough {
		return 0
	}
	own := all.rough.Errors[q]
	return own*items.longest + (length+own)*items.rough.Error
}
