package workspace

import (
	"context"
	"fmt"
	"slices"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/config"
)

// This file says what a joined machine needs to prepare a worktree as the hub would.

// RemoteOrder tells a joined machine what a worktree is to hold. It has none of the hub's paths.
type RemoteOrder struct {
	Commit string
	Tree   string // the files to put on top
	Job    Job
	Bounds Bounds
	Copy   []string // globs, for files in the machine's own directory
	Setup  string
	Needs  []string          // the globs of Copy that match files on the hub, and so must match on the machine
	Refs   map[string]string // the ids of the hub's tags and of the branch, by their full names
}

// OrderFor returns the order for a commit with some files on top, for work that lands on branch.
// If branch is "", the team's branch is used.
func (m Manager) OrderFor(ctx context.Context, team *config.Team, branch, commit, files string) (order RemoteOrder, err error) {
	order = RemoteOrder{Commit: commit, Copy: team.Copy, Setup: team.Setup}
	order.Tree, err = m.repo.TreeOf(ctx, files)
	if err != nil {
		return order, err
	}
	order.Refs, err = m.repo.Refs(ctx, "refs/tags/")
	if err != nil {
		return order, fmt.Errorf("listing the tags: %w", err)
	}
	if target, err := FindTarget(ctx, m.repo, branch, team.Into); err == nil { // with a detached HEAD there is none
		order.Refs["refs/heads/"+target.Branch] = target.Tip
	}
	order.Needs, err = m.effectiveCopies(ctx, team)
	return order, err
}

// effectiveCopies returns the globs of copy that match an untracked file. baton's own files never go to a machine's worktrees.
func (m Manager) effectiveCopies(ctx context.Context, team *config.Team) (globs []string, _ error) {
	for _, glob := range team.Copy {
		names := MatchCopyGlobs(m.repo.Root, []string{glob})
		isOwn := func(name string) bool { return name == "." || schema.Match([]string{".baton"}, name) }
		if len(names) == 0 || slices.ContainsFunc(names, isOwn) {
			continue
		}
		untracked, err := m.repo.Files(ctx, git.Untracked|git.WholeDirs, names...)
		if err != nil {
			return nil, fmt.Errorf("listing the files that copy names: %w", err)
		}
		if len(untracked) > 0 {
			globs = append(globs, glob)
		}
	}
	return globs, nil
}
