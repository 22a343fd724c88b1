package storage

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func wordBytes(words ...uint32) []byte {
	var raw []byte
	for _, word := range words {
		raw = littleEndian.AppendUint32(raw, word)
	}
	return raw
}

func TestPackingLosesNothing(t *testing.T) {
	const bothHalves = 0x1FFFF
	rapid.Check(t, func(t *rapid.T) {
		mask := rapid.SampledFrom([]uint32{0xFFFF, 0xFFFF0000, bothHalves, 0}).Draw(t, "mask")
		words := rapid.SliceOf(rapid.Uint32()).Draw(t, "words")
		for i := range words {
			words[i] &= mask
		}
		raw := wordBytes(words...)
		p := packingOf(raw)
		if p == plain {
			if mask != bothHalves {
				t.Fatal("not packed")
			}
			return
		}
		packed := make([]byte, len(raw)/2)
		narrow(packed, raw, p)
		unpacked := make([]byte, len(raw))
		widen(unpacked, packed, p)
		if !bytes.Equal(unpacked, raw) {
			t.Fatalf("%x came back as %x", raw, unpacked)
		}
	})
}

func TestPackedHalvesHaveTheDocumentedOrder(t *testing.T) {
	raw := wordBytes(10, 11, 12, 13, 14)
	packed := make([]byte, len(raw)/2)
	narrow(packed, raw, packingOf(raw))
	equal(t, "packed", packed, []byte{10, 0, 12, 0, 11, 0, 13, 0, 14, 0})
}
