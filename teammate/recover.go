package teammate

// This file finishes what others have left: dead claims, and landings.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
)

// chores releases the claims of dead and absent owners, and lands what is
// approved if it may.
func (s *Seat) chores(ctx context.Context, mayLand func() bool) error {
	b, err := s.Ledger.Board()
	if err != nil {
		return err
	}
	gone := map[string]bool{}
	var approved []string
	for _, t := range b.Tasks {
		if _, asked := gone[t.Owner]; t.Held() && !asked && (t.Live || time.Since(t.Since) > s.team.Lease) {
			gone[t.Owner] = !s.alive(t.Owner) && (t.Live || s.absent(t.Owner))
		}
		switch {
		case t.Held() && gone[t.Owner] && t.Live:
			err = errors.Join(err, s.takeBack(t, t.Owner+" died", false))
		case t.Held() && gone[t.Owner] && time.Since(t.Since) > s.team.Lease:
			err = errors.Join(err, s.takeBack(t, t.Owner+"'s lease of "+s.team.Lease.String()+" ran out", false))
		case b.Landable(t) && mayLand():
			approved = append(approved, t.ID)
		}
	}
	return errors.Join(err, s.land(ctx, approved...))
}

// absent reports whether a member has neither called nor changed its worktree for a whole lease.
func (s *Seat) absent(name string) bool {
	recent := func(info fs.FileInfo, err error) bool { return err == nil && time.Since(info.ModTime()) < s.team.Lease }
	found := recent(os.Stat(s.memberPath(name)))
	if tree := s.home.Find(name); !found && tree != nil {
		_ = filepath.WalkDir(tree.Root, func(_ string, e fs.DirEntry, err error) error {
			if found = err == nil && recent(e.Info()); found {
				return fs.SkipAll
			}
			return nil
		})
	}
	return !found
}

// takeBack releases a claim in baton's name, with its work, unless it has moved on.
func (s *Seat) takeBack(t *schema.Task, reason string, free bool) error {
	work, err := s.workSoFar(t)
	if err != nil {
		return err
	}
	return s.Ledger.Update(func(tx *ledger.Tx) error {
		if now := tx.Board.Task(t.ID); now.Owner == t.Owner && now.Since.Equal(t.Since) && now.Held() {
			_, err = tx.Do(schema.Event{Kind: schema.Release, Actor: schema.Baton, Task: t.ID, Text: reason, Artifacts: work, Free: free})
		}
		return err
	})
}

// releaseAll takes back the claims that a member's process held.
func (s *Seat) releaseAll(name, reason string, free bool) error {
	b, err := s.Ledger.Board()
	if err != nil {
		return err
	}
	for _, t := range b.Tasks {
		if t.Held() && t.Owner == name && t.Live {
			err = errors.Join(err, s.takeBack(t, reason, free))
		}
	}
	return err
}

// prune removes the worktrees that nobody is using, once their work is safe.
func (s *Seat) prune() error {
	b, err := s.Ledger.Board()
	if err != nil {
		return err
	}
	for _, tree := range s.home.All() {
		t := b.Task(tree.Job().Task)
		if s.alive(tree.Name) || t != nil && t.Held() && t.Owner == tree.Name {
			continue
		}
		if err := s.salvage(tree.Name); err != nil {
			return err
		}
		if unlock := disk.TryLock(s.home.LockPath(tree.Name)); unlock != nil {
			err = errors.Join(err, s.home.Remove(tree))
			unlock()
		}
	}
	return err
}
