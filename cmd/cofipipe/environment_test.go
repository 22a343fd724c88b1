package main

import (
	"archive/zip"
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/fstest"
)

func TestNoResultDependsOnTheNumberOfThreads(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("all.csv", ratingsCSV(makeRatings(300, 100))) // enough to be shared out
	for _, solver := range []string{"als", "lbfgs", "sgd", "gibbs"} {
		line := "run all --input all.csv --features 4 --iterations 3 --solver " + solver
		one := f.run(line + " --threads 1 --db one.db")
		five := f.run(line + " --threads 5 --db five.db")
		if !maps.Equal(one.artifacts(), five.artifacts()) || one.Metrics != five.Metrics {
			t.Errorf("%s gives %+v on one thread, and %+v on five", solver, one, five)
		}
	}
}

func TestADatasetIsDownloadedOnce(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	archive := zipOf(t, fstest.MapFS{
		"ml-latest-small/ratings.csv": {Data: []byte(ratingsCSV(data.all))},
		"ml-latest-small/movies.csv":  {Data: []byte("movieId,title,genres\ni1,First Film (1999),Drama\n")},
	})
	var requests atomic.Int32
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path == "/ml-1m.zip" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(archive)
	}))
	defer mirror.Close()
	cache := f.path("cache")
	f.env = []string{
		"COFIPIPE_DATASET_URL=" + mirror.URL,
		"XDG_CACHE_HOME=" + cache, // Linux
		"HOME=" + cache,           // macOS
		"LocalAppData=" + cache,   // Windows
	}

	const line = "run all --features 2 --lambda 2 "
	downloaded := f.run(line + "--dataset ml-latest-small")
	f.expectMatch(f.must("predict --user u1 --item i1"), `First Film \(1999\)`)
	f.must(line + "--dataset ml-latest-small --db second.db")
	f.expectNear("requests", float64(requests.Load()), 1, 0)
	f.expectNear("RMSE", downloaded.Metrics.RMSE, f.run(line+"--input all.csv").Metrics.RMSE, 0)

	f.expectMatch(f.exits(1, line+"--dataset ml-100k").stderr.String(), "checksum")
	f.expectMatch(f.exits(1, line+"--dataset ml-1m").stderr.String(), "404")
}

func zipOf(t *testing.T, files fstest.MapFS) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	if err := writer.AddFS(files); err != nil {
		t.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}
