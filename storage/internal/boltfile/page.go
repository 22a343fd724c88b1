package boltfile

import "encoding/binary"

const (
	pageHeaderSize = 16
	// A page of a tree has, after its header, an element for each entry, and then the keys and values.
	elementSize = 16
	// A bucket's header is the id of its root page and a counter. If the id is 0, the bucket is small and
	// its only page follows in line.
	bucketHeaderSize = 16
	idSize           = 8

	longestKey = 1024 // far more than any key that the store writes
)

// The kinds of page.
const (
	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
)

type pageHeader struct {
	id    uint64
	kind  uint16
	count int64  // of elements
	pages uint64 // this one and those that its data runs on into
}

func parsePageHeader(raw []byte) pageHeader {
	return pageHeader{
		id:    littleEndian.Uint64(raw),
		kind:  littleEndian.Uint16(raw[8:]),
		count: int64(littleEndian.Uint16(raw[10:])),
		pages: 1 + uint64(littleEndian.Uint32(raw[12:])),
	}
}

// element locates an entry's key, which its value follows.
type element struct {
	key       Span   // from the start of the page
	valueSize int64  // in a leaf
	flags     int64  // in a leaf
	child     uint64 // in a branch
}

// bucketFlag marks a value that is a bucket. There is no other flag.
const bucketFlag = 1

// parseElement reads element i of a page. In the file, a key's position counts from its element.
func parseElement(page []byte, i int64, isBranch bool) element {
	start := pageHeaderSize + i*elementSize
	word := func(n int64) int64 { return int64(littleEndian.Uint32(page[start+4*n:])) }
	if isBranch {
		return element{key: Span{At: start + word(0), Size: word(1)}, child: littleEndian.Uint64(page[start+8:])}
	}
	return element{flags: word(0), key: Span{At: start + word(1), Size: word(2)}, valueSize: word(3)}
}

// Entry is a key with its value.
type Entry struct {
	Key   string
	Value Span

	isBucket bool
	child    uint64 // in a branch, the page whose first key this is
}

// node is a parsed page of a B+tree.
type node struct {
	id, pages uint64 // both 0 for a page in line
	isBranch  bool
	entries   []Entry
	size      int64 // in bytes, up to the end of the last value
	sound     bool  // its counts, positions and lengths agree
}

// readNode reads the node that starts at a page.
func (f *File) readNode(id uint64) (node, error) {
	var page [PageSize]byte
	at := int64(id) * PageSize
	if !f.isDataPage(id) || !f.Fill(page[:], at) {
		return node{}, f.flaw("page %d is missing or cannot be read", id)
	}
	n := f.parseNode(page[:], Span{At: at, Size: f.End() - at})
	n.id = id
	n.pages = uint64(n.size+PageSize-1) / PageSize
	header := parsePageHeader(page[:])
	if !n.sound || header.id != id || header.pages != n.pages {
		return n, f.flaw("page %d is corrupt", id)
	}
	return n, nil
}

func (f *File) isDataPage(id uint64) bool { return metaPages <= id && id < f.Meta.Pages }

// readRoot reads the top node of a bucket.
func (f *File) readRoot(bucket Span) (node, error) {
	raw := f.Bytes(Span{At: bucket.At, Size: min(bucket.Size, PageSize)})
	if len(raw) == bucketHeaderSize {
		return f.readNode(littleEndian.Uint64(raw))
	}
	if len(raw) < bucketHeaderSize+pageHeaderSize {
		return node{}, f.flaw("page %d is corrupt", bucket.At/PageSize)
	}
	page := raw[bucketHeaderSize:]
	inline := Span{At: bucket.At + bucketHeaderSize, Size: bucket.Size - bucketHeaderSize}
	n := f.parseNode(page, inline)
	hasNoID := littleEndian.Uint64(raw) == 0 && parsePageHeader(page).id == 0
	if !n.sound || n.size != inline.Size || !hasNoID || n.isBranch {
		return n, f.flaw("page %d is corrupt", bucket.At/PageSize)
	}
	return n, nil
}

// parseNode reads the node that lies within room, given its first page. bbolt packs the keys and values in
// order straight after the elements, so a wrong count, position or length shows as a gap or an overlap.
// A node that is not sound keeps the entries that stay within room.
func (f *File) parseNode(page []byte, room Span) node {
	header := parsePageHeader(page)
	count := min(header.count, int64(len(page)-pageHeaderSize)/elementSize)
	n := node{
		isBranch: header.kind == branchPage,
		entries:  make([]Entry, 0, count),
		size:     pageHeaderSize + header.count*elementSize,
		sound:    count == header.count && headerFitsNode(header, page),
	}
	for i := range count {
		e := parseElement(page, i, n.isBranch)
		keyEnd := e.key.At + e.key.Size
		valueEnd := keyEnd + e.valueSize
		if e.key.Size == 0 || e.key.Size > longestKey || valueEnd > room.Size {
			n.sound = false
			continue
		}
		if e.key.At != n.size || e.flags > bucketFlag {
			n.sound = false
		}
		n.size = valueEnd
		n.entries = append(n.entries, Entry{
			Key:      f.readKey(page, room.At, e.key),
			Value:    Span{At: room.At + keyEnd, Size: e.valueSize},
			isBucket: e.flags != 0,
			child:    e.child,
		})
	}
	return n
}

// headerFitsNode tells whether the header's kind and count could be those of a page of a tree.
func headerFitsNode(header pageHeader, page []byte) bool {
	if header.count > 0 {
		return header.kind == leafPage || header.kind == branchPage
	}
	// An element after the header would mean that the count was not always 0.
	hasElement := len(page) >= pageHeaderSize+elementSize && littleEndian.Uint64(page[pageHeaderSize:]) != 0
	return header.kind == leafPage && !hasElement
}

// readKey reads a key of the node that starts at pageAt. After a long value, it lies beyond the first page.
func (f *File) readKey(page []byte, pageAt int64, key Span) string {
	if end := key.At + key.Size; end <= int64(len(page)) {
		return string(page[key.At:end])
	}
	return string(f.Bytes(Span{At: pageAt + key.At, Size: key.Size}))
}

// freelist is the list of unused pages.
type freelist struct {
	ids   []uint64
	pages uint64 // that the list itself takes
}

// longFreelist, as a header's count, says that the true count is the first number after the header.
const longFreelist = 0xFFFF

func (f *File) readFreelist() (freelist, error) {
	const problem = "its list of free pages is corrupt"
	at := int64(f.Meta.Freelist) * PageSize
	head := f.Bytes(Span{At: at, Size: pageHeaderSize + idSize})
	if head == nil {
		return freelist{}, f.flaw(problem)
	}
	header := parsePageHeader(head)
	start := int64(pageHeaderSize)
	count := uint64(header.count)
	if count == longFreelist {
		count = littleEndian.Uint64(head[start:])
		start += idSize
	}
	fits := count < f.Meta.Pages && uint64(start)+idSize*count <= header.pages*PageSize
	if header.id != f.Meta.Freelist || header.kind != freelistPage || !fits {
		return freelist{}, f.flaw(problem)
	}
	ids := make([]uint64, count)
	raw := f.Bytes(Span{At: at + start, Size: idSize * int64(count)})
	if _, err := binary.Decode(raw, littleEndian, ids); err != nil {
		return freelist{}, f.flaw(problem)
	}
	return freelist{ids: ids, pages: header.pages}, nil
}

// FreeBytes is the size of the unused pages.
func (f *File) FreeBytes() (int64, error) {
	free, err := f.readFreelist()
	return int64(len(free.ids)) * PageSize, err
}
