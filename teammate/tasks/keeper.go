package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/change"
	"baton/teammate/seat"
	"baton/teammate/site"
	"baton/teammate/workspace"
)

// Keeper prepares members' worktrees, and sees that no work in them is lost.
type Keeper struct {
	Site *site.Site
}

// A hand is whom a worktree is prepared for.
type hand struct {
	name   string
	linked bool   // it works by hand, in a worktree of the person's repository
	branch string // that its job is for, which a joined machine gets too
}

// furnish prepares a member's worktree for the task that it has claimed.
func (k Keeper) furnish(ctx context.Context, member hand, t *schema.Task) (seat.Bench, error) {
	if tree := k.treeFor(t); tree != nil && !tree.Gone() && t.State == schema.InProgress {
		return k.benchOf(tree), nil
	}
	target, err := k.Site.Target(ctx, t.Branch)
	if err != nil {
		return seat.Bench{}, err
	}
	member.branch = target.Branch
	if t.State == schema.Review {
		return k.forReview(ctx, member, t, target.Tip)
	}
	return k.forWork(ctx, member, t, target.Tip)
}

func (k Keeper) forReview(ctx context.Context, member hand, t *schema.Task, tip string) (seat.Bench, error) {
	commit := schema.Find(t.Artifacts, schema.Commit)
	order := workspace.Order{Commit: cmp.Or(commit.Base, t.Base, tip), Files: commit.Hash}
	if member.linked { // what it writes there is to be kept
		order.Job = workspace.Job{Task: t.ID, Base: cmp.Or(order.Files, order.Commit)}
	}
	bench, err := k.checkout(ctx, member, order)
	if err != nil {
		return bench, err
	}
	if bench.Order != nil {
		return bench, k.addFiles(ctx, bench.Order, t.Artifacts)
	}
	return bench, k.writeFiles(bench.Dir, t.Artifacts)
}

func (k Keeper) forWork(ctx context.Context, member hand, t *schema.Task, tip string) (seat.Bench, error) {
	repo := k.Site.Ledger.Repo
	order := workspace.Order{Commit: tip, Job: workspace.Job{Task: t.ID, Claim: t.Claimed, Base: tip}}
	note := ""
	afresh := t.Exec != "" && !member.linked // as a command does
	if work := schema.Find(t.Work, schema.Commit); work.Hash != "" && !afresh {
		files, conflicts, err := repo.Apply(ctx, work.Base, work.Hash, tip)
		if err != nil {
			return seat.Bench{}, err
		}
		order.Files = files
		note = "\n## Work so far\nEarlier work on this task is already in your files: " + strings.Join(work.Paths, ", ") + "\n"
		if len(conflicts) > 0 {
			note += "It conflicts with what has landed since. Resolve the conflict marks in: " + strings.Join(conflicts, ", ") + "\n"
		}
	}
	if err := repo.Pin(ctx, tip); err != nil {
		return seat.Bench{}, err
	}
	bench, err := k.checkout(ctx, member, order)
	if err != nil {
		return bench, err
	}
	if !afresh && bench.Order == nil {
		note += k.restoreSubmoduleEdits(ctx, member.name, t)
	}
	bench.Note = note + bench.Note
	return bench, nil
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
		if err := workspace.WriteFile(root, a.Paths[0], data); err != nil {
			return err
		}
	}
	return nil
}

