package ratings

import (
	"cmp"
	"slices"
	"strings"
)

// CompareIDs orders ids by length and then by bytes, which puts plain numbers in numeric order.
func CompareIDs(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// Find returns the position of id in sorted ids, or -1.
func Find(ids []string, id string) int {
	if at, found := slices.BinarySearchFunc(ids, id, CompareIDs); found {
		return at
	}
	return -1
}

// Positions returns where each of the sorted ids stands among the sorted known ones, or -1.
func Positions(ids, known []string) []int32 {
	positions := make([]int32, len(ids))
	at := 0
	for j, id := range ids {
		for at < len(known) && CompareIDs(known[at], id) < 0 {
			at++
		}
		positions[j] = -1
		if at < len(known) && known[at] == id {
			positions[j] = int32(at)
		}
	}
	return positions
}

// Union returns the sorted ids that are in either of two sorted lists.
func Union(a, b []string) []string {
	all := slices.Clone(a)
	for j, at := range Positions(b, a) {
		if at < 0 {
			all = append(all, b[j])
		}
	}
	slices.SortFunc(all, CompareIDs)
	return all
}
