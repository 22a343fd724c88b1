//go:build unix

package storage

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestFullDiskKeepsEarlierRuns(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	putRun(s, "earlier", newSample(1, 1000))
	before := sizeOf(s)
	large := must(Encode(newSample(2, 500_000)))

	var limit syscall.Rlimit
	ok(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	ok(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2 << 20, Max: limit.Max}))
	err := s.PutCheckpoint(ctx, "fit", 1, large)
	ok(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	wantError(t, err, "no room for "+s.Path())
	equal(t, "size", sizeOf(s), before)
	equal(t, "runs", numbers(s), []int{1})
	ok(s.PutCheckpoint(ctx, "fit", 1, large))
}

func TestReadOnlyFolder(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root may write anywhere")
	}
	s := newStore(t)
	putRun(s, "a", newSample(1, 10))
	folder := filepath.Dir(s.Path())
	ok(os.Chmod(folder, 0o555))
	defer os.Chmod(folder, 0o755)
	equal(t, "runs", numbers(s), []int{1})
	wantError(t, s.PutSweep(t.Context(), Sweep{Identity: "s"}), "must be writable")
}
