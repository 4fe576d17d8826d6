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

// Recover releases the claims of dead and absent owners, and lists the tasks that can land.
func (k Keeper) Recover(ctx context.Context) (approved []string, err error) {
	b, err := k.Site.Ledger.Board()
	if err != nil {
		return nil, err
	}
	var errs []error
	gone := map[string]bool{}
	for _, t := range b.Tasks {
		if reason := k.lapse(t, gone); reason != "" {
			errs = append(errs, k.takeBack(ctx, t, schema.Event{Text: reason}))
		} else if b.Landable(t) {
			approved = append(approved, t.ID)
		}
	}
	return approved, errors.Join(errs...)
}

// lapse says why the claim on t is over, or "". gone remembers which owners are. The user's claim never lapses.
func (k Keeper) lapse(t *schema.Task, gone map[string]bool) string {
	lease := k.Site.Team.Lease
	if !t.Held() || t.Owner == schema.Human || !t.Live && time.Since(t.Since) <= lease {
		return ""
	}
	if _, asked := gone[t.Owner]; !asked {
		gone[t.Owner] = !k.Site.Roll.Alive(t.Owner) && (t.Live || k.absent(t.Owner))
	}
	switch {
	case !gone[t.Owner]:
		return ""
	case t.Live && isAway(t.Owner):
		return "the hub that served " + t.Owner + " died"
	case t.Live:
		return t.Owner + " died"
	}
	return t.Owner + "'s lease of " + lease.String() + " ran out"
}

// absent reports whether a member has neither called nor changed its worktree for a whole lease.
func (k Keeper) absent(name string) bool {
	recent := func(info fs.FileInfo, err error) bool {
		return err == nil && time.Since(info.ModTime()) < k.Site.Team.Lease
	}
	if recent(os.Stat(k.Site.Roll.Path(name))) {
		return false
	}
	tree := k.Site.Home.Find(name)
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

// takeBack releases a claim in baton's name, with its work, unless it has moved on.
func (k Keeper) takeBack(ctx context.Context, t *schema.Task, e schema.Event) error {
	work, err := k.workSoFar(ctx, t)
	if err != nil {
		return err
	}
	e.Kind = schema.Release
	e.Actor = schema.Baton
	e.Task = t.ID
	e.Artifacts = work
	e.Free = e.Free || isAway(t.Owner) // a lost hub or link is no fault of the task's
	return k.Site.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		now := tx.Board.Task(t.ID)
		if !now.Held() || now.Owner != t.Owner || !now.Since.Equal(t.Since) {
			return nil
		}
		_, err := tx.Do(e)
		return err
	})
}

// Dismiss takes back the claims of a member's process that was asked to end. That costs no attempt.
func (k Keeper) Dismiss(ctx context.Context, name, reason string) error {
	return k.takeBackAll(ctx, name, schema.Event{Text: reason, Free: true})
}

// Bury takes back the claims of a member's process that has died.
func (k Keeper) Bury(ctx context.Context, name, reason string) error {
	return k.takeBackAll(ctx, name, schema.Event{Text: reason})
}

func (k Keeper) takeBackAll(ctx context.Context, name string, e schema.Event) error {
	b, err := k.Site.Ledger.Board()
	if err != nil {
		return err
	}
	var errs []error
	for _, t := range b.Tasks {
		if t.Held() && t.Owner == name && t.Live {
			errs = append(errs, k.takeBack(ctx, t, e))
		}
	}
	return errors.Join(errs...)
}
