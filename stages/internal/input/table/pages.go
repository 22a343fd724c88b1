package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// A pageReader reads one column of a Parquet file. A page stores its values without the nulls,
// either themselves or as indexes into a dictionary, and a level for each row that tells the nulls.
type pageReader struct {
	pages   parquet.Pages
	meaning format.LogicalTypeValue // what the stored values stand for; nil if only for themselves
	present byte                    // the level of a row that is not null

	dictionary parquet.Dictionary
	values     Column  // of the page, or of its dictionary
	indexes    []int32 // into values, for each row of the page; -1 for null
	next       int     // the row of the page to read next
}

func newPageReader(leaf *parquet.Column) *pageReader {
	r := &pageReader{pages: leaf.Pages(), present: byte(leaf.MaxDefinitionLevel())}
	if logical := leaf.Type().LogicalType(); logical != nil {
		r.meaning = logical.Value
	}
	return r
}

// read replaces the content of out by the next rows.
func (r *pageReader) read(out *Column, rows int) error {
	*out = Column{Text: out.Text[:0], Integers: out.Integers[:0], Reals: out.Reals[:0]}
	for out.Len() < rows {
		if r.next == len(r.indexes) {
			if err := r.nextPage(); err != nil {
				return damaged(parquetFormat, err)
			}
		}
		end := min(r.next+rows-out.Len(), len(r.indexes))
		indexes := r.indexes[r.next:end]
		r.next = end
		out.Kind = r.values.Kind
		switch out.Kind {
		case Text:
			out.Text = appendIndexed(out.Text, r.values.Text, indexes, nil)
		case Real:
			out.Reals = appendIndexed(out.Reals, r.values.Reals, indexes, math.NaN())
		default:
			out.Integers = appendIndexed(out.Integers, r.values.Integers, indexes, Null)
		}
	}
	return nil
}

func appendIndexed[T any](out, values []T, indexes []int32, null T) []T {
	for _, index := range indexes {
		if index == -1 {
			out = append(out, null)
		} else {
			out = append(out, values[index])
		}
	}
	return out
}

func (r *pageReader) nextPage() error {
	page, err := r.pages.ReadPage()
	if err == io.EOF {
		return errors.New("a column ends too early")
	}
	if err != nil {
		return err
	}
	defer parquet.Release(page)
	var stored []int32 // nil if the values are in order
	dictionary := page.Dictionary()
	if dictionary == nil {
		r.values.decode(page, r.meaning)
	} else {
		if dictionary != r.dictionary {
			r.values.decode(dictionary.Page(), r.meaning)
		}
		data := page.Data()
		stored = data.Int32()
	}
	r.dictionary = dictionary
	r.placeRows(page, stored)
	return nil
}

// placeRows finds the value of each row of a page.
func (r *pageReader) placeRows(page parquet.Page, stored []int32) {
	rows := int(page.NumValues())
	r.next = 0
	if page.NumNulls() == 0 && stored != nil {
		r.indexes = append(r.indexes[:0], stored[:rows]...)
		return
	}
	r.indexes = slices.Grow(r.indexes[:0], rows)[:rows]
	levels := page.DefinitionLevels()
	var count int32
	for row := range r.indexes {
		switch {
		case levels != nil && levels[row] != r.present:
			r.indexes[row] = -1
			continue
		case stored != nil:
			r.indexes[row] = stored[count]
		default:
			r.indexes[row] = count
		}
		count++
	}
}

