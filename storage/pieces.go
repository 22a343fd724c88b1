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
)

// Arrays are stored in pieces, each named by the hash of its bytes. A piece is the one value in a
// bucket of its own, because bbolt rewrites a value whenever a neighbour changes. Its key there is its
// label, which spares us copying the value to add a checksum.
const pieceSize = 2 << 20

// piece is a piece as stored.
type piece struct {
	label string // the packing, then the checksum of data
	data  []byte
}

func labelOf(hash Hash, p packing, data []byte) string {
	label := []byte{byte(p)}
	return string(littleEndian.AppendUint64(label, checksum(piecesBucket, string(hash)+string(label), data)))
}

// pieceBuffers hold one piece each.
var pieceBuffers = sync.Pool{New: func() any { return new([pieceSize]byte) }}

// locatePiece finds a piece's label and data. The label is empty if there is no such piece.
func (s *snapshot) locatePiece(hash Hash) (entry, error) {
	where, found, err := s.find(piecesBucket, string(hash))
	if !found {
		return entry{}, err
	}
	n, err := s.root(where)
	if err != nil || len(n.entries) != 1 || n.entries[0].value.size > pieceSize {
		return entry{}, err
	}
	return n.entries[0], nil
}

// errBadPiece is a piece that is missing or fails its checksum.
var errBadPiece = errors.New("bad piece")

// readPiece reads and verifies a piece, in the buffer that bufferFor gives for its stored size.
func (s *snapshot) readPiece(hash Hash, bufferFor func(size int) []byte) (piece, error) {
	e, err := s.locatePiece(hash)
	if err != nil {
		return piece{}, err
	}
	data := bufferFor(int(e.value.size))[:e.value.size]
	if e.key == "" || !s.fill(data, e.value.at) || e.key != labelOf(hash, packing(e.key[0]), data) {
		return piece{}, errBadPiece
	}
	return piece{e.key, data}, nil
}

// loadPiece puts the bytes of a piece in raw, or only verifies it if raw is nil.
func (s *snapshot) loadPiece(hash Hash, raw []byte) error {
	buffer := pieceBuffers.Get().(*[pieceSize]byte)
	defer pieceBuffers.Put(buffer)
	p, err := s.readPiece(hash, func(size int) []byte {
		if size == len(raw) {
			return raw
		}
		return buffer[:]
	})
	if err == nil && raw != nil && len(p.data) != len(raw) {
		widen(raw, p.data, packing(p.label[0]))
	}
	return err
}

// addPiece stores a piece, which fetch makes, unless it is there and whole.
func (w *writer) addPiece(hash Hash, fetch func() (piece, error)) error {
	if w.added[hash] {
		return nil
	}
	if err := w.loadPiece(hash, nil); err != errBadPiece {
		w.added[hash] = err == nil
		return err
	}
	if err := w.commitIfFull(); err != nil {
		return err
	}
	p, err := fetch()
	if err != nil {
		return err
	}
	w.added[hash] = true
	w.pending += len(p.data)
	w.changes = append(w.changes, func(tx *bolt.Tx) error {
		if err := removePiece(tx, hash); err != nil {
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
	p, data := packingOf(raw), raw
	if p != plain {
		data = w.buffer(len(raw) / 2)
		narrow(data, raw, p)
	}
	return piece{labelOf(hash, p, data), data}
}

// buffer returns memory that stays as it is until the next commit, and is then used again.
func (w *writer) buffer(size int) []byte {
	if size < pieceSize/2 {
		return make([]byte, size)
	}
	used := len(w.scratch)
	if used+size > cap(w.scratch) {
		w.scratch, used = make([]byte, 0, batchSize+pieceSize), 0
	}
	w.scratch = w.scratch[:used+size]
	return w.scratch[used:]
}

func removePiece(tx *bolt.Tx, hash Hash) error {
	if err := tx.Bucket([]byte(piecesBucket)).DeleteBucket([]byte(hash)); err != bolterrors.ErrBucketNotFound {
		return err
	}
	return nil
}

// inParallel calls work for 0 to n-1, until the first error.
func inParallel(ctx context.Context, n int, work func(i int) error) error {
	group, stop := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
				if err = stop.Err(); err == nil {
					err = work(i)
				}
			}
			return err
		})
	}
	return group.Wait()
}
