package storage

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"golang.org/x/sync/errgroup"

	"github.com/cofipipe/cofipipe/storage/internal/boltfile"
)

// The parts of an artifact are stored in pieces, each named by the hash of its bytes. A piece is the one
// value in a bucket of its own, because bbolt rewrites a value whenever a neighbour changes. Its key there
// is its label, which holds the checksum: to append that to the value, we would have to copy it.
const pieceSize = 2 << 20

// errBadPiece is a piece that is missing or fails its checksum.
var errBadPiece = errors.New("bad piece")

// piece is a piece as stored.
type piece struct {
	label string // the packing, then the checksum of data
	data  []byte
}

func (p piece) packing() packing { return packing(p.label[0]) }

func labelOf(hash Hash, p packing, data []byte) string {
	label := []byte{byte(p)}
	sum := checksum(piecesBucket, string(hash)+string(label), data)
	return string(littleEndian.AppendUint64(label, sum))
}

// pieceBuffers hold one piece each.
var pieceBuffers = sync.Pool{New: func() any { return new([pieceSize]byte) }}

// locatePiece finds a piece's label and data. It returns the zero Entry if there is no such piece.
func (s *snapshot) locatePiece(hash Hash) (boltfile.Entry, error) {
	bucket, found, err := s.find(piecesBucket, string(hash))
	if err != nil || !found {
		return boltfile.Entry{}, err
	}
	entry, err := s.pages.OnlyEntry(boltfile.Bucket{Header: bucket})
	if err != nil || entry.Value.Size > pieceSize {
		return boltfile.Entry{}, err
	}
	return entry, nil
}

// readPiece reads and verifies a piece, in the buffer that bufferFor gives for its stored size.
func (s *snapshot) readPiece(hash Hash, bufferFor func(size int) []byte) (piece, error) {
	entry, err := s.locatePiece(hash)
	if err != nil {
		return piece{}, err
	}
	if entry.Key == "" {
		return piece{}, errBadPiece
	}
	p := piece{label: entry.Key, data: bufferFor(int(entry.Value.Size))}
	if !s.pages.Fill(p.data, entry.Value.At) || p.label != labelOf(hash, p.packing(), p.data) {
		return piece{}, errBadPiece
	}
	return p, nil
}

// loadPiece puts the bytes of a piece in raw, or only verifies it if raw is nil.
func (s *snapshot) loadPiece(hash Hash, raw []byte) error {
	buffer := pieceBuffers.Get().(*[pieceSize]byte)
	defer pieceBuffers.Put(buffer)
	p, err := s.readPiece(hash, func(size int) []byte {
		if size == len(raw) { // it is not packed, so it can be read in place
			return raw
		}
		return buffer[:size]
	})
	if err != nil {
		return err
	}
	if raw != nil && p.packing() != plain {
		widen(raw, p.data, p.packing())
	}
	return nil
}

func (s *snapshot) verifyPiece(hash Hash) error { return s.loadPiece(hash, nil) }

// addPiece stores the piece that produce returns, unless it is there and whole.
func (w *writer) addPiece(hash Hash, produce func() (piece, error)) error {
	if w.wholePieces[hash] {
		return nil
	}
	err := w.verifyPiece(hash)
	if errors.Is(err, errBadPiece) {
		err = w.putPiece(hash, produce)
	}
	if err != nil {
		return err
	}
	w.wholePieces[hash] = true
	return nil
}

// putPiece calls produce only after any commit, which would reuse the memory of the piece.
func (w *writer) putPiece(hash Hash, produce func() (piece, error)) error {
	if err := w.commitIfFull(); err != nil {
		return err
	}
	p, err := produce()
	if err != nil {
		return err
	}
	w.pendingBytes += len(p.data)
	w.changes = append(w.changes, func(tx *bolt.Tx) error {
		if err := deletePiece(tx, hash); err != nil { // a damaged copy
			return err
		}
		bucket, err := tx.Bucket([]byte(piecesBucket)).CreateBucket([]byte(hash))
		if err != nil {
			return err
		}
		return bucket.Put([]byte(p.label), p.data)
	})
	return nil
}

// copyPiece adds a piece from another file.
func (w *writer) copyPiece(from *snapshot, hash Hash) error {
	return w.addPiece(hash, func() (piece, error) { return from.readPiece(hash, w.buffer) })
}

// pack makes the stored form of a piece.
func (w *writer) pack(hash Hash, raw []byte) piece {
	p := packingOf(raw)
	data := raw
	if p != plain {
		data = w.buffer(len(raw) / 2)
		narrow(data, raw, p)
	}
	return piece{label: labelOf(hash, p, data), data: data}
}

// buffer returns memory that stays as it is until the next commit, and is then used again.
func (w *writer) buffer(size int) []byte {
	if size < pieceSize/2 { // a small write should not allocate a whole batch
		return make([]byte, size)
	}
	if len(w.scratch)+size > cap(w.scratch) {
		w.scratch = make([]byte, 0, batchSize+pieceSize)
	}
	used := len(w.scratch)
	w.scratch = w.scratch[:used+size]
	return w.scratch[used:]
}

func deletePiece(tx *bolt.Tx, hash Hash) error {
	err := tx.Bucket([]byte(piecesBucket)).DeleteBucket([]byte(hash))
	if errors.Is(err, bolterrors.ErrBucketNotFound) {
		return nil
	}
	return err
}

// inParallel calls work for 0 to n-1, until the first error.
func inParallel(ctx context.Context, n int, work func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	worker := func() error {
		for {
			i := int(taken.Add(1)) - 1
			if i >= n {
				return nil
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := work(i); err != nil {
				return err
			}
		}
	}
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(worker)
	}
	return group.Wait()
}
