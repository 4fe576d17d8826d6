package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"baton/schema"
	"baton/teammate/mergequeue"
	"baton/teammate/tasks"
)

const (
	reconcileEvery = 1900 * time.Millisecond // just under the poll, so that each poll finds them due
	maxFailures    = 3
)

// reconciler sees to landings and recovery, beside the launcher's loop.
type reconciler struct {
	service  *tasks.Service
	busy     atomic.Bool
	failures atomic.Int32 // in a row
	backoff  mergequeue.Backoff
	round    time.Time // when what is held up was last tried
}

// due reports whether a task can land, and has not been found to be held up.
func due(b *schema.Board) bool {
	return slices.ContainsFunc(b.Tasks, func(t *schema.Task) bool { return t.Notice == "" && t.Awaiting == "" && b.Landable(t) })
}

func (c *reconciler) stale() bool { return time.Since(c.round) > reconcileEvery }

func (c *reconciler) failing() error {
	if c.failures.Load() > maxFailures {
		return errors.New("landing or recovery keeps failing; see the warnings above")
	}
	return nil
}

// do does one round. The caller has set busy.
func (c *reconciler) do(ctx context.Context) {
	defer c.busy.Store(false)
	err := c.service.Workspaces().ReleaseExpired(ctx)
	err = errors.Join(err, c.service.Reconcile(ctx, c.backoff))
	if err == nil || ctx.Err() != nil {
		c.failures.Store(0)
		return
	}
	c.service.Ledger.WarnIf(err)
	c.failures.Add(1)
}
