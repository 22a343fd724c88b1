package source

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// folderOf writes files, each of which holds its own name, and returns their folder.
func folderOf(t *testing.T, names ...string) string {
	t.Helper()
	folder := t.TempDir()
	for _, name := range names {
		write(t, filepath.Join(folder, name), []byte(name))
	}
	return folder
}

func write(t *testing.T, path string, content []byte) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func zipped(files map[string]string) []byte {
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprint(must(w.Create(name)), files[name])
	}
	w.Close()
	return buffer.Bytes()
}

func gzipped(content []byte) []byte {
	var buffer bytes.Buffer
	w := must(gzip.NewWriterLevel(&buffer, gzip.BestSpeed))
	w.Write(content)
	w.Close()
	return buffer.Bytes()
}

// contents returns what the parts of a file hold, with spaces between them.
func contents(t *testing.T, f *File) (string, error) {
	var all []string
	for _, part := range f.Parts() {
		err := part.Read(t.Context(), func(c *Content) error {
			content, err := io.ReadAll(c)
			all = append(all, string(content))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return strings.Join(all, " "), nil
}

func TestWhatAFolderOrAnArchiveStandsFor(t *testing.T) {
	const uuid = "-1b4e28ba-2fa1-11d2-883f-0016d3cca427-c000.csv"
	for _, c := range []struct{ files, want, refusal string }{
		{files: "tags.csv ratings.csv movies.csv", want: "ratings.csv"},
		{files: "ml/u.data ml/ratings.csv ml/u1.base", want: "ml/u.data"},
		{files: "README.txt any.tsv .hidden", want: "any.tsv"},
		{files: "shows_info.dat shows_ratings.dat", want: "shows_ratings.dat"},
		{files: "day10.csv day9.csv day1.csv.gz movies.csv", want: "day1.csv.gz day9.csv day10.csv"},
		{files: "_SUCCESS part-1" + uuid + " part-0" + uuid, want: "part-0" + uuid + " part-1" + uuid},
		{files: "y=1/land=de/p0.pq y=1/land=at/p0.pq", want: "y=1/land=at/p0.pq y=1/land=de/p0.pq"},
		{files: "train1.csv test1.csv", refusal: "cannot tell which file holds the ratings: test1.csv, train1.csv"},
		{files: "a/ratings.csv b/ratings.csv", refusal: "a/ratings.csv, b/ratings.csv"},
		{files: "README", refusal: "holds no ratings file"},
	} {
		members := map[string]string{}
		for name := range strings.FieldsSeq(c.files) {
			members[name] = name
		}
		archive := write(t, filepath.Join(t.TempDir(), "any"), zipped(members))
		for _, path := range []string{folderOf(t, strings.Fields(c.files)...), archive} {
			f, err := Open(path)
			if err != nil {
				if c.refusal == "" || !errors.Is(err, ErrBad) || !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("%s: %v", c.files, err)
				}
				continue
			}
			if got := must(contents(t, f)); got != c.want {
				t.Errorf("%s: read %q, want %q", c.files, got, c.want+c.refusal)
			}
			f.Close()
		}
	}
}

func TestTitlesLieBesideTheRatings(t *testing.T) {
	files := map[string]string{"ml/ratings.csv": "r", "ml/movies.csv": "ml/movies.csv", "other/u.item": "x"}
	archive := write(t, filepath.Join(t.TempDir(), "any"), zipped(files))
	for _, path := range []string{archive, folderOf(t, slices.Collect(maps.Keys(files))...)} {
		f := must(Open(path))
		titles := f.TitlesBeside()
		if got := must(contents(t, titles)); got != "ml/movies.csv" {
			t.Errorf("the titles are %q", got)
		}
		titles.Close()
		f.Close()
	}
}

func TestAHashFollowsTheBytesOfEachPart(t *testing.T) {
	folder := folderOf(t, "1", "2")
	hash := func(names ...string) string {
		var paths []string
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
		f := must(OpenAll(paths))
		defer f.Close()
		return must(f.Hash(t.Context()))
	}
	piped := must(spool("pipe", strings.NewReader("1")))
	defer piped.Close()
	if hash("1") != must(piped.Hash(t.Context())) {
		t.Error("a pipe has another hash than its bytes")
	}
	both := hash("1", "2")
	if both != hash(".") {
		t.Error("a folder has another hash than its parts")
	}
	if both == hash("2", "1") || both == hash("1") {
		t.Error("the order or the number of the parts does not count")
	}
	write(t, filepath.Join(folder, "2"), []byte("3"))
	if both == hash("1", "2") {
		t.Error("the bytes of the last part do not count")
	}
}

func TestAChangeAfterTheHashIsNoticed(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "f"), []byte("1,2,3"))
	f := must(Open(path))
	defer f.Close()
	must(f.Hash(t.Context()))
	write(t, path, []byte("1,2,4"))
	if _, err := contents(t, f); err != ErrChanged {
		t.Errorf("from start to end: %v", err)
	}
	if err := f.ReadAnywhere(t.Context(), func(*io.SectionReader) error { return nil }); err != ErrChanged {
		t.Errorf("in any order: %v", err)
	}
}

func TestACutGzipIsRefused(t *testing.T) {
	whole := gzipped([]byte("1,2,3"))
	if got := must(contents(t, FromBytes("f", whole))); got != "1,2,3" {
		t.Errorf("read %q", got)
	}
	_, err := contents(t, FromBytes("f", whole[:len(whole)-4]))
	if err == nil || !strings.Contains(err.Error(), "ends too early") {
		t.Errorf("got %v", err)
	}
}

func TestAGzipPastTheLimitIsRefusedBeforeMuchIsHandedOut(t *testing.T) {
	const member = 16 << 20
	var one bytes.Buffer
	w := gzip.NewWriter(&one)
	w.Write(make([]byte, member))
	w.Close()
	f := FromBytes("f", bytes.Repeat(one.Bytes(), freeBytes/member+1))
	var handedOut int64
	err := f.Read(t.Context(), func(c *Content) (err error) {
		handedOut, err = io.Copy(io.Discard, c)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") || handedOut > 2*judgeAfter {
		t.Errorf("got %v after %d bytes", err, handedOut)
	}
}
