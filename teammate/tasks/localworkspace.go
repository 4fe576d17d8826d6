package tasks

import (
	"context"
	"fmt"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/change"
	"baton/teammate/workspace"
)

// A localWorkspace is a member's worktree on this machine.
type localWorkspace struct {
	WorkspaceManager
	member string
}

func (w localWorkspace) lastJob() (job workspace.Job, linked bool) {
	if tree := w.Worktrees.Find(w.member); tree != nil {
		return tree.Job, tree.Linked
	}
	return job, false
}

func (w localWorkspace) holds(t *schema.Task) bool { return w.treeFor(t) != nil }

// fill keeps the user's own files. If setup fails on somebody's work, that may be the work's fault, so the member is only told.
func (w localWorkspace) fill(ctx context.Context, member occupant, order workspace.Order) (teammate.Workspace, error) {
	unlock, err := disk.Lock(ctx, w.Worktrees.LockPath(member.name), false)
	if err != nil {
		return teammate.Workspace{}, err
	}
	defer unlock()
	order.Linked = member.linked
	backup, err := w.Worktrees.BackUpUserFiles(ctx, member.name, w.Ledger.OffLimits())
	if backup.Interrupted != "" {
		w.Ledger.WarnIf(fmt.Errorf("an earlier claim was interrupted; the files that it had moved out of your worktree are in %s", backup.Interrupted))
	}
	if err != nil {
		return teammate.Workspace{}, workspace.MachineFault("your files could not be moved out of the worktree, so it was not filled again", err)
	}
	tree, err := w.Worktrees.Prepare(ctx, member.name, order, w.Worktrees.SetupConfig(w.Team, member.name))
	w.restoreUserFiles(ctx, backup, tree)
	if tree == nil || err != nil && order.Files == "" {
		return teammate.Workspace{}, err
	}
	prepared := w.workspaceFrom(tree)
	if err != nil {
		prepared.Note = "\n## Setup fails with this work\n" + err.Error() + "\n"
	}
	return prepared, nil
}

// restoreUserFiles moves the user's files back into a worktree, which is nil if filling it failed, and says where the rest are.
func (w localWorkspace) restoreUserFiles(ctx context.Context, backup workspace.Backup, tree *workspace.Tree) {
	dir, left, err := backup.Restore(context.WithoutCancel(ctx), tree)
	w.Ledger.WarnIf(err)
	if err == nil && len(left) > 0 {
		w.Ledger.WarnIf(fmt.Errorf("your files that are no part of a change were moved from the worktree to %s: %s", dir, someOf(left)))
	}
}

// snapshot saves edits inside submodules apart.
func (w localWorkspace) snapshot(ctx context.Context, t *schema.Task) (change.Work, error) {
	if tree := w.treeFor(t); tree == nil || tree.Gone() {
		return change.Work{}, nil
	}
	unlock, err := disk.LockWithin(disk.Patience, w.Worktrees.LockPath(t.Author()), false)
	if err != nil {
		return change.Work{}, err
	}
	defer unlock()
	tree := w.treeFor(t)
	if tree == nil {
		return change.Work{}, nil
	}
	files, err := tree.Snapshot(ctx, tree.Job.Base, w.Bounds(t))
	if err != nil {
		return change.Work{}, unsaved(tree, err)
	}
	if err := w.saveSubmoduleEdits(ctx, tree, files); err != nil {
		return change.Work{}, unsaved(tree, err)
	}
	return change.Commit(ctx, w.Ledger.Repo, t, tree.Job.Base, files, tree.Job.Time)
}
