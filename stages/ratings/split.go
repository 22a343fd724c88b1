package ratings

import (
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cofipipe/cofipipe/stages/internal/random"
)

// The ways to put ratings in order for a split.
const (
	Random  = "random"   // all ratings, shuffled
	PerUser = "per-user" // each user's ratings, shuffled
	ByTime  = "time"     // all ratings, oldest first
)

// Rule puts ratings in an order that depends on their user and item ids, the seed and,
// by time, their times: never on their values.
type Rule struct {
	Order string
	Seed  int
}

// Mark marks the ratings that lie between two fractions of the way through the rule's order.
// Per user, it never marks all of a user's ratings.
func (rule Rule) Mark(t *Table, times *Times, from, to float64) []bool {
	o := order{m: &t.ByUser, users: hashes(t.Users, 2*rule.Seed), items: hashes(t.Items, 2*rule.Seed+1)}
	if rule.Order == ByTime {
		o.seconds = times.Seconds
	}
	rank := func(fraction float64, n int) int { return int(math.Round(fraction * float64(n))) }
	marks := make([]bool, t.Len())
	mark := func(u int, low, high uint64) {
		for j := o.m.Start[u]; j < o.m.Start[u+1]; j++ {
			marks[j] = o.key(u, j)-low < high-low
		}
	}
	if rule.Order != PerUser {
		low, high := o.keyAt(rank(from, t.Len())), o.keyAt(rank(to, t.Len()))
		o.m.EachRow(func(u int) { mark(u, low, high) })
		return marks
	}
	o.m.EachRow(func(u int) {
		n := o.m.Count(u)
		keys := make([]uint64, 0, n+1)
		for j := o.m.Start[u]; j < o.m.Start[u+1]; j++ {
			keys = append(keys, o.key(u, j))
		}
		keys = append(keys, math.MaxUint64)
		slices.Sort(keys)
		end := rank(to, n)
		mark(u, keys[max(rank(from, n), end-n+1)], keys[end])
	})
	return marks
}

func hashes(ids []string, seed int) []uint64 {
	hashed := make([]uint64, len(ids))
	for j, id := range ids {
		hashed[j] = xxh3.HashStringSeed(id, uint64(seed))
	}
	return hashed
}

// order gives each rating a sort key. Keys are made when needed, since they would outweigh the ratings.
type order struct {
	m            *Matrix
	users, items []uint64
	seconds      []uint32
}

func (o *order) key(user int, j int32) uint64 {
	key := random.Mix(o.users[user] ^ o.items[o.m.Index[j]])
	if o.seconds != nil {
		return uint64(o.seconds[j])<<32 | key>>32
	}
	return key
}

// keyAt returns the key of the given rank. It sorts only the keys that share its top 16 bits.
func (o *order) keyAt(rank int) uint64 {
	if rank == 0 {
		return 0
	} else if rank == len(o.m.Index) {
		return math.MaxUint64
	}
	counts := make([]int32, 1<<16)
	for u := range o.m.Rows() {
		for j := o.m.Start[u]; j < o.m.Start[u+1]; j++ {
			counts[o.key(u, j)>>48]++
		}
	}
	top := uint64(0)
	for ; rank >= int(counts[top]); top++ {
		rank -= int(counts[top])
	}
	var near []uint64
	for u := range o.m.Rows() {
		for j := o.m.Start[u]; j < o.m.Start[u+1]; j++ {
			if key := o.key(u, j); key>>48 == top {
				near = append(near, key)
			}
		}
	}
	slices.Sort(near)
	return near[rank]
}
