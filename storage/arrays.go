package storage

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unsafe"
)

// array is a field that is stored raw.
type array struct {
	name  string // such as "Visits.0.Shift"
	value reflect.Value
	// sinceFormat2 marks a field that format 1 did not have, or one inside such a field.
	sinceFormat2 bool
}

// bytes is the array's memory. Every supported CPU is little-endian.
func (a array) bytes() []byte {
	return unsafe.Slice((*byte)(a.value.UnsafePointer()), a.value.Len()*a.elementSize())
}

func (a array) elementSize() int { return int(a.value.Type().Elem().Size()) }

// allocate gives the field a new slice of size bytes, or nil for none.
func (a array) allocate(size int) error {
	if size%a.elementSize() != 0 {
		return fmt.Errorf("its array %s is not a %s", a.name, a.value.Type())
	}
	a.value.SetZero()
	if length := size / a.elementSize(); length > 0 {
		a.value.Set(reflect.MakeSlice(a.value.Type(), length, length))
	}
	return nil
}

// arraysOf lists the fields of v that are tagged as arrays, in the order of their declaration.
func arraysOf(v any) ([]array, error) {
	finder := arrayFinder{names: map[string]bool{}}
	err := finder.search(reflect.ValueOf(v), "", false)
	return finder.arrays, err
}

type arrayFinder struct {
	arrays []array
	names  map[string]bool
}

// search finds the arrays inside v. Their names start with prefix.
func (f *arrayFinder) search(v reflect.Value, prefix string, sinceFormat2 bool) error {
	switch v.Kind() {
	case reflect.Pointer:
		return f.search(v.Elem(), prefix, sinceFormat2)
	case reflect.Slice, reflect.Array:
		if element := v.Type().Elem(); element.Kind() == reflect.String || isNumber(element) {
			return nil
		}
		for i := range v.Len() {
			if err := f.search(v.Index(i), prefix+strconv.Itoa(i)+".", sinceFormat2); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if err := f.searchField(field, value, prefix, sinceFormat2); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *arrayFinder) searchField(field reflect.StructField, v reflect.Value, prefix string, sinceFormat2 bool) error {
	sinceFormat2 = sinceFormat2 || field.Tag.Get("since") != ""
	headerName, _, _ := strings.Cut(field.Tag.Get("msgpack"), ",")
	inHeader := headerName != "-" && (field.IsExported() || field.Anonymous)
	arrayName := field.Tag.Get("array")
	switch {
	case arrayName != "":
		if inHeader || !field.IsExported() || v.Kind() != reflect.Slice || !isNumber(field.Type.Elem()) {
			return fmt.Errorf(`array %s must be an exported slice of numbers, tagged msgpack:"-"`, prefix+arrayName)
		}
		return f.add(array{name: prefix + arrayName, value: v, sinceFormat2: sinceFormat2})
	case !inHeader:
		return nil
	case field.Anonymous: // its fields count as the outer struct's, as they do in the header
		return f.search(v, prefix, sinceFormat2)
	default:
		return f.search(v, prefix+cmp.Or(headerName, field.Name)+".", sinceFormat2)
	}
}

func (f *arrayFinder) add(a array) error {
	if f.names[a.name] {
		return fmt.Errorf("two arrays have the name %s", a.name)
	}
	f.names[a.name] = true
	f.arrays = append(f.arrays, a)
	return nil
}

func isNumber(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Float64 }
