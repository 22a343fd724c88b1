package storage

// packing says which half of each 32-bit word a piece stores, when the other half is always zero.
// Small indexes and round floats are most of what is stored, and the disk is slower than this.
type packing byte

const (
	plain      packing = iota
	lowHalves          // integers under 65536
	highHalves         // float32s with at most 8 significant bits
)

const lowMask = 0x0000FFFF_0000FFFF

func (p packing) shift() int { return 16 * int(p-lowHalves) }

func packingOf(raw []byte) packing {
	if len(raw)%4 != 0 {
		return plain
	}
	var bits uint64
	for ; len(raw) >= 16; raw = raw[16:] {
		bits |= littleEndian.Uint64(raw) | littleEndian.Uint64(raw[8:])
		if bits&lowMask != 0 && bits&^lowMask != 0 {
			return plain
		}
	}
	for ; len(raw) >= 4; raw = raw[4:] {
		bits |= uint64(littleEndian.Uint32(raw))
	}
	switch {
	case bits&^lowMask == 0:
		return lowHalves
	case bits&lowMask == 0:
		return highHalves
	}
	return plain
}

// narrow packs raw into half its length. Each 16 bytes become 8: the halves of words 0, 2, 1 and 3,
// an order that takes one shift.
func narrow(packed, raw []byte, p packing) {
	shift := p.shift() & 63
	for ; len(raw) >= 16 && len(packed) >= 8; raw, packed = raw[16:], packed[8:] {
		littleEndian.PutUint64(packed, littleEndian.Uint64(raw)>>shift|littleEndian.Uint64(raw[8:])>>shift<<16)
	}
	for ; len(raw) >= 4; raw, packed = raw[4:], packed[2:] {
		littleEndian.PutUint16(packed, uint16(littleEndian.Uint32(raw)>>shift))
	}
}

// widen undoes narrow.
func widen(raw, packed []byte, p packing) {
	shift := p.shift() & 63
	for ; len(raw) >= 16 && len(packed) >= 8; raw, packed = raw[16:], packed[8:] {
		halves := littleEndian.Uint64(packed)
		littleEndian.PutUint64(raw, halves&lowMask<<shift)
		littleEndian.PutUint64(raw[8:], halves>>16&lowMask<<shift)
	}
	for ; len(raw) >= 4; raw, packed = raw[4:], packed[2:] {
		littleEndian.PutUint32(raw, uint32(littleEndian.Uint16(packed))<<shift)
	}
}
