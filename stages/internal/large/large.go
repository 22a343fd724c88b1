// Package large allocates the arrays that hold all ratings or all vectors.
package large

import "unsafe"

const hugePage = 2 << 20

// Make is make([]T, n), on huge pages where the system gives them only on request. Hot loops read
// these arrays at random, and with small pages they spend much of their time finding the page.
func Make[T any](n int) []T {
	values := make([]T, n)
	size := uintptr(n) * unsafe.Sizeof(*new(T))
	if size >= hugePage {
		start := uintptr(unsafe.Pointer(&values[0]))
		adviseHuge(pageStart(start), pageStart(start+size+hugePage-1))
	}
	return values
}

func pageStart(address uintptr) uintptr { return address - address%hugePage }
