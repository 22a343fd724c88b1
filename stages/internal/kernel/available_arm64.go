//go:build !purego

package kernel

var neon = routines{
	name:       "NEON",
	dot:        dotNEON,
	combine:    combineNEON,
	multiply:   multiplyNEON,
	divide:     dividePlain, // Go's assembler has no division of vectors
	gather:     gatherNEON,
	scatter:    scatterNEON,
	gradient:   gradientNEON,
	squares:    squaresNEON,
	descend:    descendNEON,
	prefetch:   prefetchNEON,
	outer:      outerNEON,
	firstAbove: firstAboveNEON,
}

// available lists the routines that this CPU runs, fastest first. Every arm64 CPU that Go supports has NEON.
func available() []routines { return []routines{neon, plain} }
