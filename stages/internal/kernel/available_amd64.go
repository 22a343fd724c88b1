//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// available lists the routines that this CPU runs, fastest first.
func available() []routines {
	avx2 := routines{"AVX2", dotAVX2, combineAVX2, multiplyAVX2, divideAVX2, gatherAVX2, scatterAVX2,
		gradientAVX2, squaresAVX2, descendAVX2, prefetchAVX2, outerAVX2, firstAboveAVX2}
	avx512 := routines{"AVX-512", dotAVX512, combineAVX512, multiplyAVX512, divideAVX512, gatherAVX512, scatterAVX512,
		gradientAVX512, squaresAVX512, descendAVX512, prefetchAVX512, outerAVX512, firstAboveAVX512}
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return []routines{plain}
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512VL || !cpu.X86.HasAVX512DQ:
		return []routines{avx2, plain}
	}
	return []routines{avx512, avx2, plain}
}
