package check

// This file limits how many checks run at once, across processes. A check can also run alone, since two may want one port or one database.

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"baton/ledger/disk"
)

// acquire waits until a call may run, and lists it as running until release is called.
// release reports whether another check ran in parallel.
func (s *Session) acquire(ctx context.Context, c call, alone bool) (release func() (parallel bool), err error) {
	semaphore := filepath.Join(filepath.Dir(s.runner.Ledger.Dir), ".locks", "checks")
	freeSlot, err := takeSlot(ctx, semaphore, s.runner.Team.Limits.Checks)
	if err != nil {
		return nil, fmt.Errorf("waiting to run %s: %w", c.name, err)
	}
	leave, err := passGate(ctx, semaphore, alone)
	if err != nil {
		freeSlot()
		return nil, fmt.Errorf("waiting to run %s: %w", c.name, err)
	}
	unlist := markRunning(s.runner.Ledger, s.runner.Member, s.task.ID, c.name)
	return func() bool {
		defer freeSlot()
		unlist()
		return leave()
	}, nil
}

// takeSlot waits until fewer than slots checks are running. 0 is no limit.
func takeSlot(ctx context.Context, semaphore string, slots int) (free func(), err error) {
	if slots == 0 {
		return func() {}, nil
	}
	leaveQueue, err := disk.Lock(ctx, semaphore+"-queue", false)
	if err != nil {
		return nil, err
	}
	defer leaveQueue()
	for {
		for i := range slots {
			if unlock := disk.TryLock(semaphore + "-" + strconv.Itoa(i)); unlock != nil {
				return unlock, nil
			}
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// passGate takes the semaphore's lock: shared, or exclusive to run alone.
func passGate(ctx context.Context, semaphore string, alone bool) (leave func() (parallel bool), err error) {
	openGate, err := disk.Lock(ctx, semaphore+"-gate", false) // a check that waits to run alone keeps new checks out
	if err != nil {
		return nil, err
	}
	defer openGate()
	occupied := true
	if unlock := disk.TryLock(semaphore); unlock != nil {
		occupied = false
		unlock()
	}
	unlock, err := disk.Lock(ctx, semaphore, !alone)
	if err != nil {
		return nil, err
	}
	id := rand.Text()
	disk.Note(semaphore+"-latest", id)
	return func() bool {
		defer unlock()
		latest, _ := os.ReadFile(semaphore + "-latest") // if that fails, assume that another check ran
		return !alone && (occupied || !bytes.HasPrefix(latest, []byte(id)))
	}, nil
}
