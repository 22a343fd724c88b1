package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap is a few huge arrays, so collecting is cheap and Go's usual headroom of 100% is dear.
const (
	leastHeadroom        = 12 << 20 // so that a short command never collects
	leastHeadroomPercent = 4
	smallestHeap         = 4 << 20 // Go counts a smaller one as this
)

// paceCollections sets the headroom for the heap as it is, and does so again after each collection.
func paceCollections() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * leastHeadroom / max(live[0].Value.Uint64(), smallestHeap)
	debug.SetGCPercent(max(int(percent), leastHeadroomPercent))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollections() }, struct{}{})
}
