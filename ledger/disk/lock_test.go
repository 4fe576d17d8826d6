package disk_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"baton/ledger/disk"
)

func TestAWaitThatWasGivenUpPassesTheLockOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	for _, shared := range []bool{false, true, false, true} {
		unlock, err := disk.LockWithin(disk.Patience, path, false)
		if err != nil {
			t.Fatal(err)
		}
		_, err = disk.LockWithin(20*time.Millisecond, path, shared)
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("a wait for a held lock gave %v", err)
		}
		unlock()
		time.Sleep(20 * time.Millisecond) // the wait that was given up gets the lock first
	}
}
