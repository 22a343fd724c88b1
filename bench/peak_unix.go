//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMB(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" { // in bytes there, and in KiB elsewhere
		return peak / 1e6
	}
	return peak * 1024 / 1e6
}
