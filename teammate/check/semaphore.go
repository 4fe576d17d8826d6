package check

// This file bounds how many checks run at once, and lets one run with no other beside it, since two may want one port or one database.

import (
	"bytes"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"baton/ledger/disk"
)

// acquire waits for a place among the repository's running checks, or for all of them to end.
// leave says whether another ran meanwhile.
func (r Runner) acquire(ctx context.Context, alone bool) (leave func() (crowded bool), err error) {
	room := filepath.Join(filepath.Dir(r.Ledger.Dir), ".locks", "checks")
	giveSlot, err := takeSlot(ctx, room, r.Team.Limits.Checks)
	if err != nil {
		return nil, err
	}
	leaveRoom, err := passGate(ctx, room, alone)
	if err != nil {
		giveSlot()
		return nil, err
	}
	return func() bool {
		defer giveSlot()
		return leaveRoom()
	}, nil
}

// takeSlot waits until fewer than so many checks are running. 0 is no limit.
func takeSlot(ctx context.Context, room string, slots int) (giveBack func(), err error) {
	if slots == 0 {
		return func() {}, nil
	}
	leaveLine, err := disk.Lock(ctx, room+"-line", false)
	if err != nil {
		return nil, err
	}
	defer leaveLine()
	for {
		for i := range slots {
			if unlock := disk.TryLock(room + "-" + strconv.Itoa(i)); unlock != nil {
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

func passGate(ctx context.Context, room string, alone bool) (leave func() (crowded bool), err error) {
	passDoor, err := disk.Lock(ctx, room+"-door", false) // one who waits to be alone keeps newcomers out
	if err != nil {
		return nil, err
	}
	defer passDoor()
	occupied := true
	if unlock := disk.TryLock(room); unlock != nil {
		occupied = false
		unlock()
	}
	unlock, err := disk.Lock(ctx, room, !alone)
	if err != nil {
		return nil, err
	}
	me := rand.Text()
	disk.Note(room+"-latest", me)
	return func() bool {
		defer unlock()
		latest, _ := os.ReadFile(room + "-latest")
		return !alone && (occupied || !bytes.HasPrefix(latest, []byte(me)))
	}, nil
}
