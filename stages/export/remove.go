package export

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/storage"
)

// IsUnchanged says whether a folder holds an export of the run with the given identity, with no file
// changed and none added.
func IsUnchanged(path string, run storage.Key) bool {
	f := folder{path: path}
	m, err := f.readManifest()
	if err != nil || !strings.HasPrefix(m.Fingerprint, string(run)) {
		return false
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return false
	}
	names := m.names()
	for _, entry := range entries {
		if entry.Name() == manifestName {
			continue
		}
		if hash, _ := f.hash(entry.Name()); !slices.Contains(names, entry.Name()) || !m.vouchesFor(hash) {
			return false
		}
	}
	return true
}

// Remove removes an export that IsUnchanged. Its manifest goes last, so that an interrupted removal can be finished.
func Remove(path string) error {
	m, err := folder{path: path}.readManifest()
	if err != nil {
		return err
	}
	for _, name := range append(m.names(), manifestName) {
		err := os.Remove(filepath.Join(path, filepath.Base(name)))
		if err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	return os.Remove(path)
}
