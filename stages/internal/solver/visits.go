package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

// windowSeconds are the lengths of time within which a user's ratings share a shift, from a page of ratings
// sent at once to a day. They are coprime, so that no edge is shared and nearness in time counts smoothly.
var windowSeconds = []uint32{1, 23, 67, 191, 577, 1801, 86400}

// firstShiftPrecision starts the shifts of all the lengths together at about a tenth of the residuals' variance.
const firstShiftPrecision = 60

// A user has shifts at a length only if at least this share of their ratings join a window that another has opened.
// A rating to be predicted is about as likely to fall in one, and otherwise no shift applies to it.
const leastSharing = 0.05

// visits samples a shift for each user and each window of time in which they rated, at each length of window:
//
//	shift ~ Normal(0, 1 / the precision of its length)
//
// Those precisions are sampled too, so a length that the data do not support fades out. Without times there
// are no shifts, and the ratings are left as they are.
type visits struct {
	*objective
	timescales     []*timescale
	byUser, byItem []float32 // the ratings less their shifts
	placesByItem   []int32   // of each rating in byUser
}

// timescale holds the shifts of one length of window.
type timescale struct {
	lowrank.Visits
	entries   []int32       // which shift each rating has, if its user has any
	shifts    kernel.Matrix // two rows: the sample and the running mean
	precision float64
}

func (t *timescale) sampled() []float32 { return t.shifts.Row(0) }

func (t *timescale) means() []float32 { return t.shifts.Row(1) }

func (t *timescale) covers(u int) bool { return t.Start[u] < t.Start[u+1] }

func newVisits(o *objective) *visits {
	v := &visits{objective: o, byUser: o.users.ratings.Value, byItem: o.items.ratings.Value}
	if o.problem.Seconds == nil {
		return v
	}
	timescales := make([]*timescale, len(windowSeconds))
	parallel.For(len(windowSeconds), func(j int) { timescales[j] = v.newTimescale(windowSeconds[j]) })
	v.timescales = slices.DeleteFunc(timescales, func(t *timescale) bool { return len(t.Window) == 0 })
	if len(v.timescales) == 0 {
		return v
	}
	v.byUser = slices.Clone(v.byUser)
	v.byItem = slices.Clone(v.byItem)
	v.placesByItem = make([]int32, len(v.byUser))
	next := slices.Clone(o.items.ratings.Start)
	for j, i := range o.users.ratings.Index {
		v.placesByItem[j] = next[i]
		next[i]++
	}
	return v
}

func (v *visits) newTimescale(length uint32) *timescale {
	byUser, seconds := v.users.ratings, v.problem.Seconds
	t := &timescale{
		Visits:    lowrank.Visits{Seconds: length, Start: []int32{0}},
		entries:   make([]int32, len(byUser.Index)),
		precision: firstShiftPrecision,
	}
	var windows []uint32
	for u := range byUser.Rows() {
		from, to := byUser.Start[u], byUser.Start[u+1]
		windows = windows[:0]
		for _, when := range seconds[from:to] {
			windows = append(windows, when/length)
		}
		slices.Sort(windows)
		windows = slices.Compact(windows)
		if float64(len(windows)) > (1-leastSharing)*float64(to-from) {
			t.Start = append(t.Start, t.Start[u])
			continue
		}
		for j := from; j < to; j++ {
			at, _ := slices.BinarySearch(windows, seconds[j]/length)
			t.entries[j] = t.Start[u] + int32(at)
		}
		t.Window = append(t.Window, windows...)
		t.Start = append(t.Start, int32(len(t.Window)))
	}
	t.shifts = kernel.NewMatrix(2, len(t.Window))
	return t
}

func (v *visits) state() state {
	var s state
	for _, t := range v.timescales {
		s.matrices = append(s.matrices, t.shifts)
		s.numbers = append(s.numbers, &t.precision)
	}
	return s
}

