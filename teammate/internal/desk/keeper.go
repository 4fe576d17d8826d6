package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/change"
	"baton/teammate/internal/seat"
	"baton/teammate/internal/site"
	"baton/teammate/internal/worktree"
)

// Keeper prepares members' worktrees, and sees that no work in them is lost.
type Keeper struct {
	Site *site.Site
}

// furnish prepares a member's worktree for the task that it has claimed.
func (k Keeper) furnish(ctx context.Context, member string, t *schema.Task) (seat.Bench, error) {
	if tree := k.treeFor(t); tree != nil && t.State == schema.InProgress {
		return seat.Bench{Dir: tree.Root}, nil
	}
	target, err := k.Site.Target(t.Branch)
	if err != nil {
		return seat.Bench{}, err
	}
	if t.State == schema.Review {
		return k.forReview(ctx, member, t, target.Tip)
	}
	return k.forWork(ctx, member, t, target.Tip)
}

func (k Keeper) forReview(ctx context.Context, member string, t *schema.Task, tip string) (seat.Bench, error) {
	commit := schema.Find(t.Artifacts, schema.Commit)
	dir, err := k.checkout(ctx, member, worktree.Order{Commit: cmp.Or(commit.Base, t.Base, tip), Files: commit.Hash})
	if err != nil {
		return seat.Bench{}, err
	}
	return seat.Bench{Dir: dir}, k.writeFiles(dir, t.Artifacts)
}

func (k Keeper) forWork(ctx context.Context, member string, t *schema.Task, tip string) (bench seat.Bench, err error) {
	repo := k.Site.Ledger.Repo
	order := worktree.Order{Commit: tip, Job: worktree.Job{Task: t.ID, Claim: t.Claimed, Base: tip}}
	if work := schema.Find(t.Work, schema.Commit); work.Hash != "" && t.Exec == "" { // a command starts afresh
		files, conflicts, err := repo.Apply(work.Base, work.Hash, tip)
		if err != nil {
			return bench, err
		}
		order.Files = files
		bench.Note = "\n## Work so far\nEarlier work on this task is already in your files: " + strings.Join(work.Paths, ", ") + "\n"
		if len(conflicts) > 0 {
			bench.Note += "It conflicts with what has landed since. Resolve the conflict marks in: " + strings.Join(conflicts, ", ") + "\n"
		}
	}
	if err := repo.Pin(tip); err != nil {
		return bench, err
	}
	bench.Dir, err = k.checkout(ctx, member, order)
	return bench, err
}

// writeFiles puts submitted files into a worktree.
func (k Keeper) writeFiles(dir string, artifacts []schema.Artifact) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, a := range artifacts {
		if a.Kind != schema.File {
			continue
		}
		data, err := k.Site.Ledger.Object(a.Hash)
		if err != nil {
			return err
		}
		if err := worktree.WriteFile(root, a.Paths[0], data); err != nil {
			return err
		}
	}
	return nil
}

// checkout fills a member's worktree, after saving what was in it.
func (k Keeper) checkout(ctx context.Context, member string, order worktree.Order) (dir string, err error) {
	if err := k.salvage(member); err != nil {
		return "", err
	}
	unlock, err := disk.Lock(ctx, k.Site.Home.LockPath(member), false)
	if err != nil {
		return "", err
	}
	defer unlock()
	tree, err := k.Site.Home.Prepare(ctx, member, order, k.Site.Fittings(member))
	if err != nil {
		return "", err
	}
	return tree.Root, nil
}

// treeFor returns the worktree in which t's latest author worked on it, or nil.
func (k Keeper) treeFor(t *schema.Task) *worktree.Tree {
	if t.Author() == "" {
		return nil
	}
	tree := k.Site.Home.Find(t.Author())
	if tree == nil {
		return nil
	}
	if job := tree.Job(); job.Task != t.ID || job.Claim != t.Claimed {
		return nil
	}
	return tree
}

// workSoFar commits what is in t's worktree, if it has one and that has changed.
func (k Keeper) workSoFar(t *schema.Task) ([]schema.Artifact, error) {
	if t.State == schema.Review || k.treeFor(t) == nil {
		return nil, nil
	}
	unlock, err := disk.LockWithin(disk.Patience, k.Site.Home.LockPath(t.Author()), false)
	if err != nil {
		return nil, err
	}
	defer unlock()
	tree := k.treeFor(t)
	if tree == nil {
		return nil, nil
	}
	job := tree.Job()
	files, err := tree.Snapshot(job.Base, k.Site.OffLimits())
	if err != nil {
		return nil, fmt.Errorf("saving the work in %s: %w", tree.Root, err)
	}
	return change.Commit(k.Site.Ledger.Repo, t, job.Base, files, job.Time)
}

// salvage keeps the work in a member's worktree if its claim ended without it,
// as when the person took the task away by hand.
func (k Keeper) salvage(member string) error {
	tree := k.Site.Home.Find(member)
	if tree == nil || tree.Job().Task == "" {
		return nil
	}
	b, err := k.Site.Ledger.Board()
	if err != nil {
		return err
	}
	t := b.Task(tree.Job().Task)
	if t == nil || t.Author() != member || t.State == schema.Completed {
		return nil
	}
	work, err := k.workSoFar(t)
	if err != nil || work == nil || work[0].Hash == schema.Find(t.Work, schema.Commit).Hash {
		return err
	}
	keep := schema.Event{Kind: schema.Keep, Actor: schema.Baton, Task: t.ID, Artifacts: work, Causes: []string{schema.Ref(t.Claimed)}}
	return k.Site.Ledger.Update(func(tx *ledger.Tx) error {
		_, _ = tx.Try(keep) // if the task has moved on, the commit stays pinned all the same
		return nil
	})
}

// Prune removes the worktrees that nobody is using, once their work is safe.
func (k Keeper) Prune() error {
	b, err := k.Site.Ledger.Board()
	if err != nil {
		return err
	}
	var errs []error
	for _, tree := range k.Site.Home.All() {
		t := b.Task(tree.Job().Task)
		claimed := t != nil && t.Held() && t.Owner == tree.Name
		if claimed || k.Site.Roll.Alive(tree.Name) {
			continue
		}
		if err := k.salvage(tree.Name); err != nil {
			return err
		}
		if unlock := disk.TryLock(k.Site.Home.LockPath(tree.Name)); unlock != nil {
			errs = append(errs, k.Site.Home.Remove(tree))
			unlock()
		}
	}
	return errors.Join(errs...)
}
