package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"baton/schema"
	"baton/teammate"
)

// A filler gives every part of a value something other than its zero, and tells of each that JSON cannot carry.
type filler struct {
	*testing.T
	count int64
}

// deepest ends the filling of a type that holds itself.
const deepest = 12

func (f *filler) fill(v reflect.Value, path string, depth int) {
	f.count++
	switch {
	case depth > deepest:
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(f.count, f.count).UTC()))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(fmt.Append(nil, f.count))
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprintf("<é %d>", f.count))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(f.count)
	case v.CanUint():
		v.SetUint(uint64(f.count))
	case v.CanFloat():
		v.SetFloat(float64(f.count) / 8)
	default:
		f.fillParts(v, path, depth+1)
	}
}

func (f *filler) fillParts(v reflect.Value, path string, depth int) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(f.made(v.Type().Elem(), path, depth).Addr())
	case reflect.Slice:
		v.Set(reflect.Append(v, f.made(v.Type().Elem(), path, depth)))
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(f.made(v.Type().Key(), path, depth), f.made(v.Type().Elem(), path, depth))
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !field.IsExported() {
				f.Errorf("%s.%s is not exported, so it would be lost", path, field.Name)
				continue
			}
			f.fill(value, path+"."+field.Name, depth)
		}
	default:
		f.Errorf("%s is a %s, which JSON cannot carry", path, v.Type())
	}
}

func (f *filler) made(of reflect.Type, path string, depth int) reflect.Value {
	v := reflect.New(of).Elem()
	f.fill(v, path, depth)
	return v
}

// Each call is made with full arguments, and answered with a full result.
func TestEveryCallSurvivesJSON(t *testing.T) {
	for method := range reflect.TypeFor[teammate.Attempt]().Methods() {
		t.Run(method.Name, func(t *testing.T) { cross(&filler{T: t}, method, func(c client) any { return c }) })
	}
	for _, name := range coordinatorCalls {
		method, _ := reflect.TypeFor[teammate.Coordinator]().MethodByName(name)
		t.Run(name, func(t *testing.T) {
			cross(&filler{T: t}, method, func(c client) any { return coordinator(func(int) client { return c }) })
		})
	}
}

func cross(f *filler, method reflect.Method, target func(client) any) {
	args := []reflect.Value{reflect.ValueOf(f.Context())}
	for i := 1; i < method.Type.NumIn(); i++ {
		args = append(args, f.made(method.Type.In(i), method.Type.In(i).String(), 0))
	}
	results := []reflect.Value{reflect.Zero(reflect.TypeFor[error]())}
	if method.Type.NumOut() > 1 {
		results = append([]reflect.Value{f.made(method.Type.Out(0), method.Type.Out(0).String(), 0)}, results...)
	}
	var sent Request
	c := client(func(_ context.Context, req Request) ([]byte, error) {
		sent = req
		return encodeResults(results)
	})
	for i, got := range reflect.ValueOf(target(c)).MethodByName(method.Name).Call(args) {
		f.same(got, results[i])
	}
	if sent.Method != method.Name || len(sent.Args) != len(args)-1 {
		f.Fatalf("it calls %s with %d arguments", sent.Method, len(sent.Args))
	}
	for i, want := range args[1:] {
		got := reflect.New(want.Type())
		if err := json.Unmarshal(sent.Args[i], got.Interface()); err != nil {
			f.Fatal(err)
		}
		f.same(got.Elem(), want)
	}
}

func (f *filler) same(got, want reflect.Value) {
	if !reflect.DeepEqual(got.Interface(), want.Interface()) {
		f.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

// refuser is an attempt that answers MayRun with an error.
type refuser struct {
	teammate.Attempt
	err error
}

// only is a coordinator with one attempt.
type only struct {
	teammate.Coordinator
	attempt teammate.Attempt
}

func (o only) Attempt(int) teammate.Attempt { return o.attempt }

func overJSON(t *testing.T, a teammate.Attempt) teammate.Attempt {
	t.Setenv("BATON_WIRE", "json")
	return Local(only{attempt: a}).Attempt(teammate.NoClaim)
}

func TestOnlyListedCallsAreDispatched(t *testing.T) {
	for _, name := range []string{"Files", "Attempt", "Reopen", ""} {
		_, err := Dispatch(t.Context(), only{attempt: refuser{}}, teammate.NoClaim, Request{Method: name})
		if schema.Code(err) != schema.BadInput {
			t.Errorf("%q: got %v, want a refusal", name, err)
		}
	}
	for _, name := range attemptCalls {
		if _, exists := reflect.TypeFor[teammate.Attempt]().MethodByName(name); !exists {
			t.Errorf("an attempt has no method %s", name)
		}
	}
	for method := range reflect.TypeFor[teammate.Attempt]().Methods() {
		if method.Name != "Files" && !slices.Contains(attemptCalls, method.Name) {
			t.Errorf("%s must be listed, with its guards, or be answered by the joined machine as Files is", method.Name)
		}
	}
}

func (r refuser) MayRun(context.Context, string) error { return r.err }

func TestARefusalSurvivesJSON(t *testing.T) {
	f := &filler{T: t}
	refusal := f.made(reflect.TypeFor[*schema.Refusal](), "Refusal", 0).Interface().(*schema.Refusal)
	wrapped := fmt.Errorf("while running: %w", refusal)

	err := overJSON(t, refuser{err: wrapped}).MayRun(t.Context(), "true")
	got, _ := errors.AsType[*schema.Refusal](err)
	if got == refusal || !reflect.DeepEqual(got, refusal) || err.Error() != wrapped.Error() {
		t.Errorf("got %v, want a copy of %v", err, wrapped)
	}

	err = overJSON(t, refuser{err: errors.New("the disk is full")}).MayRun(t.Context(), "true")
	if schema.Code(err) != "" || fmt.Sprint(err) != "the disk is full" {
		t.Errorf("a failure came back as %#v", err)
	}
}
