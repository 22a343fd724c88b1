package storage

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages spares a large new array most of its page faults, which cost more than filling it.
func preferHugePages(memory []byte) {
	if len(memory) >= 2*pieceSize {
		toNextPage := -uintptr(unsafe.Pointer(&memory[0])) % uintptr(os.Getpagesize())
		_ = unix.Madvise(memory[toNextPage:], unix.MADV_HUGEPAGE) // only advice
	}
}
