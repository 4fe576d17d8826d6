package mcpserver

import (
	"context"
	"time"

	"baton/ledger/disk"
	"baton/schema"
)

const (
	defaultWait = 50 * time.Second // many clients give up after a minute
	longestWait = time.Hour
)

type waitArgs struct {
	Wait any `json:"wait,omitempty" jsonschema:"how many seconds to wait for one, such as 50"`
}

// timeout returns how long the caller will wait.
func (in waitArgs) timeout() time.Duration {
	if in.Wait == true {
		return defaultWait
	}
	seconds, _ := in.Wait.(float64)
	seconds = min(seconds, longestWait.Seconds())
	return time.Duration(seconds * float64(time.Second))
}

// until calls try at each change, until try is done or fails, or the timeout passes.
// A refusal because nothing is ready is returned only at the timeout.
func (s *server) until(ctx context.Context, timeout time.Duration, try func() (done bool, _ error)) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var changes <-chan struct{}
	if timeout > 0 {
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
