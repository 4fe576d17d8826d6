// Package mergequeue takes approved tasks to completion: it stacks them on the tip of
// their branch, checks the top, makes one commit for each, and moves the branch.
// What keeps a task from landing is said on the task.
package mergequeue

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/check"
	"baton/teammate/site"
)

// maxTries bounds how often a landing starts again because something moved under it.
const maxTries = 5

// Queue lands approved tasks, one batch at a time.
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

// Land lands those of the tasks that are approved, and then seals the record.
func (q Queue) Land(ctx context.Context, ids ...string) error {
	due, err := q.due(ctx, ids)
	if err != nil || len(due) == 0 {
		return err
	}
	unlock, err := disk.Lock(ctx, q.lock(), false)
	if err != nil {
		return err
	}
	defer unlock()
	lib, err := q.Site.Team.Usable()
	if err != nil {
		return err
	}
	runner := check.Runner{Site: q.Site, Clerk: q.Site.Clerk(schema.Baton), Library: lib, ByHand: true}
	r := &round{queue: q, runner: runner.Sharing(), waiting: due}
	err = r.run(ctx)
	if r.landed {
		q.Site.Warn(q.Site.Seal(ctx))
	}
	return err
}

// due returns a landing for each of the tasks that there is something to do for.
func (q Queue) due(ctx context.Context, ids []string) (all []*landing, err error) {
	b, err := q.Site.Ledger.Board()
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		t := b.Task(id)
		l := &landing{site: q.Site, repo: q.Site.Ledger.Repo, clerk: q.Site.Clerk(schema.Baton), task: t}
		backedOff := t.Notice != "" && q.Backoff.holds(t.ID)
		if b.Landable(t) && !backedOff && !l.stillUnmerged(ctx) {
			all = append(all, l)
		}
	}
	return all, nil
}

// settle says on a task what kept it from landing, and returns what is a failure of baton's.
func (q Queue) settle(ctx context.Context, l *landing, err error) error {
	switch {
	case errors.Is(err, errRejected), errors.Is(err, errMoved): // what still is approved has its turn in the next round
		return nil
	case schema.Code(err) == schema.CodePaused || errors.Is(err, errStuck):
		q.Backoff.start(l.task.ID)
		return l.wait(ctx, "approved, but it could not land, and will once this is mended: %v", err)
	case err != nil && ctx.Err() == nil:
		return errors.Join(err, l.wait(ctx, "could not land: %v", err))
	}
	return err
}
