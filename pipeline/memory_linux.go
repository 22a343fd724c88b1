package pipeline

import (
	"fmt"
	"os"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

// unreservedAddresses returns what ulimit -v leaves, beside what the runtime has reserved for itself.
func unreservedAddresses() (uint64, error) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &limit); err != nil || limit.Cur == unix.RLIM_INFINITY {
		return 0, memlimit.ErrNoLimit
	}
	sizes, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(sizes), &pages); err != nil {
		return 0, err
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	reserved := pages*uint64(os.Getpagesize()) - stats.HeapSys
	return limit.Cur - min(reserved, limit.Cur), nil
}
