// Package land takes approved tasks to completion: it checks each on the tip of
// its branch, makes one commit, and moves the branch. What keeps a task from
// landing is said on the task.
package land

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/site"
)

// maxTries bounds how often a landing starts again because something moved under it.
const maxTries = 5

// Queue lands approved tasks, one at a time.
type Queue struct {
	Site    *site.Site
	Backoff Backoff // nil to try every task at once
}

// Backoff has the time of each task's last landing that failed for a fault of the machine. Such a try
// may run checks, and rewrite the person's files, so it is not made again at once.
type Backoff map[string]time.Time

const backoffTime = 10 * time.Second

func (b Backoff) start(id string) {
	if b != nil {
		b[id] = time.Now()
	}
}

func (b Backoff) holds(id string) bool { return time.Since(b[id]) < backoffTime }

// lock is one for all the repository's ledgers, since they share its branches.
func (q Queue) lock() string {
	return filepath.Join(filepath.Dir(q.Site.Ledger.Dir), ".locks", "landing")
}

// Busy reports whether a task is landing now.
func (q Queue) Busy() bool { return disk.Held(q.lock()) }

// Land lands those of the tasks that are approved, and then seals the record.
func (q Queue) Land(ctx context.Context, ids ...string) error {
	var errs []error
	landed := false
	for _, id := range ids {
		errs = append(errs, q.landOne(ctx, id))
		if t, _ := q.Site.Task(id); t != nil && t.State == schema.Completed {
			landed = true
		}
	}
	if landed {
		q.Site.Warn(q.Site.Seal())
	}
	return errors.Join(errs...)
}

func (q Queue) landOne(ctx context.Context, id string) error {
	b, err := q.Site.Ledger.Board()
	if err != nil || !b.Landable(b.Task(id)) || b.Task(id).Notice != "" && q.Backoff.holds(id) {
		return err
	}
	unlock, err := disk.Lock(ctx, q.lock(), false)
	if err != nil {
		return err
	}
	defer unlock()
	l := &landing{site: q.Site, repo: q.Site.Ledger.Repo, clerk: q.Site.Clerk(schema.Baton), task: b.Task(id)}
	for range maxTries {
		err = l.try(ctx)
		if !errors.Is(err, errMoved) && !errors.Is(err, errStuck) {
			break
		}
	}
	switch {
	case errors.Is(err, errRejected):
		return nil
	case schema.Code(err) == schema.CodePaused || errors.Is(err, errStuck):
		q.Backoff.start(id)
		return l.wait("approved, but it could not land, and will once this is mended: %v", err)
	case err != nil && ctx.Err() == nil:
		return errors.Join(err, l.wait("could not land: %v", err))
	}
	return err
}
