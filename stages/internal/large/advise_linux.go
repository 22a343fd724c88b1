package large

import "golang.org/x/sys/unix"

// adviseHuge gives only advice, so a refusal changes nothing.
func adviseHuge(from, to uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_HUGEPAGE)
}
