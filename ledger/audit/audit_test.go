package audit

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"baton/ledger"
	"baton/ledger/internal/object"
	"baton/ledger/journal"
	"baton/schema"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// appendUndecided adds an event with a valid hash, without asking the rules.
func appendUndecided(l *ledger.Ledger, e schema.Event) error {
	unlock, err := l.Journal.Lock(false)
	if err != nil {
		return err
	}
	defer unlock()
	board := l.Journal.Current().Clone()
	e.Seq, e.Prev = board.Seq+1, board.Hash
	var batch journal.Batch
	if err := batch.Add(&e); err != nil {
		return err
	}
	board.Apply(e)
	return l.Journal.Append(&batch, board)
}

// The journal has an add, a save and a log event.
func TestEachFaultIsFoundAtItsEvent(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(l *ledger.Ledger, lines []byte) error
		seq    int // of the first fault, or 0 for none
	}{
		"no damage": {func(*ledger.Ledger, []byte) error { return nil }, 0},
		"an edited event": {func(l *ledger.Ledger, lines []byte) error {
			return os.WriteFile(l.Journal.Path(), bytes.Replace(lines, []byte("One"), []byte("Two"), 1), 0o644)
		}, 1},
		"missing objects": {func(l *ledger.Ledger, _ []byte) error { return os.RemoveAll(filepath.Join(l.Dir, object.DirName)) }, 2},
		"a cut tail, and no cache": {func(l *ledger.Ledger, lines []byte) error {
			end := bytes.LastIndexByte(lines[:len(lines)-1], '\n') + 1
			return errors.Join(os.Truncate(l.Journal.Path(), int64(end)), os.RemoveAll(filepath.Join(l.Dir, "cache")))
		}, 3},
		"a landing with no review": {func(l *ledger.Ledger, _ []byte) error {
			return appendUndecided(l, schema.Event{Kind: schema.Land, Actor: schema.Baton, Task: "T1", From: schema.Pending, To: schema.Completed})
		}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "tasks.md")
			must(t, os.WriteFile(path, []byte("- [ ] T1 One\n"), 0o644))
			l, err := ledger.Open(t.Context(), path)
			must(t, err)
			must(t, l.Sync(t.Context()))
			_, err = l.Record(t.Context(), schema.Event{Kind: schema.Log, Actor: schema.Human, Text: "hello"})
			must(t, err)
			lines, err := os.ReadFile(l.Journal.Path())
			must(t, err)
			must(t, c.damage(l, lines))
			found, err := Verify(t.Context(), l, nil, func(*Audit, schema.Event) {})
			must(t, err)
			if (len(found.Faults) == 0) != (c.seq == 0) || c.seq > 0 && found.Faults[0].Seq != c.seq {
				t.Fatalf("faults: %v; want the first at event %d", found.Faults, c.seq)
			}
		})
	}
}
