package pack

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"baton/schema"
)

// fill gives about two in three of the exported fields under v a value.
func fill(r *rand.Rand, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprintf("%x\x00é", r.Uint64())[r.IntN(10):])
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(r.Int32()) - 1<<30)
	case reflect.Float64:
		v.SetFloat(r.NormFloat64())
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(r, v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1+r.IntN(3), 3))
		for _, element := range v.Seq2() {
			fill(r, element)
		}
	case reflect.Map:
		key := reflect.New(v.Type().Key()).Elem()
		value := reflect.New(v.Type().Elem()).Elem()
		v.Set(reflect.MakeMap(v.Type()))
		for range 3 {
			fill(r, key)
			fill(r, value)
			v.SetMapIndex(key, value)
		}
	case reflect.Struct:
		if v.Type() == timeType {
			v.Set(reflect.ValueOf(time.Unix(r.Int64N(1<<37), r.Int64N(1e9)).UTC()))
		}
		for f, value := range v.Fields() {
			if f.IsExported() && r.IntN(3) > 0 {
				fill(r, value)
			}
		}
	default:
		panic("no board can be stored with a " + v.Type().String())
	}
}

func TestAnyBoardComesBack(t *testing.T) {
	for seed := range uint64(200) {
		var want, got schema.Board
		fill(rand.New(rand.NewPCG(seed, 0)), reflect.ValueOf(&want).Elem())
		if !Decode(Encode(&want), &got) || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d:\ngot  %+v\nwant %+v", seed, got, want)
		}
	}
}

func TestDamageAndOtherShapesAreRefused(t *testing.T) {
	type pair struct{ First, Second string }
	data := Encode(&pair{"a", "b"})
	for i := range data {
		flipped := []byte(string(data))
		flipped[i] ^= 1
		if Decode(flipped, new(pair)) || Decode(data[:i], new(pair)) {
			t.Errorf("damage at byte %d was taken", i)
		}
	}
	otherShapes := []any{
		new(struct{ Second, First string }),
		new(struct{ First, Second []string }),
		new(struct{ First, New, Second string }),
	}
	for _, other := range otherShapes {
		if Decode(data, other) {
			t.Errorf("a pair was read as %T", other)
		}
	}
}
