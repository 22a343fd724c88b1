package storage

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"os"
)

// bbolt writes the file, but its pages are read here. bbolt trusts every length and link in them, so
// one flipped bit can make it crash, loop or skip records; this reader checks each against the others.

const (
	pageSize       = 4096
	pageHeaderSize = 16 // id uint64, kind uint16, count uint16, further pages uint32
	elementSize    = 16
	bucketSize     = 16 // root page uint64 (0 if the page follows in line), sequence uint64

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
)

var littleEndian = binary.LittleEndian

// meta is bbolt's record of a commit. Pages 0 and 1 hold the last two.
type meta struct {
	Magic, Version, PageSize, Flags uint32
	Root, Sequence, Freelist        uint64
	Pages, Commit, Checksum         uint64
}

// snapshot reads one commit of an open store.
type snapshot struct {
	file    *os.File
	size    int64
	meta    meta
	earlier meta // the commit before
	buckets map[string]span
	format  int
	flaws   *[]string // if set, flaws are listed here and reading goes on
}

// span is a range of bytes in the file.
type span struct{ at, size int64 }

// entry is a key with its value (in a leaf) or its child page (in a branch).
type entry struct {
	key      string
	value    span
	isBucket bool
	child    uint64
}

// node is a parsed page of a B+tree, or a small bucket's page stored in line, which has id 0.
type node struct {
	id, pages uint64
	isBranch  bool
	entries   []entry
}

func newSnapshot(file *os.File, flaws *[]string) (*snapshot, error) {
	s := &snapshot{file: file, flaws: flaws}
	if err := s.readMeta(); err != nil {
		return nil, err
	}
	err := s.readDirectory()
	if flaws != nil && len(*flaws) > 0 && errors.Is(err, ErrDamaged) {
		// The last commit has lost its root. The one before it may still be whole.
		if s.meta = s.earlier; s.readDirectory() != nil {
			return nil, unreadable((*flaws)[0])
		}
		return s, s.flaw("the last change is lost")
	}
	return s, err
}

// flaw reports damage to the structure. It returns nil if reading is to go on regardless.
func (s *snapshot) flaw(format string, args ...any) error {
	err := broken(format, args...)
	if s.flaws == nil {
		return err
	}
	*s.flaws = append(*s.flaws, err.Error())
	return nil
}

func (s *snapshot) readMeta() error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	s.size = info.Size()
	valid := 0
	for page := range int64(2) {
		var m meta
		raw := s.bytes(span{page*pageSize + pageHeaderSize, 64})
		if _, err := binary.Decode(raw, littleEndian, &m); err != nil {
			continue
		}
		sum := fnv.New64a()
		sum.Write(raw[:56])
		if m.Checksum == sum.Sum64() && m.PageSize == pageSize {
			if valid++; m.Commit >= s.meta.Commit {
				s.meta, m = m, s.meta
			}
			s.earlier = m
		}
	}
	switch {
	case valid == 0:
		return errNoHeader
	case valid == 1:
		return s.flaw("one of its two meta pages is corrupt, so the last change may be lost")
	case s.size < s.end():
		return s.flaw("it is truncated to %d of its %d bytes", s.size, s.end())
	}
	return nil
}

// end is where the last page ends.
func (s *snapshot) end() int64 { return int64(s.meta.Pages) * pageSize }

// fill reads len(buffer) bytes, and tells whether it could.
func (s *snapshot) fill(buffer []byte, at int64) bool {
	_, err := s.file.ReadAt(buffer, at)
	return err == nil
}

// bytes reads a span, or returns nil if it cannot.
func (s *snapshot) bytes(where span) []byte {
	if where.at+where.size > s.size {
		return nil
	}
	buffer := make([]byte, where.size)
	if !s.fill(buffer, where.at) {
		return nil
	}
	return buffer
}

// page reads the node that starts at a page.
func (s *snapshot) page(id uint64) (node, error) {
	var head [pageSize]byte
	if id < 2 || id >= s.meta.Pages || !s.fill(head[:], int64(id)*pageSize) {
		return node{}, s.flaw("page %d is missing or cannot be read", id)
	}
	at := int64(id) * pageSize
	n, size, sound := s.parse(head[:], span{at, s.end() - at})
	n.id, n.pages = id, uint64(size+pageSize-1)/pageSize
	if !sound || littleEndian.Uint64(head[:]) != id || uint64(littleEndian.Uint32(head[12:]))+1 != n.pages {
		return n, s.flaw("page %d is corrupt", id)
	}
	return n, nil
}

