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
// Code may be called from many goroutines. The order of the calls never shows in a table.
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
		d.codes[id], d.names = code, append(d.names, id)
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
	if code < 0 {
		return d.names[^code]
	}
	return strconv.Itoa(int(code))
}

func smallNumber(id string) (n int32, ok bool) {
	for _, c := range []byte(id) {
		if n = n*10 + int32(c-'0'); c-'0' > 9 || n >= SmallIDs {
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
	shift := int32(len(d.names))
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
			used = append(used, entry{d.Name(int32(slot) - shift), int32(slot)})
		}
	}
	slices.SortFunc(used, func(a, b entry) int { return ratings.CompareIDs(a.id, b.id) })
	ids := make([]string, len(used))
	for rank, e := range used {
		ids[rank], ranks[e.slot] = e.id, int32(rank)
	}
	for i, code := range codes {
		codes[i] = ranks[shift+code]
	}
	return ids
}
