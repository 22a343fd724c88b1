package input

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
)

type dataset struct {
	md5   string // as GroupLens publishes it; empty for an edition that changes
	terms string
}

var datasets = map[string]dataset{
	"ml-100k":         {"0e33842e24a9c977be4e0107933c0723", "ml-100k-README.txt"},
	"ml-1m":           {"c4d9eecfca2ab87c1945afe126590906", "ml-1m-README.txt"},
	"ml-10m":          {"ce571fd55effeba0271552578f2648bd", "ml-10m-README.html"},
	"ml-20m":          {"cd245b17a1ae2cc31bb14903e1204af3", "ml-20m-README.html"},
	"ml-25m":          {"6b51fb2759a8657d3bfcbfc42b592ada", "ml-25m-README.html"},
	"ml-latest-small": {"", "ml-latest-small-README.html"},
}

// Terms returns the address of a data set's terms of use.
func Terms(name string) string { return datasetsURL + "/" + datasets[name].terms }

// Download returns the path of a data set's archive in the user's cache folder, and fetches it if it is not there.
// progress may be nil; its total is -1 if the server states none. COFIPIPE_DATASET_URL names a mirror.
func Download(ctx context.Context, name string, progress func(done, total int64)) (path string, err error) {
	set, known := datasets[name]
	if !known {
		return "", fmt.Errorf("unknown data set %q; choose from %s", name, strings.Join(slices.Sorted(maps.Keys(datasets)), ", "))
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path = filepath.Join(cache, "cofipipe", name+".zip")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	url := strings.TrimSuffix(cmp.Or(os.Getenv("COFIPIPE_DATASET_URL"), datasetsURL), "/") + "/" + name + ".zip"
	if err := set.save(ctx, url, path, progress); ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		return "", fmt.Errorf("downloading %s: %w; try again, or fetch it yourself and give it to --input", url, err)
	}
	return path, nil
}

// save puts the archive at path only once it is whole and right.
func (d dataset) save(ctx context.Context, url, path string, progress func(done, total int64)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	part, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".part-")
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	sum := md5.New()
	if err := errors.Join(fetch(ctx, url, io.MultiWriter(part, sum), progress), part.Sync(), part.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); d.md5 != "" && got != d.md5 {
		return fmt.Errorf("its MD5 checksum is %s, not %s", got, d.md5)
	}
	if d.md5 == "" {
		if err := checkArchive(part.Name()); err != nil {
			return fmt.Errorf("the reply is not the data set (%w)", err)
		}
	}
	return os.Rename(part.Name(), path)
}

func fetch(ctx context.Context, url string, to io.Writer, progress func(done, total int64)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(errors.New("the server has gone silent")) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // without the address, which the caller gives
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", reply.Status)
	}
	for done := int64(0); max(done, reply.ContentLength) <= maxDownload; silence.Reset(maxSilence) {
		n, err := io.CopyN(to, reply.Body, 32<<10)
		if done += n; progress != nil {
			progress(done, reply.ContentLength)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("cut off after %d bytes: %w", done, err)
		}
	}
	return fmt.Errorf("the reply is larger than the limit of %d MiB", maxDownload>>20)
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
		if _, err := io.CopyN(io.Discard, content, maxDownload); err != io.EOF {
			return cmp.Or(err, errors.New("a file in it is too large"))
		}
	}
	if ratingsFile.among(names) == nil {
		return errEmpty
	}
	return nil
}
