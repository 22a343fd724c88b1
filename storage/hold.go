package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const holderNameLength = 16

// Hold keeps Prune waiting until release is called, so that what the caller has found or written
// stays until a run or sweep records it. It is also the sign of life of the runs started under it.
// Holds may overlap. Hold does not create the store.
func (s *Store) Hold(ctx context.Context) (release func(), err error) {
	// As the writer, because a prune in progress has already counted the holders.
	err = s.exclusively(ctx, func(path string) (err error) {
		s.holding.Lock()
		defer s.holding.Unlock()
		if s.holds == 0 {
			_, _ = liveHolders(path) // only to clear away after the dead
			if s.holder, err = newWait(ctx).lock(path + holdSuffix + rand.Text()[:holderNameLength]); err != nil {
				return err
			}
		}
		s.holds++
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() {
		s.holding.Lock()
		defer s.holding.Unlock()
		if s.holds--; s.holds == 0 {
			s.holder.release()
		}
	}), nil
}

// holderName names this Store's hold, or is empty if it has none.
func (s *Store) holderName() string {
	s.holding.Lock()
	defer s.holding.Unlock()
	if s.holds == 0 {
		return ""
	}
	path := s.holder.Path()
	return path[len(path)-holderNameLength:]
}

// liveHolders counts the holders of a store, and removes the files of dead ones. Only the writer may call it.
func liveHolders(path string) (live int, err error) {
	folder, name := filepath.Split(path)
	files, err := os.ReadDir(cmp.Or(folder, "."))
	for _, file := range files {
		if holder, ok := strings.CutPrefix(file.Name(), name+holdSuffix); !ok || len(holder) != holderNameLength {
			continue
		}
		if isLocked(folder + file.Name()) {
			live++
		} else {
			os.Remove(folder + file.Name())
		}
	}
	return live, err
}
