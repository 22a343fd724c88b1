package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

// windows are the spans of time, in seconds, within which a user's ratings share a shift: a page
// sent at once, a mood, a sitting, a day. Each span's shifts have their own sampled variance, so
// one that the data do not support fades out. The lengths are coprime, so that no edge is shared
// and nearness in time counts smoothly.
var windows = []uint32{1, 23, 67, 191, 577, 1801, 86400}

// visits samples those shifts. Without times it has none, and leaves the ratings as they are.
type visits struct {
	*objective
	spans          []*span
	byUser, byItem []float32 // the ratings less their shifts
	places         []int32   // of each rating by user in the order by item
}

type span struct {
	lowrank.Visits
	of        []int32       // each rating's entry
	shifts    kernel.Matrix // two rows: the sample and the running mean
	precision float64
}

func newVisits(o *objective) *visits {
	m := o.users.ratings
	v := &visits{objective: o, byUser: m.Value, byItem: o.items.ratings.Value}
	if o.problem.Seconds == nil {
		return v
	}
	v.byUser, v.byItem, v.places = slices.Clone(v.byUser), slices.Clone(v.byItem), make([]int32, len(m.Index))
	next := slices.Clone(o.items.ratings.Start)
	for j, i := range m.Index {
		v.places[j] = next[i]
		next[i]++
	}
	v.spans = make([]*span, len(windows))
	parallel.For(len(windows), func(w int) { v.spans[w] = v.newSpan(windows[w]) })
	return v
}

func (v *visits) newSpan(length uint32) *span {
	m, seconds := v.users.ratings, v.problem.Seconds
	s := &span{Visits: lowrank.Visits{Seconds: length, Start: []int32{0}}, of: make([]int32, len(m.Index)), precision: 60}
	var seen []uint32
	for u := range m.Rows() {
		seen = seen[:0]
		for _, when := range seconds[m.Start[u]:m.Start[u+1]] {
			seen = append(seen, when/length)
		}
		slices.Sort(seen)
		seen = slices.Compact(seen)
		for j := m.Start[u]; j < m.Start[u+1]; j++ {
			at, _ := slices.BinarySearch(seen, seconds[j]/length)
			s.of[j] = s.Start[u] + int32(at)
		}
		s.Window = append(s.Window, seen...)
		s.Start = append(s.Start, int32(len(s.Window)))
	}
	s.shifts = kernel.NewMatrix(2, len(s.Window))
	return s
}

func (v *visits) state() (all state) {
	for _, s := range v.spans {
		all = joined(all, state{[]kernel.Matrix{s.shifts}, []*float64{&s.precision}})
	}
	return all
}

// remainders returns the ratings less their current shifts, in both orders.
func (v *visits) remainders() (byUser, byItem []float32) {
	if v.spans != nil {
		values := v.users.ratings.Value
		parallel.Ranges(len(values), floatsPerTask, func(from, to int) {
			for j := from; j < to; j++ {
				var shift float32
				for _, s := range v.spans {
					shift += s.shifts.Data[s.of[j]]
				}
				v.byUser[j] = values[j] - shift*float32(v.unit)
				v.byItem[v.places[j]] = v.byUser[j]
			}
		})
	}
	return v.byUser, v.byItem
}

type visitWork struct {
	stream               *random.Stream
	misses, sums, counts []float32
}

// sample draws every shift given the vectors, and then each span's precision.
func (v *visits) sample(g *gibbs, iteration int) {
	if v.spans == nil {
		return
	}
	m, share := v.users.ratings, share(iteration)
	parallel.Sum(v.users.tasks, func() *visitWork { return &visitWork{stream: random.New()} }, func(w *visitWork, u int) float64 {
		from, to := m.Start[u], m.Start[u+1]
		t := v.targets(m.Index[from:to], v.byUser[from:to])
		w.misses = w.misses[:0]
		for j, i := range t.Index {
			w.misses = append(w.misses, t.Values[j]*t.Scale-t.Shift-kernel.Dot(v.users.vectors.Row(u), v.items.vectors.Row(int(i))))
		}
		w.stream.At(v.problem.Seed, iteration, drawVisits, u)
		for _, s := range v.spans {
			s.sample(w, u, s.of[from:to], g.precision*float64(g.trust.Data[u]), share)
		}
		return 0
	})
	stream := random.New(v.problem.Seed, iteration, drawVisits)
	for _, s := range v.spans {
		s.precision = samplePrecision(stream, float64(len(s.Window)), float64(kernel.Dot(s.shifts.Row(0), s.shifts.Row(0))))
	}
}

// sample draws one user's shifts, and keeps w.misses up to date.
func (s *span) sample(w *visitWork, u int, of []int32, precision float64, share float32) {
	first, end := s.Start[u], s.Start[u+1]
	shifts, means := s.shifts.Row(0)[first:end], s.shifts.Row(1)[first:end]
	w.sums = append(w.sums[:0], make([]float32, len(shifts))...)
	w.counts = append(w.counts[:0], w.sums...)
	for j, entry := range of {
		w.sums[entry-first] += w.misses[j]
		w.counts[entry-first]++
	}
	damping, deviation := float32(s.precision/precision), 1/math.Sqrt(precision)
	for e, old := range shifts {
		shrink := 1 / (w.counts[e] + damping)
		mean := (w.sums[e] + w.counts[e]*old) * shrink
		means[e] += share * (mean - means[e])
		shifts[e] = mean + float32(deviation*math.Sqrt(float64(shrink))*w.stream.NormFloat64())
		w.sums[e] = shifts[e] - old
	}
	for j, entry := range of {
		w.misses[j] -= w.sums[entry-first]
	}
}

func (v *visits) model() (all []lowrank.Visits) {
	for _, s := range v.spans {
		kernel.Scale(s.shifts.Row(1), float32(v.unit), s.shifts.Row(1))
		s.Shift = s.shifts.Row(1)[:len(s.Window)]
		all = append(all, s.Visits)
	}
	return all
}
