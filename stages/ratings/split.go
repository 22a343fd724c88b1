package ratings

import (
	"math"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cofipipe/cofipipe/stages/internal/parallel"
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
	o := rule.orderOf(t, times)
	marks := make([]bool, t.Len())
	if rule.Order == PerUser {
		t.ByUser.EachRow(func(user int) { o.markRow(marks, user, o.keysWithinRow(user, from, to)) })
		return marks
	}
	keys := keyRange{low: o.keyOfRank(rankAt(from, t.Len())), high: o.keyOfRank(rankAt(to, t.Len()))}
	t.ByUser.EachRow(func(user int) { o.markRow(marks, user, keys) })
	return marks
}

// rankAt is the number of ratings, out of count, that come before a fraction of the way.
func rankAt(fraction float64, count int) int { return int(math.Round(fraction * float64(count))) }

// order gives each rating a sort key. Keys are made when needed, since they would outweigh the ratings.
type order struct {
	ratings                *Matrix
	userHashes, itemHashes []uint64
	seconds                []uint32 // nil unless the order is by time
}

func (rule Rule) orderOf(t *Table, times *Times) *order {
	// Users and items have different seeds, so that user 1's item 2 does not get the key of user 2's item 1.
	o := &order{
		ratings:    &t.ByUser,
		userHashes: hashIDs(t.Users, 2*rule.Seed),
		itemHashes: hashIDs(t.Items, 2*rule.Seed+1),
	}
	if rule.Order == ByTime {
		o.seconds = times.Seconds
	}
	return o
}

func hashIDs(ids []string, seed int) []uint64 {
	hashes := make([]uint64, len(ids))
	for j, id := range ids {
		hashes[j] = xxh3.HashStringSeed(id, uint64(seed))
	}
	return hashes
}

// key is the sort key of rating j, which is the user's. By time, its upper half is the time, and the hash
// only breaks ties.
func (o *order) key(user int, j int32) uint64 {
	hash := random.Mix(o.userHashes[user] ^ o.itemHashes[o.ratings.Index[j]])
	if o.seconds != nil {
		return uint64(o.seconds[j])<<32 | hash>>32
	}
	return hash
}

// afterAllKeys ends a range that takes in the last rating.
const afterAllKeys = math.MaxUint64

// keyRange is the keys from low up to, but not including, high.
type keyRange struct{ low, high uint64 }

// has needs one comparison and no branch, because a key below low wraps round to a large number.
func (r keyRange) has(key uint64) bool { return key-r.low < r.high-r.low }

func (o *order) markRow(marks []bool, user int, keys keyRange) {
	for j := o.ratings.Start[user]; j < o.ratings.Start[user+1]; j++ {
		marks[j] = keys.has(o.key(user, j))
	}
}

// keysWithinRow returns the keys between two fractions of the way through one user's ratings.
func (o *order) keysWithinRow(user int, from, to float64) keyRange {
	count := o.ratings.Count(user)
	keys := make([]uint64, 0, count+1)
	for j := o.ratings.Start[user]; j < o.ratings.Start[user+1]; j++ {
		keys = append(keys, o.key(user, j))
	}
	slices.Sort(keys)
	keys = append(keys, afterAllKeys)
	start, end := rankAt(from, count), rankAt(to, count)
	if end-start == count { // one rating must stay unmarked
		start++
	}
	return keyRange{low: keys[start], high: keys[end]}
}

// Keys are put in buckets by their top bits.
const (
	bucketBits  = 16
	bucketShift = 64 - bucketBits
)

// keyOfRank returns the key that has rank smaller ones. It counts the keys in each bucket, and then sorts
// only the bucket that holds that rank.
func (o *order) keyOfRank(rank int) uint64 {
	switch rank {
	case 0:
		return 0
	case len(o.ratings.Index):
		return afterAllKeys
	}
	sizes := o.bucketSizes()
	bucket := uint64(0)
	for rank >= int(sizes[bucket]) {
		rank -= int(sizes[bucket])
		bucket++
	}
	keys := o.keysInBucket(bucket)
	slices.Sort(keys)
	return keys[rank]
}

// eachPart calls do on runs of users, one for each core, and returns what it gives for each.
func eachPart[T any](o *order, do func(firstUser, endUser int) T) []T {
	const leastRatings = 1 << 18 // for a part to be worth its own counters
	results := make([]T, min(runtime.GOMAXPROCS(0), 1+len(o.ratings.Index)/leastRatings))
	cuts := o.ratings.Parts(len(results))
	parallel.For(len(results), func(part int) { results[part] = do(cuts[part], cuts[part+1]) })
	return results
}

func (o *order) bucketSizes() []int32 {
	parts := eachPart(o, func(firstUser, endUser int) []int32 {
		sizes := make([]int32, 1<<bucketBits)
		for user := firstUser; user < endUser; user++ {
			for j := o.ratings.Start[user]; j < o.ratings.Start[user+1]; j++ {
				sizes[o.key(user, j)>>bucketShift]++
			}
		}
		return sizes
	})
	for _, sizes := range parts[1:] {
		for bucket, size := range sizes {
			parts[0][bucket] += size
		}
	}
	return parts[0]
}

func (o *order) keysInBucket(bucket uint64) []uint64 {
	return slices.Concat(eachPart(o, func(firstUser, endUser int) (keys []uint64) {
		for user := firstUser; user < endUser; user++ {
			for j := o.ratings.Start[user]; j < o.ratings.Start[user+1]; j++ {
				if key := o.key(user, j); key>>bucketShift == bucket {
					keys = append(keys, key)
				}
			}
		}
		return keys
	})...)
}
