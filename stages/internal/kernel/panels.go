package kernel

// Panels holds vectors laid out for taking many products at once. They are kept in groups of Lanes,
// and a group is a matrix with a column for each vector and a row for each position in them.
type Panels struct {
	positions []int32
	groups    Matrix
}

// NewPanels returns room for count vectors of the given length, all zero.
func NewPanels(count, length int) Panels {
	return Panels{positions: Sequence(length), groups: NewMatrix(Padded(count)/Lanes*length, Lanes)}
}

// Set writes values into vector v, from the given position on.
func (p Panels) Set(v, position int, values ...float32) {
	column := p.groups.Data[(v/Lanes*len(p.positions)+position)*Lanes+v%Lanes:]
	for f, value := range values {
		column[f*Lanes] = value
	}
}

// group returns the group that starts with vector v.
func (p Panels) group(v int) Matrix { return p.groups.From(v/Lanes*len(p.positions), 0) }

// Products fills Lanes rows of dst. Row r and column c get the product of left's vector firstLeft + r and
// right's vector firstRight + c, for count columns and their padding. Both firsts are multiples of Lanes.
// A product's bits depend on its two vectors alone.
func Products(dst Matrix, left Panels, firstLeft int, right Panels, firstRight, count int) {
	for r := range Lanes {
		clear(dst.Data[r*dst.Stride:][:Padded(count)])
	}
	for c := 0; c < count; c += Lanes {
		Outer(dst.From(0, c), left.group(firstLeft), right.group(firstRight+c), left.positions)
	}
}