// root reads the top node of the bucket whose header is at where.
func (s *snapshot) root(where span) (node, error) {
	raw := s.bytes(span{where.at, min(where.size, pageSize)})
	if len(raw) == bucketSize {
		return s.page(littleEndian.Uint64(raw))
	}
	var n node
	if len(raw) >= bucketSize+pageHeaderSize {
		inline := span{where.at + bucketSize, where.size - bucketSize}
		var size int64
		var sound bool
		n, size, sound = s.parse(raw[bucketSize:], inline)
		// Neither the bucket nor its page has a page id.
		ids := littleEndian.Uint64(raw) | littleEndian.Uint64(raw[bucketSize:])
		if sound && size == inline.size && ids == 0 && !n.isBranch {
			return n, nil
		}
	}
	return n, s.flaw("page %d is corrupt", where.at/pageSize)
}

// parse reads the node that starts with head and lies within room, and measures it. bbolt packs the
// keys and values in order straight after the table of elements, so a wrong count, position or length
// shows as a gap or an overlap. A node that is not sound keeps the entries that stay within room.
func (s *snapshot) parse(head []byte, room span) (n node, size int64, sound bool) {
	const longestKey = 1024
	kind, count := littleEndian.Uint16(head[8:]), int64(littleEndian.Uint16(head[10:]))
	n.isBranch = kind == branchPage
	size = pageHeaderSize + count*elementSize
	sound = (kind == leafPage || n.isBranch && count > 0) && size <= int64(len(head))
	if count == 0 && len(head) >= pageHeaderSize+elementSize {
		sound = sound && littleEndian.Uint64(head[pageHeaderSize:]) == 0
	}
	count = min(count, int64(len(head)-pageHeaderSize)/elementSize)
	n.entries = make([]entry, 0, count)
	for i := range count {
		element := pageHeaderSize + i*elementSize
		word := func(i int64) int64 { return int64(littleEndian.Uint32(head[element+4*i:])) }
		var e entry
		var key span
		if n.isBranch {
			key, e.child = span{element + word(0), word(1)}, littleEndian.Uint64(head[element+8:])
		} else {
			key, e.value.size, e.isBucket = span{element + word(1), word(2)}, word(3), word(0) != 0
			sound = sound && word(0) <= 1
		}
		keyEnd := key.at + key.size
		if key.size == 0 || key.size > longestKey || keyEnd+e.value.size > room.size {
			sound = false
			continue
		}
		if keyEnd <= int64(len(head)) {
			e.key = string(head[key.at:keyEnd])
		} else {
			e.key = string(s.bytes(span{room.at + key.at, key.size}))
		}
		e.value.at = room.at + keyEnd
		sound = sound && key.at == size
		size = keyEnd + e.value.size
		n.entries = append(n.entries, e)
	}
	return n, size, sound
}

// freePages reads the list of unused pages, and says how many pages the list itself takes.
func (s *snapshot) freePages() (free []uint64, pages uint64, err error) {
	at := int64(s.meta.Freelist) * pageSize
	if head := s.bytes(span{at, pageHeaderSize + 8}); head != nil {
		first, count := int64(pageHeaderSize), uint64(littleEndian.Uint16(head[10:]))
		if count == 0xFFFF { // too many for the header
			first, count = first+8, littleEndian.Uint64(head[first:])
		}
		pages = uint64(littleEndian.Uint32(head[12:])) + 1
		if littleEndian.Uint64(head) == s.meta.Freelist && littleEndian.Uint16(head[8:]) == freelistPage &&
			count < s.meta.Pages && uint64(first)+8*count <= pages*pageSize {
			free = make([]uint64, count)
			if _, err := binary.Decode(s.bytes(span{at + first, 8 * int64(count)}), littleEndian, free); err == nil {
				return free, pages, nil
			}
		}
	}
	return nil, 0, s.flaw("its list of free pages is corrupt")
}