// checkout fills a member's worktree, after saving what was in it. If setup fails on somebody's work, that may be
// the work's fault, so the member is only told.
func (k Keeper) checkout(ctx context.Context, member hand, order workspace.Order) (seat.Bench, error) {
	if err := k.salvage(ctx, member.name); err != nil {
		return seat.Bench{}, err
	}
	if isAway(member.name) {
		return k.order(ctx, member.branch, order)
	}
	unlock, err := disk.Lock(ctx, k.Site.Home.LockPath(member.name), false)
	if err != nil {
		return seat.Bench{}, err
	}
	defer unlock()
	order.Linked = member.linked
	backup, err := k.Site.Home.BackUpUserFiles(ctx, member.name, k.Site.OffLimits())
	if backup.Interrupted != "" {
		k.Site.Warn(fmt.Errorf("an earlier claim was interrupted; the files that it had moved out of your worktree are in %s", backup.Interrupted))
	}
	if err != nil {
		return seat.Bench{}, workspace.MachineFault("your files could not be moved out of the worktree, so it was not filled again", err)
	}
	tree, err := k.Site.Home.Prepare(ctx, member.name, order, k.Site.Fittings(member.name))
	k.restoreUserFiles(ctx, backup, tree)
	if tree == nil || err != nil && order.Files == "" {
		return seat.Bench{}, err
	}
	bench := k.benchOf(tree)
	if err != nil {
		bench.Note = "\n## Setup fails with this work\n" + err.Error() + "\n"
	}
	return bench, nil
}

// restoreUserFiles moves the user's files back into a worktree, which is nil if filling it failed, and says where the rest are.
func (k Keeper) restoreUserFiles(ctx context.Context, backup workspace.Backup, tree *workspace.Tree) {
	dir, left, err := backup.Restore(ctx, tree)
	k.Site.Warn(err)
	if err == nil && len(left) > 0 {
		k.Site.Warn(fmt.Errorf("your files that are no part of a change were moved from the worktree to %s: %s", dir, someOf(left)))
	}
}

