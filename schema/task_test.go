package schema

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

// fill gives every exported field under v a value that is not zero.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("x")
	case reflect.Int:
		v.SetInt(1)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Unix(1, 0).UTC()))
			return
		}
		for _, field := range v.Fields() {
			fill(field)
		}
	}
}

func TestValuesSurviveJSON(t *testing.T) {
	task, role := &Task{}, &Role{}
	fill(reflect.ValueOf(task).Elem())
	fill(reflect.ValueOf(role).Elem())
	writesNothing := &Role{Writes: []string{}}
	for _, want := range []any{task, role, writesNothing} {
		data, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		got := reflect.New(reflect.TypeOf(want).Elem()).Interface()
		err = json.Unmarshal(data, got)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %+v, want %+v", err, got, want)
		}
	}
}
