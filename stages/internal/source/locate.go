package source

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Open opens ratings or another table: a file, gzipped or not, a pipe, or "-" for standard input.
// A folder or a zip archive stands for the ratings file in it, or for its parts.
// A pipe is read to its end at once.
func Open(path string) (*File, error) { return open(path, ratingsFile) }

// OpenTitles is Open for titles.
func OpenTitles(path string) (*File, error) { return open(path, titlesFile) }

// OpenAll opens one or more paths as the parts of one File, in the order given.
func OpenAll(paths []string) (*File, error) {
	if len(paths) == 0 {
		return nil, errors.New("no file is named")
	}
	parts, err := openEach(paths, Open)
	if err != nil {
		return nil, err
	}
	return joined(SomeOf(paths), parts), nil
}

// openEach opens every name, or none.
func openEach(names []string, open func(name string) (*File, error)) ([]*File, error) {
	var files []*File
	for _, name := range names {
		file, err := open(name)
		if err != nil {
			return nil, errors.Join(err, closeAll(files))
		}
		files = append(files, file)
	}
	return files, nil
}

func open(path string, want wanted) (*File, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return openOne(path, want)
	}
	names, err := want.choose(filesIn(path, folderDepth))
	if err != nil {
		return nil, Blame(path, err)
	}
	parts, err := openEach(names, func(name string) (*File, error) {
		return openOne(filepath.Join(path, name), want)
	})
	if err != nil {
		return nil, err
	}
	return joined(path, parts), nil
}

// openOne opens anything but a folder.
func openOne(path string, want wanted) (*File, error) {
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() {
		file.titles = func() *File { return titlesIn(filepath.Dir(path)) }
	}
	if !file.startsWith(zipMagic) {
		return file, nil
	}
	unzipped, err := file.unzip(want)
	if err != nil {
		return nil, errors.Join(Blame(file.Name, err), file.Close())
	}
	return unzipped, nil
}

// titlesIn returns the titles file of a folder, or nil.
func titlesIn(folder string) *File {
	for _, name := range titlesFile.among(filesIn(folder, 0)) {
		titles, err := openFile(filepath.Join(folder, name))
		if err == nil {
			return titles
		}
	}
	return nil
}

// folderDepth is how far below a folder its files are looked for. Unpacking often leaves them one level down.
const folderDepth = 1

// filesIn lists the files of a folder and of those up to depth levels below it, with slashes between the levels.
// Partitions such as year=2024, which Spark and Arrow write, do not count as levels.
func filesIn(folder string, depth int) []string {
	var names []string
	entries, _ := os.ReadDir(folder) // what cannot be listed cannot be offered
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
			continue
		}
		if depth == 0 {
			continue
		}
		below := depth - 1
		if strings.Contains(entry.Name(), "=") {
			below = depth
		}
		for _, name := range filesIn(filepath.Join(folder, entry.Name()), below) {
			names = append(names, entry.Name()+"/"+name)
		}
	}
	return names
}
