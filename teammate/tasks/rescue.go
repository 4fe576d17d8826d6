package tasks

// This file keeps what was written by hand in a worktree that is not, or no longer, its task's.

import (
	"context"
	"fmt"
	"path/filepath"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/change"
	"baton/teammate/workspace"
)

// isStranded reports whether a worktree is for work by hand that cannot become its task's: it is a reviewer's,
// or the task has been claimed again.
func isStranded(tree *workspace.Tree, t *schema.Task) bool {
	return tree != nil && tree.Linked && (t == nil || t.Author() != tree.Name || tree.Job.Claim != t.Claimed)
}

// unsaved returns a failure to read a worktree as one that pauses the run. The work stays where it is.
func unsaved(tree *workspace.Tree, err error) error {
	return schema.InfrastructureFault("fix that; the work stays there until then", "the work in %s cannot be saved: %v", tree.Root, err)
}

// rescue keeps what is in a stranded worktree, unless that is kept already. The task may be nil.
func (m WorkspaceManager) rescue(ctx context.Context, tree *workspace.Tree, t *schema.Task) error {
	unlock, err := disk.LockWithin(disk.Patience, m.Worktrees.LockPath(tree.Name), false)
	if err != nil {
		return err
	}
	defer unlock()
	if tree.Gone() {
		return nil
	}
	if t == nil {
		t = &schema.Task{ID: tree.Job.Task}
	}
	bounds := m.Bounds(t)
	bounds.Forbidden = append(bounds.Forbidden, asSubmitted(tree, t)...)
	files, err := tree.Snapshot(ctx, tree.Job.Base, bounds)
	if err != nil {
		return unsaved(tree, err)
	}
	if err := m.rescueSubmoduleEdits(ctx, tree, files); err != nil {
		return unsaved(tree, err)
	}
	repo := m.Ledger.Repo
	work, err := change.Commit(ctx, repo, &schema.Task{ID: t.ID, Authors: []string{tree.Name}}, tree.Job.Base, files, tree.Job.Time)
	if err != nil || work.Artifacts == nil || repo.Pinned(ctx, work.Artifacts[0].Hash) {
		return err
	}
	m.Ledger.WarnIf(fmt.Errorf("what %s changed in the worktree is no part of %s; it is kept: git show %.12s", tree.Name, t.ID, work.Artifacts[0].Hash))
	return m.keep(ctx, schema.NewLateKeep(t.ID, work.Artifacts...))
}

// asSubmitted lists the files that were put in a reviewer's worktree, and have not been changed there.
func asSubmitted(tree *workspace.Tree, t *schema.Task) (paths []string) {
	for _, a := range t.Artifacts {
		if a.Kind != schema.File {
			continue
		}
		if data, err := disk.ReadFile(filepath.Join(tree.Root, a.Paths[0]), disk.MaxData); err == nil && schema.Sum(data) == a.Hash {
			paths = append(paths, a.Paths[0])
		}
	}
	return paths
}