// someOf names the first few of some paths.
func someOf(paths []string) string {
	const most = 8
	text := schema.Line(strings.Join(paths[:min(len(paths), most)], ", "), 1000)
	if len(paths) > most {
		text += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return text
}

func (k Keeper) benchOf(tree *workspace.Tree) seat.Bench {
	return seat.Bench{Dir: tree.Root, Env: tree.Variables(k.Site.Team.Allow.Env)}
}

// treeFor returns the worktree in which t's latest author worked on it, or nil. Its files may have gone.
func (k Keeper) treeFor(t *schema.Task) *workspace.Tree {
	tree := k.Site.Home.Find(t.Author())
	if tree == nil || tree.Job.Task != t.ID || tree.Job.Claim != t.Claimed {
		return nil
	}
	return tree
}

// snapshot commits what is in t's worktree, if it has one and that has changed. Edits inside submodules are saved apart.
func (k Keeper) snapshot(ctx context.Context, t *schema.Task) (change.Work, error) {
	if isAway(t.Author()) {
		return k.sentWork(ctx, t)
	}
	if tree := k.treeFor(t); tree == nil || tree.Gone() {
		return change.Work{}, nil
	}
	unlock, err := disk.LockWithin(disk.Patience, k.Site.Home.LockPath(t.Author()), false)
	if err != nil {
		return change.Work{}, err
	}
	defer unlock()
	tree := k.treeFor(t)
	if tree == nil {
		return change.Work{}, nil
	}
	files, err := tree.Snapshot(ctx, tree.Job.Base, k.bounds(t))
	if err != nil {
		return change.Work{}, unsaved(tree, err)
	}
	if err := k.saveSubmoduleEdits(ctx, tree, files); err != nil {
		return change.Work{}, unsaved(tree, err)
	}
	return change.Commit(ctx, k.Site.Ledger.Repo, t, tree.Job.Base, files, tree.Job.Time)
}

// bounds says what may be part of t's change.
func (k Keeper) bounds(t *schema.Task) workspace.Bounds {
	bounds := workspace.Bounds{Never: k.Site.OffLimits()}
	if t.AddedBy == schema.Human || t.UserEdited {
		bounds.Asked = t.Files
	}
	return bounds
}

// jobOf returns what a member's worktree, here or on its own machine, was last used for.
func (k Keeper) jobOf(member string) (job workspace.Job, linked bool) {
	if tree := k.Site.Home.Find(member); tree != nil {
		return tree.Job, tree.Linked
	}
	return k.lastSent(member).Job, false
}

// workSoFar is [Keeper.snapshot] for work that is to be kept. A task in review has handed its work in.
func (k Keeper) workSoFar(ctx context.Context, t *schema.Task) ([]schema.Artifact, error) {
	if t.State == schema.Review {
		return nil, nil
	}
	work, err := k.snapshot(ctx, t)
	if err != nil {
		return nil, err
	}
	k.reportSubmoduleEdits(ctx, t.ID)
	return work.Artifacts, change.Pin(ctx, k.Site.Ledger.Repo, work.Artifacts)
}

// salvage keeps the work in a member's worktree that the record lacks: its claim ended without it, as
// when the person took the task away by hand, or it was written after the submission.
func (k Keeper) salvage(ctx context.Context, member string) error {
	job, linked := k.jobOf(member)
	if job.Task == "" {
		return nil
	}
	b, err := k.Site.Ledger.Board()
	if err != nil {
		return err
	}
	t := b.Task(job.Task)
	if tree := k.Site.Home.Find(member); isStranded(tree, t) {
		return k.rescue(ctx, tree, t)
	}
	if t == nil || t.Author() != member {
		return nil
	}
	keep := schema.Event{Kind: schema.Keep, Actor: schema.Baton, Task: t.ID, Causes: []string{schema.Ref(t.Claimed)}}
	known := []string{schema.Find(t.Work, schema.Commit).Hash}
	if t.State == schema.Review || t.State == schema.Completed {
		if !linked { // a teammate stops when it submits
			return nil
		}
		keep.Meta = map[string]string{schema.MetaLate: schema.Yes}
		known = []string{schema.Find(t.Artifacts, schema.Commit).Hash, t.Late}
	}
	work, err := k.snapshot(ctx, t)
	k.reportSubmoduleEdits(ctx, t.ID)
	if err != nil || work.Artifacts == nil || k.hasTree(ctx, known, work.Artifacts[0].Hash) {
		return err
	}
	keep.Artifacts = work.Artifacts
	if keep.Meta != nil {
		k.Site.Warn(fmt.Errorf("%s's worktree was changed after it was submitted; that is kept: git show %.12s", t.ID, work.Artifacts[0].Hash))
	}
	return k.keep(ctx, keep)
}

// hasTree reports whether one of the commits has the same files as another.
func (k Keeper) hasTree(ctx context.Context, commits []string, other string) bool {
	return slices.Contains(commits, other) || slices.ContainsFunc(commits, func(commit string) bool {
		changed, err := k.Site.Ledger.Repo.Changed(ctx, commit, other)
		return commit != "" && err == nil && len(changed) == 0
	})
}

func (k Keeper) keep(ctx context.Context, e schema.Event) error {
	if err := change.Pin(ctx, k.Site.Ledger.Repo, e.Artifacts); err != nil {
		return err
	}
	return k.Site.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		_, _ = tx.Try(e) // if the task has moved on, the commit stays pinned all the same
		return nil
	})
}

// Prune removes the worktrees that nobody is using, once their work is safe. One that holds files of the user's stays.
func (k Keeper) Prune(ctx context.Context) error {
	b, err := k.Site.Ledger.Board()
	if err != nil {
		return err
	}
	var errs []error
	for _, tree := range k.Site.Home.All() {
		t := b.Task(tree.Job.Task)
		claimed := t != nil && t.Held() && t.Owner == tree.Name
		if claimed || k.Site.Roll.Alive(tree.Name) {
			continue
		}
		if err := k.salvage(ctx, tree.Name); err != nil {
			return err
		}
		if unlock := disk.TryLock(k.Site.Home.LockPath(tree.Name)); unlock != nil {
			errs = append(errs, k.removeUnlessUsed(ctx, tree))
			unlock()
		}
	}
	return errors.Join(errs...)
}

func (k Keeper) removeUnlessUsed(ctx context.Context, tree *workspace.Tree) error {
	files, err := tree.UserFiles(ctx, k.Site.OffLimits())
	if err != nil {
		return fmt.Errorf("looking for your files in %s: %w", tree.Root, err)
	}
	if len(files) > 0 {
		return nil
	}
	return k.Site.Home.Remove(tree)
}
