package gather

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/cofipipe/cofipipe/stages/ratings"
)

// SmallIDs bounds the plain numbers that serve as their own code and need no look-up.
const SmallIDs = 1 << 22

// IDs gives each id a code: the number itself below SmallIDs, and otherwise a negative one.
// Code and Name may be called from many goroutines. The order of the calls never shows in a table.
//
// It holds no pointer for each id, since the collector would visit millions of them again and again.
type IDs struct {
	mutex sync.Mutex
	codes map[xxh3.Uint128]int32 // by the hash of the id
	text  strings.Builder        // the ids, end to end
	ends  []int                  // ends[^code]
}

// Code returns the code of id.
func (d *IDs) Code(id string) int32 {
	if n, small := smallNumber(id); small {
		return n
	}
	hash := xxh3.HashString128(id)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	code, known := d.codes[hash]
	if !known {
		if d.codes == nil {
			d.codes = map[xxh3.Uint128]int32{}
		}
		code = ^int32(len(d.ends))
		d.codes[hash] = code
		d.text.WriteString(id)
		d.ends = append(d.ends, d.text.Len())
	}
	return code
}

// Number returns the code of the id that spells n.
func (d *IDs) Number(n int64) int32 {
	if n >= 0 && n < SmallIDs {
		return int32(n)
	}
	return d.Code(strconv.FormatInt(n, 10))
}

// Name returns the id that has the code.
func (d *IDs) Name(code int32) string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.name(code)
}

func (d *IDs) name(code int32) string {
	if code >= 0 {
		return strconv.Itoa(int(code))
	}
	start := 0
	if ^code > 0 {
		start = d.ends[^code-1]
	}
	return d.text.String()[start:d.ends[^code]]
}

func smallNumber(id string) (n int32, ok bool) {
	for _, c := range []byte(id) {
		n = n*10 + int32(c-'0')
		if c-'0' > 9 || n >= SmallIDs {
			return 0, false
		}
	}
	return n, id == "0" || id != "" && id[0] != '0'
}

// Rank returns the ids that occur in codes, sorted, and replaces each code by its position there.
func (d *IDs) Rank(codes []int32) []string {
	if len(codes) == 0 {
		return nil
	}
	shift := int32(len(d.ends)) // makes every code an index
	ranks := make([]int32, shift+slices.Max(codes)+1)
	for _, code := range codes {
		ranks[shift+code] = 1
	}
	used := make([]entry, 0, shift)
	for slot, occurs := range ranks {
		if occurs != 0 {
			code := int32(slot) - shift
			used = append(used, entry{code: code, head: headOf(d.name(code))})
		}
	}
	slices.SortFunc(used, func(a, b entry) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return ratings.CompareIDs(d.name(a.code), d.name(b.code))
	})
	// Later passes read the ids in this order, so they are copied into it.
	var text strings.Builder
	text.Grow(d.text.Len())
	ids := make([]string, len(used))
	for rank, e := range used {
		start := text.Len()
		text.WriteString(d.name(e.code))
		ids[rank] = text.String()[start:]
		ranks[shift+e.code] = int32(rank)
	}
	for i, code := range codes {
		codes[i] = ranks[shift+code]
	}
	return ids
}

// entry is an id being sorted. Its head settles most comparisons without a visit to its text.
type entry struct {
	head uint64
	code int32
}

// headOf holds an id's length and then its first bytes, in the order of ratings.CompareIDs.
func headOf(id string) uint64 {
	var head [8]byte
	binary.BigEndian.PutUint16(head[:], uint16(len(id)))
	copy(head[2:], id)
	return binary.BigEndian.Uint64(head[:])
}

// A Set holds codes.
type Set struct{ has []bool }

// slot gives the codes of either sign alternate places.
func slot(code int32) int {
	if code < 0 {
		return 2*int(^code) + 1
	}
	return 2 * int(code)
}

// Has reports whether code has been added.
func (s *Set) Has(code int32) bool { return slot(code) < len(s.has) && s.has[slot(code)] }

// Add adds a code.
func (s *Set) Add(code int32) {
	lacking := slot(code) + 1 - len(s.has)
	if lacking > 0 {
		s.has = append(s.has, make([]bool, lacking)...)
	}
	s.has[slot(code)] = true
}
