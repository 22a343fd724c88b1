package storage

// packing says which half of each 32-bit word a piece stores, when the other half is always zero.
// Small indexes and round floats are most of what is stored, and the disk is slower than packing them.
type packing byte

const (
	plain      packing = iota
	lowHalves          // integers under 65536
	highHalves         // float32s with at most 8 significant bits
)

// The loops take a block of four words at a time, as two uint64s, and then the words that remain.
const (
	wordSize  = 4
	blockSize = 4 * wordSize
	halfBits  = 16
	lowMask   = 0x0000FFFF_0000FFFF // the low halves of two words
)

// shift is the position of the stored half in a word.
func (p packing) shift() int {
	if p == highHalves {
		return halfBits
	}
	return 0
}

func packingOf(raw []byte) packing {
	if len(raw)%wordSize != 0 {
		return plain
	}
	var bits uint64 // those that are set in any word
	for len(raw) >= blockSize {
		bits |= littleEndian.Uint64(raw) | littleEndian.Uint64(raw[blockSize/2:])
		if bits&lowMask != 0 && bits&^lowMask != 0 {
			return plain
		}
		raw = raw[blockSize:]
	}
	for len(raw) >= wordSize {
		bits |= uint64(littleEndian.Uint32(raw))
		raw = raw[wordSize:]
	}
	switch {
	case bits&^lowMask == 0:
		return lowHalves
	case bits&lowMask == 0:
		return highHalves
	default:
		return plain
	}
}

// narrow packs raw into half its length. A block becomes the halves of its words 0, 2, 1 and 3, an order
// that takes only one shift.
func narrow(packed, raw []byte, p packing) {
	shift := p.shift()
	for len(raw) >= blockSize && len(packed) >= blockSize/2 {
		firstTwo := littleEndian.Uint64(raw) >> shift
		lastTwo := littleEndian.Uint64(raw[blockSize/2:]) >> shift
		littleEndian.PutUint64(packed, firstTwo|lastTwo<<halfBits)
		raw = raw[blockSize:]
		packed = packed[blockSize/2:]
	}
	for len(raw) >= wordSize {
		littleEndian.PutUint16(packed, uint16(littleEndian.Uint32(raw)>>shift))
		raw = raw[wordSize:]
		packed = packed[wordSize/2:]
	}
}

// widen undoes narrow.
func widen(raw, packed []byte, p packing) {
	shift := p.shift()
	for len(raw) >= blockSize && len(packed) >= blockSize/2 {
		halves := littleEndian.Uint64(packed)
		firstTwo := halves & lowMask
		lastTwo := (halves >> halfBits) & lowMask
		littleEndian.PutUint64(raw, firstTwo<<shift)
		littleEndian.PutUint64(raw[blockSize/2:], lastTwo<<shift)
		raw = raw[blockSize:]
		packed = packed[blockSize/2:]
	}
	for len(raw) >= wordSize {
		littleEndian.PutUint32(raw, uint32(littleEndian.Uint16(packed))<<shift)
		raw = raw[wordSize:]
		packed = packed[wordSize/2:]
	}
}
