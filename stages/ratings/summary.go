package ratings

import "github.com/cofipipe/cofipipe/stages/internal/parallel"

// Summary describes the values of a set of ratings.
type Summary struct {
	Ratings  int
	Min, Max float32
	Mean     float64
}

// summaryTask is the number of values in one task. It is fixed, so that the mean does not depend on the cores.
const summaryTask = 1 << 18

// Summarize describes the values of a matrix that is not empty.
func (m *Matrix) Summarize() Summary {
	parts := make([]Summary, (len(m.Value)+summaryTask-1)/summaryTask)
	parallel.Ranges(len(m.Value), summaryTask, func(from, to int) {
		parts[from/summaryTask] = summarize(m.Value[from:to])
	})
	whole := parts[0]
	for _, part := range parts[1:] {
		whole = whole.With(part)
	}
	return whole
}

func summarize(values []float32) Summary {
	low, high := values[0], values[0]
	sum := 0.0
	for _, value := range values {
		sum += float64(value)
		switch { // quicker than min and max, which also handle NaN
		case value < low:
			low = value
		case value > high:
			high = value
		}
	}
	return Summary{Ratings: len(values), Min: low, Max: high, Mean: sum / float64(len(values))}
}

// With describes both sets together.
func (s Summary) With(other Summary) Summary {
	count := s.Ratings + other.Ratings
	return Summary{
		Ratings: count,
		Min:     min(s.Min, other.Min),
		Max:     max(s.Max, other.Max),
		Mean:    (s.Mean*float64(s.Ratings) + other.Mean*float64(other.Ratings)) / float64(count),
	}
}
