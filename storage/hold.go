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

// A holder is a Store that has a hold. Its random name ends the name of its hold file.
const holderNameLength = 16

// Hold keeps Prune waiting until release is called, so that what the caller has found or written
// stays until a run or sweep records it. It is also the sign of life of the runs started under it.
// Holds may overlap. Hold does not create the store.
func (s *Store) Hold(ctx context.Context) (release func(), err error) {
	// As the writer, because a prune in progress has already counted the holders.
	err = s.asWriter(ctx, func(path string) error { return s.addHold(ctx, path) })
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(s.dropHold), nil
}

func (s *Store) addHold(ctx context.Context, path string) error {
	s.holding.Lock()
	defer s.holding.Unlock()
	if s.holds == 0 {
		_, _ = countHolders(path) // only to remove the files of dead ones
		file, err := newWait(ctx).lock(holdPath(path, rand.Text()[:holderNameLength]))
		if err != nil {
			return err
		}
		s.holdFile = file
	}
	s.holds++
	return nil
}

func (s *Store) dropHold() {
	s.holding.Lock()
	defer s.holding.Unlock()
	s.holds--
	if s.holds == 0 {
		s.holdFile.release()
	}
}

// holderName names this Store as a holder, or is empty if it has no hold.
func (s *Store) holderName() string {
	s.holding.Lock()
	defer s.holding.Unlock()
	if s.holds == 0 {
		return ""
	}
	return holderIn(s.holdFile.path())
}

func holdPath(store, holder string) string { return store + holdSuffix + holder }

// holderIn returns the holder's name from the name of any store's hold file, and otherwise "".
func holderIn(fileName string) string {
	start := len(fileName) - holderNameLength
	if start < 0 || !strings.HasSuffix(fileName[:start], holdSuffix) {
		return ""
	}
	return fileName[start:]
}

// countHolders counts the live holders of a store, and removes the files of dead ones. Only the writer may
// call it.
//
// It tries each holder in the folder under the store's own name, and does not compare names: only the file
// system knows whether Runs.db and runs.db are one store.
func countHolders(store string) (int, error) {
	folder, _ := filepath.Split(store)
	files, err := os.ReadDir(cmp.Or(folder, "."))
	if err != nil {
		return 0, err
	}
	live := 0
	for _, file := range files {
		holder := holderIn(file.Name())
		if holder == "" {
			continue
		}
		if path := holdPath(store, holder); isLocked(path) {
			live++
		} else {
			os.Remove(path)
		}
	}
	return live, nil
}
