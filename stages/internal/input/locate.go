package input

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A wanted is a kind of file to look for in a folder or an archive.
type wanted struct {
	what  string
	names []string // the best first
}

var (
	ratingsFile = wanted{"ratings", []string{"u.data", "ratings.dat", "ratings.csv", "ratings.tsv", "ratings.txt", "rating.csv", "ex8_movies.mat"}}
	titlesFile  = wanted{"titles", []string{"u.item", "movies.dat", "movies.csv", "movie_ids.txt"}}
)

// Open opens ratings, pairs or factors: a file, gzipped or not, a pipe, or "-" for standard input.
// A folder or a zip archive stands for the ratings file in it. A pipe is read to its end at once.
func Open(path string) (*Source, error) { return open(path, ratingsFile) }

// OpenTitles is Open for titles.
func OpenTitles(path string) (*Source, error) { return open(path, titlesFile) }

// TitlesBeside returns the titles file next to the source, or nil. Close it, and read it before closing s.
func (s *Source) TitlesBeside() *Source {
	if s.titles == nil {
		return nil
	}
	return s.titles()
}

func open(name string, want wanted) (*Source, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		found, err := want.only(filesIn(name, true))
		if err != nil {
			return nil, blame(name, err)
		}
		name = filepath.Join(name, found)
	}
	s, err := openFile(name)
	if err != nil {
		return nil, err
	}
	magic := make([]byte, 4)
	if _, err := s.stored.ReadAt(magic, 0); err == nil && string(magic) == "PK\x03\x04" {
		member, err := s.unzip(want)
		if err != nil {
			return nil, errors.Join(blame(s.Name, err), s.Close())
		}
		return member, nil
	}
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		s.titles = func() *Source {
			folder := filepath.Dir(name)
			for _, found := range titlesFile.among(filesIn(folder, false)) {
				if titles, err := openFile(filepath.Join(folder, found)); err == nil {
					return titles
				}
			}
			return nil
		}
	}
	return s, nil
}

// filesIn lists the files of a folder, and if asked those one level down, where unpacking often leaves them.
func filesIn(folder string, deeper bool) (names []string) {
	entries, _ := os.ReadDir(folder) // what cannot be listed cannot be offered
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		} else if deeper {
			for _, name := range filesIn(filepath.Join(folder, entry.Name()), false) {
				names = append(names, entry.Name()+"/"+name)
			}
		}
	}
	return names
}

// among returns the files that have the best of the wanted names, and of those the least deep.
func (w wanted) among(files []string) (found []string) {
	var bestDepth, bestRank int
	for _, file := range files {
		depth := strings.Count(file, "/")
		rank := slices.Index(w.names, strings.TrimSuffix(strings.ToLower(path.Base(file)), ".gz"))
		switch {
		case rank < 0:
		case found == nil || depth < bestDepth || depth == bestDepth && rank < bestRank && path.Dir(file) == path.Dir(found[0]):
			found, bestDepth, bestRank = []string{file}, depth, rank
		case depth == bestDepth && path.Dir(file) != path.Dir(found[0]):
			found = append(found, file)
		}
	}
	return found
}

// only picks the one file that has a wanted name, or else the one file that there is.
func (w wanted) only(files []string) (string, error) {
	files = slices.DeleteFunc(files, func(file string) bool {
		base := strings.ToLower(path.Base(file))
		return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "readme") || strings.HasPrefix(base, "license")
	})
	found := w.among(files)
	if found == nil {
		found = files
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("holds no %s file", w.what)
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("cannot tell which file holds the %s: %s; give the file itself", w.what, someOf(found))
}

// someOf lists names for a message.
func someOf(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// unzip returns the wanted member of the archive s, which takes over the closing of s.
func (s *Source) unzip(want wanted) (*Source, error) {
	archive, err := zip.NewReader(s.stored, s.stored.Size())
	if err != nil {
		return nil, fmt.Errorf("damaged zip archive (%w); copy or download it again", err)
	}
	members := map[string]*zip.File{}
	var names []string
	for _, member := range archive.File {
		if !member.FileInfo().IsDir() {
			members[member.Name], names = member, append(names, member.Name)
		}
	}
	if members["[Content_Types].xml"] != nil || members["mimetype"] != nil {
		return nil, errors.New("a spreadsheet workbook; save the sheet as CSV")
	}
	name, err := want.only(slices.Clone(names))
	if err != nil {
		return nil, err
	}
	found, err := s.memberSource(members[name])
	if err != nil {
		return nil, err
	}
	found.close = s.close
	found.titles = func() *Source {
		beside := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return path.Dir(other) != path.Dir(name) })
		for _, other := range titlesFile.among(beside) {
			if titles, err := s.memberSource(members[other]); err == nil {
				return titles
			}
		}
		return nil
	}
	return found, nil
}

func (s *Source) memberSource(member *zip.File) (*Source, error) {
	offset, err := member.DataOffset()
	if err != nil {
		return nil, err
	}
	size := int64(min(member.CompressedSize64, uint64(s.stored.Size())))
	return &Source{Name: s.Name + "/" + member.Name, stored: io.NewSectionReader(s.stored, offset, size), member: member}, nil
}
