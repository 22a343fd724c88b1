package matfile

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
)

// The types in which version 5 stores numbers, and its two containers.
const (
	miInt8 = iota + 1
	miUint8
	miInt16
	miUint16
	miInt32
	miUint32
	miSingle
	_
	miDouble
	_
	_
	miInt64
	miUint64
	miMatrix
	miCompressed
	miUTF8
	miUTF16
	miUTF32
)

// widths are the bytes that one number of each type takes.
var widths = map[uint32]int64{
	miInt8: 1, miUint8: 1, miUTF8: 1, miInt16: 2, miUint16: 2, miUTF16: 2,
	miInt32: 4, miUint32: 4, miSingle: 4, miUTF32: 4, miDouble: 8, miInt64: 8, miUint64: 8,
}

// readNumbers reads count numbers of a type in widths, and hands them to take in batches.
func readNumbers(r io.Reader, order binary.ByteOrder, kind uint32, count int64, take func([]float64) error) error {
	const batchSize = 4096
	width := widths[kind]
	raw := make([]byte, min(count, batchSize)*width)
	values := make([]float64, min(count, batchSize))
	for count > 0 {
		n := min(count, batchSize)
		if _, err := io.ReadFull(r, raw[:n*width]); err != nil {
			return readFault(err)
		}
		if order == binary.BigEndian {
			for number := range slices.Chunk(raw[:n*width], int(width)) {
				slices.Reverse(number)
			}
		}
		decode(values[:n], raw, kind)
		if err := take(values[:n]); err != nil {
			return err
		}
		count -= n
	}
	return nil
}

// decode fills values from little-endian numbers of one type.
func decode(values []float64, raw []byte, kind uint32) {
	order := binary.LittleEndian
	for i := range values {
		switch kind {
		case miUint8, miUTF8:
			values[i] = float64(raw[i])
		case miInt8:
			values[i] = float64(int8(raw[i]))
		case miUint16, miUTF16:
			values[i] = float64(order.Uint16(raw[2*i:]))
		case miInt16:
			values[i] = float64(int16(order.Uint16(raw[2*i:])))
		case miUint32, miUTF32:
			values[i] = float64(order.Uint32(raw[4*i:]))
		case miInt32:
			values[i] = float64(int32(order.Uint32(raw[4*i:])))
		case miUint64:
			values[i] = float64(order.Uint64(raw[8*i:]))
		case miInt64:
			values[i] = float64(int64(order.Uint64(raw[8*i:])))
		case miSingle:
			values[i] = float64(math.Float32frombits(order.Uint32(raw[4*i:])))
		case miDouble:
			values[i] = math.Float64frombits(order.Uint64(raw[8*i:]))
		}
	}
}
