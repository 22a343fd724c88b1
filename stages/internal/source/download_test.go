package source

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var served = zipped(map[string]string{"ml/ratings.csv": "1,10,4.5\n2,7,3\n"})

// useMirror points downloads at a local server that behaves in the named way.
func useMirror(t *testing.T, behaviour string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch behaviour {
		case "whole":
			w.Write(served)
		case "cut":
			w.Header().Set("Content-Length", fmt.Sprint(len(served)))
			w.Write(served[:50])
		case "page":
			fmt.Fprint(w, "<html>Sign in</html>")
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("COFIPIPE_DATASET_URL", server.URL)
}

// emptyCache gives the test a cache folder of its own, and returns our folder in it.
func emptyCache(t *testing.T) string {
	home := t.TempDir()
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, home)
	}
	return filepath.Join(must(os.UserCacheDir()), "cofipipe")
}

func namesIn(folder string) string { return strings.Join(filesIn(folder, 0), " ") }

func TestAFailedDownloadLeavesNothing(t *testing.T) {
	cache := emptyCache(t)
	for _, c := range []struct{ behaviour, name, want string }{
		{behaviour: "cut", name: "ml-latest-small", want: "cut off"},
		{behaviour: "page", name: "ml-latest-small", want: "not the data set"},
		{behaviour: "gone", name: "ml-1m", want: "404"},
		{behaviour: "whole", name: "ml-100k", want: "checksum"},
	} {
		useMirror(t, c.behaviour)
		_, err := Download(t.Context(), c.name, nil)
		if err == nil || !strings.Contains(err.Error(), c.want) || namesIn(cache) != "" {
			t.Errorf("%+v: got %v, and the files %q", c, err, namesIn(cache))
		}
	}
}

func TestADataSetIsFetchedOnce(t *testing.T) {
	emptyCache(t)
	useMirror(t, "whole")
	var done int64
	path := must(Download(t.Context(), "ml-latest-small", func(n, _ int64) { done = n }))
	if !bytes.Equal(must(os.ReadFile(path)), served) || done != int64(len(served)) {
		t.Error("the archive was not fetched whole")
	}
	useMirror(t, "gone")
	if again, err := Download(t.Context(), "ml-latest-small", nil); again != path {
		t.Errorf("the second time: %q, %v", again, err)
	}
}

func TestPartsOfKilledDownloadsAreRemoved(t *testing.T) {
	cache := emptyCache(t)
	useMirror(t, "whole")
	write(t, filepath.Join(cache, "ml-latest-small.zip.part-1"), nil)
	write(t, filepath.Join(cache, "ml-1m.zip.part-live"), nil)
	old := write(t, filepath.Join(cache, "ml-1m.zip.part-old"), nil)
	if err := os.Chtimes(old, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	must(Download(t.Context(), "ml-latest-small", nil))
	if got := namesIn(cache); got != "ml-1m.zip.part-live ml-latest-small.zip" {
		t.Errorf("the cache holds %s", got)
	}
}
