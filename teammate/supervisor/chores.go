package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"baton/schema"
	"baton/teammate/mergequeue"
	"baton/teammate/site"
	"baton/teammate/tasks"
)

const (
	choresEvery = 1900 * time.Millisecond // just under the poll, so that each poll finds them due
	maxFailures = 3
)

// chores sees to landings and recovery, beside the launcher's loop.
type chores struct {
	site     *site.Site
	busy     atomic.Bool
	failures atomic.Int32 // in a row
	backoff  mergequeue.Backoff
	round    time.Time // when what is held up was last tried
}

// due reports whether a task can land, and has not been found to be held up.
func due(b *schema.Board) bool {
	return slices.ContainsFunc(b.Tasks, func(t *schema.Task) bool { return t.Notice == "" && t.Awaiting == "" && b.Landable(t) })
}

func (c *chores) stale() bool { return time.Since(c.round) > choresEvery }

func (c *chores) failing() error {
	if c.failures.Load() > maxFailures {
		return errors.New("landing or recovery keeps failing; see the warnings above")
	}
	return nil
}

// do does one round. The caller has set busy.
func (c *chores) do(ctx context.Context) {
	defer c.busy.Store(false)
	approved, err := tasks.Keeper{Site: c.site}.Recover(ctx)
	err = errors.Join(err, mergequeue.Queue{Site: c.site, Backoff: c.backoff}.Land(ctx, approved...))
	if err == nil || ctx.Err() != nil {
		c.failures.Store(0)
		return
	}
	c.site.Warn(err)
	c.failures.Add(1)
}
