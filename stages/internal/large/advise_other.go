//go:build !linux

package large

func adviseHuge(from, to uintptr) {}
