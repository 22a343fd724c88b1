package source

import (
	"archive/zip"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

const zipMagic = "PK\x03\x04"

// An archive is a zip file whose members have been listed.
type archive struct {
	file    *File
	names   []string
	members map[string]*zip.File
}

// unzip returns the wanted members of the archive f, which take over the closing of f.
// A document that happens to be a zip, such as a workbook, stays whole.
func (f *File) unzip(want wanted) (*File, error) {
	a, err := f.list()
	if err != nil {
		return nil, err
	}
	if a.isDocument() {
		return f, nil
	}
	names, err := want.choose(a.names)
	if err != nil {
		return nil, err
	}
	parts, err := openEach(names, a.open)
	if err != nil {
		return nil, err
	}
	found := joined(f.Name, parts)
	found.close = f.close
	found.titles = func() *File { return a.titlesIn(path.Dir(names[0])) }
	return found, nil
}

func (f *File) list() (*archive, error) {
	reader, err := zip.NewReader(f.stored, f.stored.Size())
	if err != nil {
		return nil, fmt.Errorf("damaged zip archive (%w); copy or download it again", err)
	}
	a := &archive{file: f, members: map[string]*zip.File{}}
	for _, member := range reader.File {
		if !member.FileInfo().IsDir() {
			a.names = append(a.names, member.Name)
			a.members[member.Name] = member
		}
	}
	return a, nil
}

// isDocument reports whether the archive is an Office or OpenDocument file, or NumPy's .npz.
func (a *archive) isDocument() bool {
	isOther := func(name string) bool { return !strings.HasSuffix(name, ".npy") }
	onlyArrays := len(a.names) > 0 && !slices.ContainsFunc(a.names, isOther)
	return a.members["[Content_Types].xml"] != nil || a.members["mimetype"] != nil || onlyArrays
}

func (a *archive) open(name string) (*File, error) {
	member := a.members[name]
	offset, err := member.DataOffset()
	if err != nil {
		return nil, err
	}
	size := int64(min(member.CompressedSize64, uint64(a.file.stored.Size())))
	stored := io.NewSectionReader(a.file.stored, offset, size)
	return &File{Name: a.file.Name + "/" + name, stored: stored, member: member}, nil
}

// titlesIn returns the titles file in one folder of the archive, or nil.
func (a *archive) titlesIn(folder string) *File {
	inFolder := slices.DeleteFunc(slices.Clone(a.names), func(name string) bool { return path.Dir(name) != folder })
	for _, name := range titlesFile.among(inFolder) {
		titles, err := a.open(name)
		if err == nil {
			return titles
		}
	}
	return nil
}
