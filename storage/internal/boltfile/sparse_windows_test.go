package boltfile

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"
)

func supportsSparseFiles(t *testing.T, path string) bool {
	root := windows.StringToUTF16Ptr(filepath.VolumeName(path) + `\`)
	var flags uint32
	check(t, windows.GetVolumeInformation(root, nil, 0, nil, nil, &flags, nil, 0))
	return flags&windows.FILE_SUPPORTS_SPARSE_FILES != 0
}

func TestMappingTakesNoRoom(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	if !supportsSparseFiles(t, path) {
		t.Skip("the volume has no sparse files")
	}
	db, err := OpenForWriting(path, 64<<20)
	check(t, err)
	check(t, db.Close())
	info, err := os.Stat(path)
	check(t, err)
	if info.Sys().(*syscall.Win32FileAttributeData).FileAttributes&windows.FILE_ATTRIBUTE_SPARSE_FILE == 0 {
		t.Errorf("the file of %d bytes is not sparse", info.Size())
	}
}
