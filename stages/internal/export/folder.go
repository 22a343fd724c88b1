// Package export writes a model in files that other tools read.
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

	"github.com/zeebo/xxh3"

	"github.com/cofipipe/cofipipe/stages/model"
)

const (
	manifestName = "manifest.json"
	writer       = "cofipipe"
)

// manifest says how to use the files. It is also the proof of which files are ours to replace.
type manifest struct {
	WrittenBy     string                       `json:"written_by"`
	Formula       string                       `json:"formula"`
	Unknown       string                       `json:"unknown_ids"`
	Text          string                       `json:"csv_text"`
	Visits        string                       `json:"visits,omitempty"`
	Mean          float32                      `json:"mean"`
	Min           float32                      `json:"min"`
	Max           float32                      `json:"max"`
	UnratedOffset float32                      `json:"unrated_item_offset"`
	Rank          int                          `json:"rank"`
	Settings      map[string]any               `json:"settings"`
	Run           string                       `json:"fingerprint"`
	Files         map[string]map[string]string `json:"files"` // by format, then name: the hash
	Replacing     []string                     `json:"replacing,omitempty"`
}

// Folder is where one run's files go.
type Folder struct {
	Path string
	Run  string // tells this run's model from any other
}

// Has says whether the run's files of a format are there and unchanged.
func (f Folder) Has(format string) bool {
	m, err := f.manifest()
	for name, hash := range m.Files[format] {
		if found, _ := f.hash(name); found != hash {
			return false
		}
	}
	return err == nil && m.Run == f.Run && len(m.Files[format]) > 0 && m.Replacing == nil
}

// Write puts the files and a manifest in the folder, and returns the files' hashes. It replaces or
// removes only files that an export wrote and nobody has changed since, and checks that first.
func (f Folder) Write(format string, files map[string][]byte, m *model.Model, settings map[string]any) (map[string]string, error) {
	old, err := f.manifest()
	if err != nil {
		return nil, err
	}
	next := manifest{WrittenBy: writer, Mean: m.Offsets.Mean, Min: m.Min, Max: m.Max, UnratedOffset: m.Offsets.Unrated,
		Formula: "prediction = clip(mean + user offset + item offset + dot(user factors, item factors), min, max)",
		Unknown: "a user who is not listed has offset 0, an item unrated_item_offset, and both have zero factors",
		Text:    "in CSV, a ' is put before text that starts with =, +, - or @, so that spreadsheets keep it text",
		Rank:    m.Factors.Rank, Settings: settings, Run: f.Run, Files: map[string]map[string]string{format: {}}}
	if len(m.Visits) > 0 {
		next.Visits = "before clipping, add each shift in visits.csv of that user with start <= time < start + seconds"
	}
	ours, stale := slices.Clone(old.Replacing), []string{}
	for oldFormat, hashes := range old.Files {
		ours = slices.AppendSeq(ours, maps.Values(hashes))
		if old.Run != f.Run {
			stale = slices.AppendSeq(stale, maps.Keys(hashes))
		} else if oldFormat != format {
			next.Files[oldFormat] = hashes
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		next.Files[format][name] = hashText(xxh3.Hash128(files[name]))
		found, err := f.hash(name)
		if err != nil || found != "" && found != next.Files[format][name] && !slices.Contains(ours, found) {
			return nil, cmp.Or(err, f.foreign(name))
		} else if found != "" && found != next.Files[format][name] {
			next.Replacing = append(next.Replacing, found)
		}
	}
	if err := os.MkdirAll(f.Path, 0o777); err != nil {
		return nil, err
	}
	for _, name := range stale { // beside the new manifest they would pass for this run's
		if found, _ := f.hash(name); slices.Contains(ours, found) && files[name] == nil && filepath.Base(name) == name {
			err = cmp.Or(err, os.Remove(filepath.Join(f.Path, name)))
		}
	}
	// Until the last file is in place, the manifest vouches for both the old bytes and the new.
	if next.Replacing != nil && err == nil {
		err = f.putManifest(next)
	}
	for name, data := range files {
		if err == nil {
			err = f.put(name, data)
		}
	}
	if next.Replacing = nil; err == nil {
		err = f.putManifest(next)
	}
	return next.Files[format], err
}

func (f Folder) foreign(name string) error {
	return fmt.Errorf("export would overwrite %s, which it did not write or which has been changed: move it, or give another --out",
		filepath.Join(f.Path, name))
}

func (f Folder) manifest() (m manifest, err error) {
	data, err := os.ReadFile(filepath.Join(f.Path, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err == nil && (json.Unmarshal(data, &m) != nil || m.WrittenBy != writer) {
		err = f.foreign(manifestName)
	}
	return m, err
}

func (f Folder) putManifest(m manifest) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(m); err != nil {
		return err
	}
	return f.put(manifestName, text.Bytes())
}

func hashText(hash xxh3.Uint128) string { return fmt.Sprintf("%x", hash.Bytes()) }

// hash returns a file's hash, or "" if there is no such file.
func (f Folder) hash(name string) (string, error) {
	file, err := os.Open(filepath.Join(f.Path, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	hasher := xxh3.New()
	_, err = io.Copy(hasher, file)
	return hashText(hasher.Sum128()), err
}

func (f Folder) put(name string, data []byte) error {
	return WriteFile(filepath.Join(f.Path, name), data)
}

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
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err = os.Rename(part, path); errors.Is(err, fs.ErrNotExist) { // the other one got there first
		_, err = os.Stat(path)
	}
	return err
}
