package tasks

// This file decides which tasks stay on the hub.

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/site"
)

// Placement says which tasks of one board no joined machine can do or review.
type Placement struct {
	site *site.Site

	// OfBranch says why all work that starts from the branch stays on the hub, or returns "".
	OfBranch func() string
}

// PlacementOn returns the placement of a board's tasks. It reads nothing until it is asked.
func PlacementOn(ctx context.Context, s *site.Site, b *schema.Board) Placement {
	return Placement{site: s, OfBranch: sync.OnceValue(func() string {
		target, err := s.Target(ctx, b.Into)
		if err != nil { // a claim tells of that
			return ""
		}
		return s.Home.HubOnly(ctx, target.Tip)
	})}
}

// HubOnly says why a task stays on the hub, or returns "".
func (p Placement) HubOnly(ctx context.Context, t *schema.Task) string {
	if t.HubOnly != "" {
		return t.HubOnly
	}
	if why := p.OfBranch(); why != "" {
		return why
	}
	if len(t.Authors) > 0 && disk.Exists(Keeper{p.site}.submoduleEditsPath(t.ID, "")) {
		return "joined machines get no submodules, and it has edits inside one"
	}
	if work := schema.Find(t.Work, schema.Commit); work.Hash != "" { // in review, that is the submission
		return p.site.Home.HubOnly(ctx, work.Hash)
	}
	return ""
}

func delegationLock(s *site.Site) string { return filepath.Join(s.Locks(), "delegate") }

// Delegate has the run's own authors take only the tasks that stay on the hub, until resume is called or the process dies.
func Delegate(s *site.Site) (resume func(), _ error) {
	resume, err := disk.LockWithin(disk.Patience, delegationLock(s), false)
	if err != nil {
		return nil, fmt.Errorf("leaving the work to joined machines: %w", err)
	}
	return resume, nil
}

func delegates(s *site.Site) bool { return disk.Held(delegationLock(s)) }
