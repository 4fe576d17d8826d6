package check

// This file lets a check run with no other beside it, since two may want one port or one database.

import (
	"bytes"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"baton/ledger/disk"
	"baton/teammate/internal/site"
)

// enter waits for a place among the repository's running checks, or for all of them to end.
// leave says whether another ran meanwhile.
func enter(ctx context.Context, s *site.Site, alone bool) (leave func() (crowded bool), err error) {
	room := filepath.Join(filepath.Dir(s.Ledger.Dir), ".locks", "checks")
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
