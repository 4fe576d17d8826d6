// Package mergequeue takes approved tasks to completion: it stacks them on the tip of
// their branch, checks the top, makes one commit for each, and moves the branch.
// What keeps a task from landing is said on the task.
package mergequeue

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/check"
	"baton/teammate/config"
	"baton/teammate/workspace"
)

// maxTries bounds how often a landing starts again because something moved under it.
const maxTries = 5

// Step looks at the board under the ledger's lock, and returns the events to store.
type Step func(ctx context.Context, b *schema.Board) ([]schema.Event, error)

// Journal stores what the queue decides.
type Journal interface {
	check.Observer
	// Write runs steps under one lock, and returns the board as they leave it. Each step's events are on
	// disk before the next step runs. It starts nothing once ctx has ended, and finishes what it has started.
	Write(ctx context.Context, steps ...Step) (*schema.Board, error)
}

// Queue lands approved tasks, one batch at a time.
type Queue struct {
	Ledger    *ledger.Ledger // only read
	Team      *config.Settings
	Worktrees workspace.Manager
	Journal   Journal
	Backoff   Backoff // nil to try every task at once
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
	return filepath.Join(filepath.Dir(q.Ledger.Dir), ".locks", "landing")
}

// Reconcile takes every approved task as far as it can go, and reports whether any has landed.
func (q Queue) Reconcile(ctx context.Context) (landed bool, _ error) {
	due, err := q.due(ctx)
	if err != nil || len(due) == 0 {
		return false, err
	}
	unlock, err := disk.Lock(ctx, q.lock(), false)
	if err != nil {
		return false, fmt.Errorf("waiting for the merge queue: %w", err)
	}
	defer unlock()
	runner, err := q.runner()
	if err != nil {
		return false, err
	}
	r := &round{queue: q, runner: runner.Sharing(), waiting: due}
	err = r.run(ctx)
	return r.landed, err
}

func (q Queue) runner() (check.Runner, error) {
	lib, err := q.Team.Usable()
	return check.Runner{
		Ledger: q.Ledger, Team: q.Team.Team, Library: lib, Worktrees: q.Worktrees,
		Observer: q.Journal, Member: schema.Baton, ByHand: true,
	}, err
}

// due returns a landing for each of the tasks that there is something to do for.
func (q Queue) due(ctx context.Context) (all []*landing, err error) {
	b, err := q.Ledger.Board()
	if err != nil {
		return nil, err
	}
	for _, t := range b.Tasks {
		if !b.Landable(t) {
			continue
		}
		l := &landing{Queue: q, repo: q.Ledger.Repo, task: t}
		backedOff := t.Notice != "" && q.Backoff.holds(t.ID)
		if !backedOff && !l.stillUnmerged(ctx) {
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
	case schema.IsInfrastructure(err) || errors.Is(err, errStuck):
		q.Backoff.start(l.task.ID)
		return l.wait(ctx, "approved, but it could not land, and will once this is mended: %v", err)
	case err != nil && ctx.Err() == nil:
		return errors.Join(err, l.wait(ctx, "could not land: %v", err))
	}
	return err
}
