package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
)

const (
	manifestName = "manifest.json"
	writer       = "cofipipe"
)

// folder is where one run's files go.
type folder struct {
	path        string
	fingerprint string // tells this run's model from any other
	listName    string // of the manifest, if it is not the usual one
}

func (f folder) manifestName() string { return cmp.Or(f.listName, manifestName) }

// has says whether the run's files of a format are there and unchanged.
func (f folder) has(format string) bool {
	m, err := f.readManifest()
	if err != nil || m.Fingerprint != f.fingerprint || len(m.Files[format]) == 0 || m.Replacing != nil {
		return false
	}
	for name, hash := range m.Files[format] {
		if found, _ := f.hash(name); found != hash {
			return false
		}
	}
	return true
}

// write puts the files and a manifest in the folder, and returns the files' hashes. It replaces or
// removes only files that an export wrote and nobody has changed since, and checks that first.
func (f folder) write(format string, files map[string]Content, about description) (map[string]string, error) {
	old, err := f.readManifest()
	if err != nil {
		return nil, err
	}
	drafts, err := f.draft(files)
	hashes := map[string]string{}
	for name, d := range drafts {
		defer d.discard()
		hashes[name] = d.hash
	}
	if err != nil {
		return nil, err
	}
	next := manifest{WrittenBy: writer, description: about, Fingerprint: f.fingerprint, Files: map[string]map[string]string{}}
	if old.Fingerprint == f.fingerprint { // the same run's other formats stay
		maps.Copy(next.Files, old.Files)
	}
	next.Files[format] = hashes
	next.Replacing, err = f.toReplace(hashes, old)
	if err != nil {
		return nil, err
	}

	if err := f.removeStale(old, next); err != nil {
		return nil, err
	}
	// Until the last file is in place, the manifest vouches for both the old bytes and the new.
	if next.Replacing != nil {
		if err := f.writeManifest(next); err != nil {
			return nil, err
		}
	}
	for _, d := range drafts {
		if err := d.commit(); err != nil {
			return nil, err
		}
	}
	next.Replacing = nil
	return hashes, f.writeManifest(next)
}

// draft writes the files side by side, so that one is worded while another waits for the disk.
// It returns the drafts that it has made even with an error.
func (f folder) draft(files map[string]Content) (map[string]*draft, error) {
	if err := os.MkdirAll(f.path, 0o777); err != nil {
		return nil, err
	}
	drafts := map[string]*draft{}
	var mutex sync.Mutex
	var group errgroup.Group
	for name, content := range files {
		group.Go(func() error {
			d, err := newDraft(filepath.Join(f.path, name), f.fingerprint, content)
			if err != nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			drafts[name] = d
			return nil
		})
	}
	err := group.Wait()
	return drafts, err
}

// toReplace returns the hashes of the files that the new ones will replace, or an error if one is not ours.
func (f folder) toReplace(hashes map[string]string, old manifest) (replaced []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(hashes)) {
		found, err := f.hash(name)
		switch {
		case err != nil:
			return nil, err
		case found == "" || found == hashes[name]:
		case old.vouchesFor(found):
			replaced = append(replaced, found)
		default:
			return nil, f.foreign(name)
		}
	}
	return replaced, nil
}

// removeStale removes our files that the next manifest does not list. Beside it they would pass for its run's.
func (f folder) removeStale(old, next manifest) error {
	kept := next.names()
	for _, name := range old.names() {
		if slices.Contains(kept, name) || filepath.Base(name) != name {
			continue
		}
		if found, _ := f.hash(name); !old.vouchesFor(found) {
			continue
		}
		if err := os.Remove(filepath.Join(f.path, name)); err != nil {
			return err
		}
	}
	return nil
}

func (m manifest) vouchesFor(hash string) bool {
	ours := slices.Clone(m.Replacing)
	for _, hashes := range m.Files {
		ours = slices.AppendSeq(ours, maps.Values(hashes))
	}
	return hash != "" && slices.Contains(ours, hash)
}

func (m manifest) names() (names []string) {
	for _, hashes := range m.Files {
		names = slices.AppendSeq(names, maps.Keys(hashes))
	}
	return names
}

func (f folder) foreign(name string) error {
	return fmt.Errorf("export would overwrite %s, which it did not write or which has been changed: "+
		"move it, or name another folder", filepath.Join(f.path, name))
}

// readManifest returns an empty manifest if there is none.
func (f folder) readManifest() (m manifest, err error) {
	var data []byte
	err = retryWhileInUse(func() (err error) {
		data, err = os.ReadFile(filepath.Join(f.path, f.manifestName()))
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err != nil {
		return m, err
	}
	if json.Unmarshal(data, &m) != nil || m.WrittenBy != writer {
		return m, f.foreign(f.manifestName())
	}
	return m, nil
}

func (f folder) writeManifest(m manifest) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(m); err != nil {
		return err
	}
	return WriteFile(filepath.Join(f.path, f.manifestName()), text.Bytes())
}

func hashText(hash xxh3.Uint128) string { return fmt.Sprintf("%x", hash.Bytes()) }

// hash returns a file's hash, or "" if there is no such file.
func (f folder) hash(name string) (string, error) {
	file, err := openFile(filepath.Join(f.path, name), os.O_RDONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	hasher := xxh3.New()
	_, err = io.Copy(hasher, file)
	return hashText(hasher.Sum128()), err
}
