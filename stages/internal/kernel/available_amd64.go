//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var avx2 = routines{
	name:       "AVX2",
	dot:        dotAVX2,
	combine:    combineAVX2,
	multiply:   multiplyAVX2,
	divide:     divideAVX2,
	gather:     gatherAVX2,
	scatter:    scatterAVX2,
	gradient:   gradientAVX2,
	squares:    squaresAVX2,
	descend:    descendAVX2,
	prefetch:   prefetchAVX2,
	outer:      outerAVX2,
	firstAbove: firstAboveAVX2,
	rough:      roughAVX2,
}

var avx512 = routines{
	name:       "AVX-512",
	dot:        dotAVX512,
	combine:    combineAVX512,
	multiply:   multiplyAVX512,
	divide:     divideAVX512,
	gather:     gatherAVX512,
	scatter:    scatterAVX512,
	gradient:   gradientAVX512,
	squares:    squaresAVX512,
	descend:    descendAVX512,
	prefetch:   prefetchAVX512,
	outer:      outerAVX512,
	firstAbove: firstAboveAVX512,
	rough:      roughAVX2,
}

// available lists the routines that this CPU runs, fastest first.
func available() []routines {
	hasAVX2 := cpu.X86.HasAVX2 && cpu.X86.HasFMA
	hasAVX512 := cpu.X86.HasAVX512F && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512DQ
	switch {
	case hasAVX2 && hasAVX512:
		return []routines{avx512, avx2, plain}
	case hasAVX2:
		return []routines{avx2, plain}
	}
	return []routines{plain}
}