// remainders returns the ratings less their current shifts, in both orders.
func (v *visits) remainders() (byUser, byItem []float32) {
	if len(v.timescales) == 0 {
		return v.byUser, v.byItem
	}
	all := v.users.ratings
	all.EachRow(func(u int) {
		from, to := all.Start[u], all.Start[u+1]
		remainders := v.byUser[from:to]
		copy(remainders, all.Value[from:to])
		for _, t := range v.timescales {
			if !t.covers(u) {
				continue
			}
			for j, entry := range t.entries[from:to] {
				remainders[j] -= t.shifts.Data[entry] * float32(v.unit)
			}
		}
		for j, place := range v.placesByItem[from:to] {
			v.byItem[place] = remainders[j]
		}
	})
	return v.byUser, v.byItem
}

// shiftSampler is one worker's space for drawing a user's shifts.
type shiftSampler struct {
	stream       *random.Stream
	share        float32   // of this sample in the running means
	residuals    []float32 // of each of the user's ratings
	sums, counts []float32 // of the residuals in each window
}

// sample draws every shift given the vectors, and then each length's precision.
func (v *visits) sample(g *gibbs, iteration int) {
	if len(v.timescales) == 0 {
		return
	}
	byUser := v.users.ratings
	newSampler := func() *shiftSampler { return &shiftSampler{stream: random.New(), share: sampleShare(iteration)} }
	parallel.EachWith(v.users.tasks, newSampler, func(s *shiftSampler, u int) {
		from, to := byUser.Start[u], byUser.Start[u+1]
		targets := v.targets(byUser.Index[from:to], v.byUser[from:to])
		s.residuals = s.residuals[:0]
		for j, i := range targets.Index {
			prediction := kernel.Dot(v.users.vectors.Row(u), v.items.vectors.Row(int(i)))
			s.residuals = append(s.residuals, targets.At(j)-prediction)
		}
		s.stream.At(v.problem.Seed, iteration, drawVisits, u)
		for _, t := range v.timescales {
			if t.covers(u) {
				s.sample(t, u, t.entries[from:to], g.precisionOf(u))
			}
		}
	})
	stream := random.New(v.problem.Seed, iteration, drawVisits)
	for _, t := range v.timescales {
		squares := kernel.Dot(t.sampled(), t.sampled())
		t.precision = samplePrecision(stream, float64(len(t.Window)), float64(squares))
	}
}

// sample draws one user's shifts at one timescale, and keeps the residuals up to date.
func (s *shiftSampler) sample(t *timescale, u int, entries []int32, ratingPrecision float64) {
	first, end := t.Start[u], t.Start[u+1]
	shifts, means := t.sampled()[first:end], t.means()[first:end]
	s.sums = append(s.sums[:0], make([]float32, len(shifts))...)
	s.counts = append(s.counts[:0], make([]float32, len(shifts))...)
	for j, entry := range entries {
		s.sums[entry-first] += s.residuals[j]
		s.counts[entry-first]++
	}
	damping := float32(t.precision / ratingPrecision)
	ratingDeviation := 1 / math.Sqrt(ratingPrecision)
	changes := s.sums // each sum is read before its change is written
	for w, old := range shifts {
		shrinkage := 1 / (s.counts[w] + damping)
		mean := (s.sums[w] + s.counts[w]*old) * shrinkage
		means[w] += s.share * (mean - means[w])
		shifts[w] = mean + float32(ratingDeviation*math.Sqrt(float64(shrinkage))*s.stream.NormFloat64())
		changes[w] = shifts[w] - old
	}
	for j, entry := range entries {
		s.residuals[j] -= changes[entry-first]
	}
}

// model returns the mean shifts, in the ratings' own scale.
func (v *visits) model() []lowrank.Visits {
	var all []lowrank.Visits
	for _, t := range v.timescales {
		kernel.Scale(t.means(), float32(v.unit), t.means())
		t.Shift = t.means()[:len(t.Window)]
		all = append(all, t.Visits)
	}
	return all
}
