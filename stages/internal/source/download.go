package source

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	datasetsURL = "https://files.grouplens.org/datasets/movielens"
	maxDownload = 1 << 30 // bytes; the largest data set has a quarter of that
	maxSilence  = time.Minute
	partMark    = ".part-" // in the name of a download that is not yet whole
)

type dataset struct {
	md5   string // as GroupLens publishes it; empty for an edition that changes
	terms string
}

var datasets = map[string]dataset{
	"ml-100k":         {md5: "0e33842e24a9c977be4e0107933c0723", terms: "ml-100k-README.txt"},
	"ml-1m":           {md5: "c4d9eecfca2ab87c1945afe126590906", terms: "ml-1m-README.txt"},
	"ml-10m":          {md5: "ce571fd55effeba0271552578f2648bd", terms: "ml-10m-README.html"},
	"ml-20m":          {md5: "cd245b17a1ae2cc31bb14903e1204af3", terms: "ml-20m-README.html"},
	"ml-25m":          {md5: "6b51fb2759a8657d3bfcbfc42b592ada", terms: "ml-25m-README.html"},
	"ml-latest-small": {terms: "ml-latest-small-README.html"},
}

// Terms returns the address of a data set's terms of use.
func Terms(name string) string { return datasetsURL + "/" + datasets[name].terms }

// Download returns the path of a data set's archive in the user's cache folder, and fetches it if it is not there.
// progress may be nil; its total is -1 if the server states none. COFIPIPE_DATASET_URL names a mirror.
func Download(ctx context.Context, name string, progress func(done, total int64)) (string, error) {
	set, known := datasets[name]
	if !known {
		choices := strings.Join(slices.Sorted(maps.Keys(datasets)), ", ")
		return "", fmt.Errorf("unknown data set %q; choose from %s", name, choices)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "cofipipe", name+".zip")
	defer removeAbandoned(filepath.Dir(path))
	if exists(path) {
		return path, nil
	}
	site := cmp.Or(os.Getenv("COFIPIPE_DATASET_URL"), datasetsURL)
	url := strings.TrimSuffix(site, "/") + "/" + name + ".zip"
	err = set.save(ctx, url, path, progress)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil && !exists(path) { // another process may have fetched it meanwhile
		return "", fmt.Errorf("downloading %s: %w; try again, or fetch it yourself and give it to --input", url, err)
	}
	return path, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// removeAbandoned removes what killed downloads left: the parts of archives that are now whole,
// and those that have been still for longer than a live download can be.
func removeAbandoned(folder string) {
	entries, _ := os.ReadDir(folder) // tidying up is no reason to fail
	for _, entry := range entries {
		archive, _, isPart := strings.Cut(entry.Name(), partMark)
		if !isPart {
			continue
		}
		info, err := entry.Info()
		still := err == nil && time.Since(info.ModTime()) > 2*maxSilence
		if still || exists(filepath.Join(folder, archive)) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// save puts the archive at path only once it is whole and right.
func (d dataset) save(ctx context.Context, url, path string, progress func(done, total int64)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	part, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+partMark)
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	sum := md5.New()
	err = fetch(ctx, url, io.MultiWriter(part, sum), progress)
	if err := errors.Join(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	if err := d.check(part.Name(), hex.EncodeToString(sum.Sum(nil))); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

// check reports whether the file at path, whose MD5 is sum, is the data set.
func (d dataset) check(path, sum string) error {
	if d.md5 == "" {
		if err := checkArchive(path); err != nil {
			return fmt.Errorf("the reply is not the data set (%w)", err)
		}
		return nil
	}
	if sum != d.md5 {
		return fmt.Errorf("its MD5 checksum is %s, not %s", sum, d.md5)
	}
	return nil
}

func fetch(ctx context.Context, url string, to io.Writer, progress func(done, total int64)) error {
	const step = 32 << 10 // bytes between reports
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(errors.New("the server has gone silent")) })
	defer silence.Stop()
	reply, err := get(ctx, url)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", reply.Status)
	}
	var done int64
	for max(done, reply.ContentLength) <= maxDownload {
		n, err := io.CopyN(to, reply.Body, step)
		done += n
		if progress != nil {
			progress(done, reply.ContentLength)
		}
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return fmt.Errorf("cut off after %d bytes: %w", done, err)
		}
		silence.Reset(maxSilence)
	}
	return fmt.Errorf("the reply is larger than the limit of %d MiB", maxDownload>>20)
}

// get sends a request. Its error leaves out the address, which the caller gives.
func get(ctx context.Context, url string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	reply, err := http.DefaultClient.Do(request)
	if cause := errors.Unwrap(err); cause != nil {
		return nil, cause
	}
	return reply, err
}

// checkArchive stands in for a published checksum: the archive holds ratings, and each member matches its CRC.
func checkArchive(path string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	var names []string
	for _, member := range archive.File {
		names = append(names, member.Name)
		content, err := member.Open()
		if err != nil {
			return err
		}
		_, err = io.CopyN(io.Discard, content, maxDownload)
		if err == nil {
			return errors.New("a file in it is too large")
		}
		if err != io.EOF {
			return err
		}
	}
	if ratingsFile.among(names) == nil {
		return errors.New("it holds no ratings")
	}
	return nil
}
