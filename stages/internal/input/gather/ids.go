package gather

import (
	"slices"
	"strconv"
	"sync"

	"github.com/cofipipe/cofipipe/stages/ratings"
)

// SmallIDs bounds the plain numbers that serve as their own code and need no look-up.
const SmallIDs = 1 << 22

// IDs gives each id a code: the number itself below SmallIDs, and otherwise a negative one.
// Code and Name may be called from many goroutines. The order of the calls never shows in a table.
type IDs struct {
	mutex sync.Mutex
	codes map[string]int32
	names []string // names[^code]
}

// Code returns the code of id.
func (d *IDs) Code(id string) int32 {
	if n, small := smallNumber(id); small {
		return n
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	code, known := d.codes[id]
	if !known {
		if d.codes == nil {
			d.codes = map[string]int32{}
		}
		code = ^int32(len(d.names))
		d.codes[id] = code
		d.names = append(d.names, id)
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
	if code < 0 {
		return d.names[^code]
	}
	return strconv.Itoa(int(code))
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
	shift := int32(len(d.names)) // makes every code an index
	ranks := make([]int32, shift+slices.Max(codes)+1)
	for _, code := range codes {
		ranks[shift+code] = 1
	}
	type entry struct {
		id   string
		slot int32
	}
	used := make([]entry, 0, shift)
	for slot, occurs := range ranks {
		if occurs != 0 {
			used = append(used, entry{id: d.name(int32(slot) - shift), slot: int32(slot)})
		}
	}
	slices.SortFunc(used, func(a, b entry) int { return ratings.CompareIDs(a.id, b.id) })
	ids := make([]string, len(used))
	for rank, e := range used {
		ids[rank] = e.id
		ranks[e.slot] = int32(rank)
	}
	for i, code := range codes {
		codes[i] = ranks[shift+code]
	}
	return ids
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
