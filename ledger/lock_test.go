package ledger

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A hub's teammates share one ledger, and a landing reads the board many times.
func TestAReaderDoesNotWaitBehindEveryWriter(t *testing.T) {
	const writers = 60
	f := start(t, "- [ ] One\n")
	var written atomic.Int32
	var all sync.WaitGroup
	defer all.Wait()
	for range writers {
		all.Go(func() {
			err := f.Update(t.Context(), func(*Tx) error {
				time.Sleep(5 * time.Millisecond)
				written.Add(1)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	for written.Load() < 5 { // by then the others are in line
		time.Sleep(time.Millisecond)
	}
	before := written.Load()
	if _, err := f.Board(); err != nil {
		t.Fatal(err)
	}
	if waited := written.Load() - before; waited > writers/2 {
		t.Errorf("the reader waited for %d writes", waited)
	}
}
