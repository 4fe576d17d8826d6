package mergequeue

// This file restores a checkout after a fast-forward that failed part of the way.

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"baton/ledger/git"
)

// restoreCheckout undoes what a failed move from tip to commit wrote in a checkout.
// A file that matches neither commit is the user's, and stays.
func restoreCheckout(ctx context.Context, checkout *git.Repo, tip, commit string) error {
	deltas, err := checkout.Deltas(ctx, tip, commit)
	if err != nil {
		return err
	}
	differ, err := differing(ctx, checkout, deltas)
	if err != nil {
		return err
	}
	staged, err := checkout.Staged(ctx, tip)
	if err != nil {
		return err
	}
	unstage := map[string]git.Entry{}
	var restore []string
	for _, d := range deltas {
		_, err := os.Lstat(filepath.Join(checkout.Root, d.Path))
		written := err == nil && d.New.Exists() && !slices.Contains(differ, d.Path) && !d.New.IsSubmodule()
		if slices.Contains(staged, d.Path) && !slices.Contains(differ, d.Path) {
			unstage[d.Path] = d.Old
		}
		if written {
			remove(checkout.Root, d.Path)
		}
		if d.Old.Exists() {
			restore = append(restore, d.Path)
		}
	}
	if err := checkout.Stage(ctx, unstage); err != nil {
		return err
	}
	missing, err := checkout.Files(ctx, git.Deleted) // without the files that a sparse checkout leaves out
	if err != nil {
		return err
	}
	return checkout.CheckOut(ctx, slices.DeleteFunc(missing, func(path string) bool { return !slices.Contains(restore, path) }))
}

// differing returns the paths whose files differ from the deltas' new versions.
func differing(ctx context.Context, checkout *git.Repo, deltas []git.Delta) ([]string, error) {
	dir, err := os.MkdirTemp("", "baton-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	after := map[string]git.Entry{}
	for _, d := range deltas {
		after[d.Path] = d.New
	}
	scratch := checkout.WithWorktree(checkout.Root, filepath.Join(dir, "index"))
	if err := scratch.Stage(ctx, after); err != nil {
		return nil, err
	}
	return scratch.Files(ctx, git.Modified)
}

// remove removes a file, and the directories that become empty.
func remove(root, path string) {
	for path != "." && os.Remove(filepath.Join(root, path)) == nil {
		path = filepath.Dir(path)
	}
}
