// Package large allocates the arrays that hold all ratings or all vectors.
package large

import "unsafe"

const hugePage = 2 << 20

// Make is make([]T, n), on huge pages where the system gives them only on request. Hot loops read
// these arrays at random, and with small pages they spend much of their time finding the page.
func Make[T any](n int) []T {
	values := make([]T, n)
	if size := uintptr(n) * unsafe.Sizeof(*new(T)); size >= hugePage {
		start := uintptr(unsafe.Pointer(&values[0]))
		adviseHuge(start&^(hugePage-1), (start+size+hugePage-1)&^(hugePage-1))
	}
	return values
}
