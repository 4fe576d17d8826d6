package tasks

// This file takes back the claims of members who have died or gone.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"baton/ledger"
	"baton/schema"
)

// ReleaseExpired releases the claims of owners who have died, or whose lease has run out.
func (m WorkspaceManager) ReleaseExpired(ctx context.Context) error {
	b, err := m.Ledger.Board()
	if err != nil {
		return err
	}
	var errs []error
	gone := map[string]bool{}
	for _, t := range b.Tasks {
		if reason := m.expiry(t, gone); reason != "" {
			errs = append(errs, m.release(ctx, t, schema.NewRelease(t.ID, reason)))
		}
	}
	return errors.Join(errs...)
}

// expiry says why the claim on t is over, or "". gone remembers which owners are. The user's claim never lapses.
func (m WorkspaceManager) expiry(t *schema.Task, gone map[string]bool) string {
	lease := m.Team.Lease
	if !t.Held() || t.Owner == schema.Human || !t.Live && time.Since(t.Since) <= lease {
		return ""
	}
	if _, asked := gone[t.Owner]; !asked {
		gone[t.Owner] = !m.Members.Alive(t.Owner) && (t.Live || m.absent(t.Owner))
	}
	switch {
	case !gone[t.Owner]:
		return ""
	case t.Live && isRemote(t.Owner):
		return "the hub that served " + t.Owner + " died"
	case t.Live:
		return t.Owner + " died"
	}
	return t.Owner + "'s lease of " + lease.String() + " ran out"
}

// absent reports whether a member has neither called nor changed its worktree for a whole lease.
func (m WorkspaceManager) absent(name string) bool {
	recent := func(info fs.FileInfo, err error) bool {
		return err == nil && time.Since(info.ModTime()) < m.Team.Lease
	}
	if recent(os.Stat(m.Members.Path(name))) {
		return false
	}
	tree := m.Worktrees.Find(name)
	if tree == nil {
		return true
	}
	untouched := true
	_ = filepath.WalkDir(tree.Root, func(_ string, e fs.DirEntry, _ error) error {
		if e != nil && recent(e.Info()) {
			untouched = false
			return fs.SkipAll
		}
		return nil
	})
	return untouched
}

// release releases a claim in baton's name, with its work, unless it has moved on.
func (m WorkspaceManager) release(ctx context.Context, t *schema.Task, e schema.Event) error {
	ctx = context.WithoutCancel(ctx)
	work, err := m.workSoFar(ctx, t)
	if err != nil {
		return err
	}
	e.Artifacts = work
	e.Free = e.Free || isRemote(t.Owner) // a lost hub or link is no fault of the task's
	return m.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		now := tx.Board.Task(t.ID)
		if !now.Held() || now.Owner != t.Owner || !now.Since.Equal(t.Since) {
			return nil
		}
		_, err := tx.Do(e)
		return err
	})
}

// ReleaseStopped takes back the claims of a member's process that was asked to end. That costs no attempt.
func (m WorkspaceManager) ReleaseStopped(ctx context.Context, name, reason string) error {
	return m.releaseAll(ctx, name, reason, schema.NewFreeRelease)
}

// ReleaseDead takes back the claims of a member's process that has died.
func (m WorkspaceManager) ReleaseDead(ctx context.Context, name, reason string) error {
	return m.releaseAll(ctx, name, reason, schema.NewRelease)
}

func (m WorkspaceManager) releaseAll(ctx context.Context, name, reason string, newRelease func(task, reason string) schema.Event) error {
	b, err := m.Ledger.Board()
	if err != nil {
		return err
	}
	var errs []error
	for _, t := range b.Tasks {
		if t.Held() && t.Owner == name && t.Live {
			errs = append(errs, m.release(ctx, t, newRelease(t.ID, reason)))
		}
	}
	return errors.Join(errs...)
}
