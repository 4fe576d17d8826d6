package site

// This file says what a joined machine needs to lay out a tree as the hub would.

import (
	"context"
	"fmt"
	"slices"

	"baton/schema"
	"baton/teammate/seat"
	"baton/teammate/workspace"
)

// OrderFor returns the order for a commit with some files on top, for work that lands on a branch; "" is the team's.
func (s *Site) OrderFor(ctx context.Context, branch, commit, files string) (order seat.Order, err error) {
	repo := s.Ledger.Repo
	order = seat.Order{Commit: commit, Copy: s.Team.Copy, Setup: s.Team.Setup}
	order.Tree, err = repo.TreeOf(ctx, files)
	if err != nil {
		return order, err
	}
	order.Refs, err = workspace.Refs(ctx, repo, "refs/tags/")
	if err != nil {
		return order, fmt.Errorf("listing the tags: %w", err)
	}
	if target, err := s.Target(ctx, branch); err == nil { // with a detached HEAD there is none
		order.Refs["refs/heads/"+target.Branch] = target.Tip
	}
	order.Needs, err = s.effectiveCopies(ctx)
	return order, err
}

// effectiveCopies returns the globs of copy that bring some file. baton's own files never go to a machine's worktrees.
func (s *Site) effectiveCopies(ctx context.Context) (globs []string, _ error) {
	repo := s.Ledger.Repo
	for _, glob := range s.Team.Copy {
		names := workspace.Matches(repo.Root, []string{glob})
		isOwn := func(name string) bool { return name == "." || schema.Match([]string{".baton"}, name) }
		if len(names) == 0 || slices.ContainsFunc(names, isOwn) {
			continue
		}
		untracked, err := repo.List(ctx, append([]string{"ls-files", "-z", "--others", "--directory", "--"}, names...)...)
		if err != nil {
			return nil, fmt.Errorf("listing the files that copy names: %w", err)
		}
		if len(untracked) > 0 {
			globs = append(globs, glob)
		}
	}
	return globs, nil
}
