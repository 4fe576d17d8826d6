package mcpserver

// This file lets a tool wait for something to happen.

import (
	"context"
	"time"

	"baton/ledger/disk"
	"baton/schema"
)

const (
	usualWait   = 50 * time.Second // many clients give up after a minute
	longestWait = time.Hour
)

type waitArgs struct {
	Wait any `json:"wait,omitempty" jsonschema:"how many seconds to wait for one, such as 50"`
}

// patience returns how long the caller will wait.
func (in waitArgs) patience() time.Duration {
	if in.Wait == true {
		return usualWait
	}
	seconds, _ := in.Wait.(float64)
	seconds = min(seconds, longestWait.Seconds())
	return time.Duration(seconds * float64(time.Second))
}

// until calls try at each change, until it is done, it fails or the wait is
// over. That nothing is ready counts as a failure only then.
func (s *server) until(ctx context.Context, patience time.Duration, try func() (done bool, _ error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var changes <-chan struct{}
	if patience > 0 {
		changes = s.changes(ctx)
	}
	for {
		done, err := try()
		failed := err != nil && schema.Code(err) != schema.NothingReady
		if done || failed {
			return err
		}
		select {
		case <-changes:
		case <-ctx.Done():
			return err
		}
	}
}

// changes signals when the journal or the member's mail may have changed, until ctx ends.
func (s *server) changes(ctx context.Context) <-chan struct{} {
	if s.local == nil { // there are no files to watch
		return disk.Watch(ctx, time.Second)
	}
	return s.local.Service.Changes(ctx, s.local.Actor())
}
