package export

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
)

// WriteFile makes a file appear whole or not at all. The temporary file is named by its content,
// so a repeat takes over what a killed export left, and two at once write the same bytes.
func WriteFile(path string, data []byte) error {
	part := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%x.part", filepath.Base(path), xxh3.Hash(data)))
	file, err := os.OpenFile(part, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(part)
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	err = os.Rename(part, path)
	if errors.Is(err, fs.ErrNotExist) { // the other one got there first
		_, err = os.Stat(path)
	}
	return err
}
