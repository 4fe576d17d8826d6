// Package pack stores plain Go values in a form that is quick to read back.
//
// Every command begins by reading a whole board. Unlike encoding/gob, this has
// no decoder to compile first, and copies no string. The price is that only a
// program with the very same types can read the data, so it is good for a cache
// and for nothing else.
package pack

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"reflect"
	"time"
	"unsafe"
)

// endOfStruct follows a struct's fields, where the index of another would stand.
const endOfStruct = -1

var timeType = reflect.TypeFor[time.Time]()

// Encode returns the exported fields of what p points to. They may be strings,
// ints, floats, bools and times, and structs, slices, maps and pointers of those. No
// element of a slice or a map may be a nil pointer.
func Encode(p any) []byte {
	v := reflect.ValueOf(p).Elem()
	data := encode(make([]byte, crc32.Size), v)
	binary.BigEndian.PutUint32(data, checksum(v.Type(), data[crc32.Size:]))
	return data
}

// Decode fills the zero value that p points to, with times in UTC and strings
// that lie in data, which must never change again. It reports false if the data
// is damaged, or was made from a type of another shape.
func Decode(data []byte, p any) bool {
	v := reflect.ValueOf(p).Elem()
	if len(data) < crc32.Size {
		return false
	}
	body := data[crc32.Size:]
	if checksum(v.Type(), body) != binary.BigEndian.Uint32(data) {
		return false
	}
	r := reader{rest: body}
	r.decode(v)
	return true
}

// checksum covers the data, and the names and kinds that give it its meaning.
func checksum(t reflect.Type, data []byte) uint32 {
	ofShape := crc32.ChecksumIEEE(shape(nil, t))
	return crc32.Update(ofShape, crc32.IEEETable, data)
}

// shape appends the kinds and the field names of t, and of all under it.
func shape(out []byte, t reflect.Type) []byte {
	out = append(out, byte(t.Kind()))
	switch t.Kind() {
	case reflect.Map:
		out = shape(out, t.Key())
		return shape(out, t.Elem())
	case reflect.Slice, reflect.Pointer:
		return shape(out, t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			out = append(out, f.Name...)
			if f.IsExported() {
				out = shape(out, f.Type)
			}
		}
	}
	return append(out, 0)
}

func number(out []byte, n int) []byte { return binary.AppendVarint(out, int64(n)) }

func encode(out []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.String:
		out = number(out, v.Len())
		return append(out, v.String()...)
	case reflect.Int, reflect.Int64:
		return binary.AppendVarint(out, v.Int())
	case reflect.Float64:
		return binary.AppendVarint(out, int64(math.Float64bits(v.Float())))
	case reflect.Bool:
		if v.Bool() {
			return number(out, 1)
		}
		return number(out, 0)
	case reflect.Pointer:
		return encode(out, v.Elem())
	case reflect.Slice:
		out = number(out, v.Len())
		for i := range v.Len() {
			out = encode(out, v.Index(i))
		}
		return out
	case reflect.Map:
		out = number(out, v.Len())
		for key, value := range v.Seq2() {
			out = encode(out, key)
			out = encode(out, value)
		}
		return out
	case reflect.Struct:
		return encodeStruct(out, v)
	}
	panic("pack: cannot store a " + v.Type().String())
}

// encodeStruct appends a time, or else the index and the value of each exported field that is not zero.
func encodeStruct(out []byte, v reflect.Value) []byte {
	if v.Type() == timeType {
		t, _ := reflect.TypeAssert[time.Time](v)
		out = binary.AppendVarint(out, t.Unix())
		return number(out, t.Nanosecond())
	}
	for i := range v.NumField() {
		if f := v.Field(i); f.CanInterface() && !f.IsZero() {
			out = number(out, i)
			out = encode(out, f)
		}
	}
	return number(out, endOfStruct)
}

// A reader trusts its data, whose checksum has been checked.
type reader struct{ rest []byte }

func (r *reader) number() int64 {
	n, size := binary.Varint(r.rest)
	r.rest = r.rest[size:]
	return n
}

func (r *reader) decode(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		n := r.number()
		v.SetString(unsafe.String(unsafe.SliceData(r.rest[:n]), n))
		r.rest = r.rest[n:]
	case reflect.Int, reflect.Int64:
		v.SetInt(r.number())
	case reflect.Float64:
		v.SetFloat(math.Float64frombits(uint64(r.number())))
	case reflect.Bool:
		v.SetBool(r.number() != 0)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		r.decode(v.Elem())
	case reflect.Slice:
		n := int(r.number())
		v.Grow(n)
		v.SetLen(n)
		r.decodeElements(v)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range r.number() {
			key := reflect.New(v.Type().Key()).Elem()
			value := reflect.New(v.Type().Elem()).Elem()
			r.decode(key)
			r.decode(value)
			v.SetMapIndex(key, value)
		}
	case reflect.Struct:
		r.decodeStruct(v)
	}
}

// decodeElements fills a slice. What its pointers point at is made in one piece, which is far cheaper for a long one.
func (r *reader) decodeElements(slice reflect.Value) {
	element := slice.Type().Elem()
	if element.Kind() != reflect.Pointer {
		for i := range slice.Len() {
			r.decode(slice.Index(i))
		}
		return
	}
	all := reflect.MakeSlice(reflect.SliceOf(element.Elem()), slice.Len(), slice.Len())
	prefault(unsafe.Slice((*byte)(all.UnsafePointer()), uintptr(all.Len())*element.Elem().Size()))
	for i := range slice.Len() {
		slice.Index(i).Set(all.Index(i).Addr())
		r.decode(all.Index(i))
	}
}

func (r *reader) decodeStruct(v reflect.Value) {
	if v.Type() == timeType {
		seconds := r.number()
		nanoseconds := r.number()
		t, _ := reflect.TypeAssert[*time.Time](v.Addr())
		*t = time.Unix(seconds, nanoseconds).UTC()
		return
	}
	for i := r.number(); i != endOfStruct; i = r.number() {
		r.decode(v.Field(int(i)))
	}
}