// decode replaces the column by the values of a page that are not null.
func (c *Column) decode(page parquet.Page, meaning format.LogicalTypeValue) {
	*c = Column{Integers: c.Integers[:0], Reals: c.Reals[:0]}
	if _, onlyNulls := meaning.(*format.NullType); onlyNulls {
		return
	}
	data := page.Data()
	switch page.Type().Kind() {
	case parquet.Int32:
		c.Integers = appendConverted(c.Integers, data.Int32())
		c.interpretIntegers(meaning)
	case parquet.Int64:
		c.Integers = append(c.Integers, data.Int64()...)
		c.interpretIntegers(meaning)
	case parquet.Int96:
		c.Kind = Time
		for _, value := range data.Int96() {
			c.Integers = append(c.Integers, int96Seconds(value))
		}
	case parquet.Float:
		c.Kind = Real
		c.Reals = appendConverted(c.Reals, data.Float())
	case parquet.Double:
		c.Kind = Real
		c.Reals = append(c.Reals, data.Double()...)
	case parquet.Boolean:
		bits := data.Boolean()
		for i := range int(page.NumValues() - page.NumNulls()) {
			c.Text = append(c.Text, strconv.AppendBool(nil, bits[i/8]>>(i%8)&1 == 1))
		}
	case parquet.ByteArray:
		text, offsets := data.ByteArray()
		text = bytes.Clone(text) // the page's memory will be used again
		c.Text = make([][]byte, max(len(offsets)-1, 0))
		for i := range c.Text {
			c.Text[i] = spellBytes(text[offsets[i]:min(offsets[i+1], offsets[i]+longestText)], meaning)
		}
	case parquet.FixedLenByteArray:
		text, size := data.FixedLenByteArray()
		for value := range slices.Chunk(bytes.Clone(text), size) {
			c.Text = append(c.Text, spellBytes(value, meaning))
		}
	}
}

func appendConverted[To, From int32 | int64 | float32 | float64](out []To, values []From) []To {
	for _, value := range values {
		out = append(out, To(value))
	}
	return out
}

const secondsPerDay = 24 * 60 * 60

// interpretIntegers turns the integers that are stored into the dates, times or decimals that they stand for.
func (c *Column) interpretIntegers(meaning format.LogicalTypeValue) {
	c.Kind = Integer
	switch meaning := meaning.(type) {
	case *format.DateType:
		c.Kind = Time
		for i := range c.Integers {
			c.Integers[i] *= secondsPerDay
		}
	case *format.TimestampType:
		c.Kind = Time
		perSecond := int64(time.Second / meaning.Unit.Value.Duration())
		for i := range c.Integers {
			c.Integers[i] /= perSecond
		}
	case *format.DecimalType:
		if meaning.Scale == 0 {
			return
		}
		c.Kind = Real
		for _, value := range c.Integers {
			c.Reals = append(c.Reals, float64(value)/math.Pow10(int(meaning.Scale)))
		}
		c.Integers = c.Integers[:0]
	case *format.IntType:
		if !meaning.IsSigned {
			c.makeUnsigned(meaning.BitWidth)
		}
	}
}

// makeUnsigned mends large values, which were read as negative. Those of 64 bits fit only in text.
func (c *Column) makeUnsigned(bits int8) {
	if bits < 64 {
		for i, value := range c.Integers {
			c.Integers[i] = int64(uint32(value))
		}
		return
	}
	c.Kind = Text
	for _, value := range c.Integers {
		c.Text = append(c.Text, strconv.AppendUint(nil, uint64(value), 10))
	}
	c.Integers = c.Integers[:0]
}

// int96Seconds reads Spark's and Hive's timestamp: nanoseconds of the day, and then a Julian day.
func int96Seconds(value deprecated.Int96) int64 {
	const julianDayOf1970 = 2440588
	nanoseconds := int64(value[1])<<32 | int64(value[0])
	return (int64(value[2])-julianDayOf1970)*secondsPerDay + nanoseconds/int64(time.Second)
}

// spellBytes returns the text that some stored bytes stand for.
func spellBytes(value []byte, meaning format.LogicalTypeValue) []byte {
	switch meaning := meaning.(type) {
	case *format.UUIDType:
		return fmt.Appendf(nil, "%x-%x-%x-%x-%x", value[:4], value[4:6], value[6:8], value[8:10], value[10:])
	case *format.DecimalType:
		digits := new(big.Int).SetBytes(value) // big-endian two's complement
		if len(value) > 0 && value[0] >= 0x80 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
		}
		if meaning.Scale == 0 {
			return digits.Append(nil, 10)
		}
		number, _ := digits.Float64()
		return []byte(SpellReal(number / math.Pow10(int(meaning.Scale))))
	}
	return value
}
