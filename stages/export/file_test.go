package export

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func skipOnWindows(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and file modes")
	}
}

func mustWrite(t *testing.T, path, text string) {
	t.Helper()
	if err := WriteFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %.50q, with error %v; want %.50q", path, got, err, want)
	}
}

func TestAReplacedFileKeepsItsMode(t *testing.T) {
	skipOnWindows(t)
	path := filepath.Join(t.TempDir(), "users.csv")
	mustWrite(t, path, "first")
	for _, mode := range []fs.FileMode{0o600, 0o666, 0o440} {
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
		mustWrite(t, path, mode.String())
		wantText(t, path, mode.String())
		if info, err := os.Stat(path); err != nil || info.Mode() != mode {
			t.Errorf("a file of mode %v became %v, with error %v", mode, fs.FormatFileInfo(info), err)
		}
	}
}

func TestALinkIsWrittenThrough(t *testing.T) {
	skipOnWindows(t)
	folder := t.TempDir()
	link := filepath.Join(folder, "link.csv")
	if err := os.Symlink("target.csv", link); err != nil {
		t.Fatal(err)
	}
	if err := WriteFile(link, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a link to nothing gives error %v", err)
	}
	target := filepath.Join(folder, "target.csv")
	mustWrite(t, target, "old")
	mustWrite(t, link, "new")
	wantText(t, target, "new")
}

func TestOnlyAFileIsReplaced(t *testing.T) {
	err := WriteFile(t.TempDir(), []byte("text"))
	if err == nil || !strings.Contains(err.Error(), "it is a folder") {
		t.Errorf("got error %v", err)
	}
}

func TestTwoEqualExportsAtOnce(t *testing.T) {
	files := map[string]Content{"items.csv": whole(bytes.Repeat([]byte("1,2\n"), 20_000)), "users.csv": whole([]byte("3,4\n"))}
	for range 20 {
		f := folder{path: t.TempDir(), fingerprint: "run"}
		var exports sync.WaitGroup
		for range 2 {
			exports.Go(func() {
				if _, err := f.write("csv", files, description{}); err != nil {
					t.Error(err)
				}
			})
		}
		exports.Wait()
		entries, err := os.ReadDir(f.path)
		if err != nil || len(entries) != len(files)+1 || !f.has("csv") {
			t.Fatalf("the folder holds %v, with error %v; want the files and their manifest, whole", entries, err)
		}
	}
}
