package boltfile

import (
	"os"

	"golang.org/x/sys/windows"
)

// makeSparse lets the unwritten parts of a file take no room. bbolt lengthens the file to the size of its
// mapping, which is a power of two, so a store of 520 MiB would otherwise need 1 GiB.
func makeSparse(file *os.File) {
	var returned uint32
	// This fails on FAT, where the room is then needed until the commit ends.
	_ = windows.DeviceIoControl(windows.Handle(file.Fd()), windows.FSCTL_SET_SPARSE, nil, 0, nil, 0, &returned, nil)
}
