package journal

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"baton/schema"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write appends n events as one write.
func write(t *testing.T, j *Journal, n int) {
	t.Helper()
	unlock, err := j.Lock(false)
	must(t, err)
	defer unlock()
	board := j.Current().Clone()
	var batch Batch
	for range n {
		e := schema.Event{Seq: board.Seq + 1, Prev: board.Hash, Kind: schema.Log, Actor: schema.Human, Text: "hello"}
		must(t, batch.Add(&e))
		board.Apply(e)
	}
	must(t, j.Append(&batch, board))
	must(t, j.SaveCheckpoint())
}

func lastSeq(t *testing.T, dir string) int {
	t.Helper()
	_, seq, err := In(dir).Tip()
	must(t, err)
	return seq
}

func TestAnUnfinishedWriteNeverHappened(t *testing.T) {
	j := In(t.TempDir())
	write(t, j, 2)
	write(t, j, 3)
	must(t, os.Truncate(j.Path(), j.Size()-1))
	if seq := lastSeq(t, j.dir); seq != 2 {
		t.Fatalf("the journal ends at %d", seq)
	}
	write(t, j, 1)
	if seq := lastSeq(t, j.dir); seq != 3 {
		t.Fatalf("after another write, the journal ends at %d", seq)
	}
}

func TestAnEditedEventIsDamage(t *testing.T) {
	j := In(t.TempDir())
	write(t, j, 2)
	data, err := os.ReadFile(j.Path())
	must(t, err)
	must(t, os.WriteFile(j.Path(), bytes.Replace(data, []byte("hello"), []byte("jello"), 1), 0o644))
	if damage, ok := errors.AsType[*Damage](j.Replay(func(schema.Event) {})); !ok || damage.Seq != 1 {
		t.Fatalf("got %v", damage)
	}
}

func TestEventsStartAfterAnyNumber(t *testing.T) {
	const total = 600 // several times disk.ReadChunk
	j := In(t.TempDir())
	write(t, j, total)
	for _, after := range []int{0, 1, 299, total - 1, total} {
		last := after
		for e, err := range j.Events(after, KindNeedle(schema.Log)) {
			must(t, err)
			if last++; e.Seq != last {
				t.Fatalf("after %d: got event %d, want %d", after, e.Seq, last)
			}
		}
		if last != total {
			t.Errorf("after %d: the events end at %d", after, last)
		}
	}
}

func TestTheLastWriteIsKnownOutsideTheCache(t *testing.T) {
	j := In(t.TempDir())
	expect := func(want int) {
		t.Helper()
		if seq, hash, found := j.LastWritten(); !found || seq != want || hash != j.Current().Hash {
			t.Fatalf("got event %d, %q, %v; want event %d", seq, hash, found, want)
		}
	}
	write(t, j, checkpointEvery)
	cache := filepath.Join(j.dir, "cache")
	must(t, os.Rename(filepath.Join(j.dir, "head"), filepath.Join(cache, "head"))) // as earlier versions kept it
	expect(checkpointEvery)
	write(t, j, 1)
	expect(checkpointEvery + 1)
	must(t, os.RemoveAll(cache))
	expect(checkpointEvery + 1)
}

// fill gives every exported field under v a value that is not zero, and fails at any other field of a task.
func fill(t *testing.T, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("not UTF-8: \xff")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key)
		fill(t, value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		fillStruct(t, v)
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}

func fillStruct(t *testing.T, v reflect.Value) {
	if v.Type() == reflect.TypeFor[time.Time]() {
		v.Set(reflect.ValueOf(time.Unix(1700000000, 5e6).UTC()))
		return
	}
	for field, value := range v.Fields() {
		switch {
		case !field.IsExported() && v.Type() != reflect.TypeFor[schema.Board](): // Reindex rebuilds those of a Board
			t.Errorf("a checkpoint would lose %s.%s, which is not exported", v.Type(), field.Name)
		case !field.IsExported():
		case field.Type.Kind() == reflect.Pointer && field.Type.Elem().Kind() != reflect.Struct:
			t.Errorf("a checkpoint would lose %s.%s when it points to a zero value", v.Type(), field.Name)
		default:
			fill(t, value)
		}
	}
}

func TestACheckpointKeepsTheWholeBoard(t *testing.T) {
	full := &schema.Board{}
	fill(t, reflect.ValueOf(full).Elem())
	withTask := func(task schema.Task) *schema.Board { return &schema.Board{Tasks: []*schema.Task{&task}} }
	for name, boards := range map[string][2]*schema.Board{
		"every field":             {full, full},
		"empty":                   {{}, {}},
		"no grading":              {withTask(schema.Task{}), withTask(schema.Task{})},
		"a zero grading":          {withTask(schema.Task{Grading: &schema.Grading{}}), withTask(schema.Task{Grading: &schema.Grading{}})},
		"an empty map":            {{Keys: map[string]string{}}, {Keys: map[string]string{}}},
		"an empty slice is a nil": {{Only: []string{}}, {}},
	} {
		data, err := checkpoint{End: 9, Board: boards[0]}.encode()
		must(t, err)
		got, ok := decodeCheckpoint(data)
		boards[1].Reindex()
		if want := (checkpoint{End: 9, Board: boards[1]}); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got.Board, want.Board)
		}
	}
}

func TestADamagedCheckpointIsAMiss(t *testing.T) {
	data, err := checkpoint{End: 9, Board: &schema.Board{Hash: "abc"}}.encode()
	must(t, err)
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 1
		_, flippedOK := decodeCheckpoint(flipped)
		_, cutOK := decodeCheckpoint(data[:i])
		if flippedOK || cutOK {
			t.Fatalf("damage at byte %d was not noticed", i)
		}
	}
}
