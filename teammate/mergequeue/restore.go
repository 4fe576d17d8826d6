package mergequeue

// This file takes back the half of a move that git made before it failed.

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"baton/ledger/git"
)

// undoHalf puts back what a failed move from tip to commit left in a checkout.
// A file that is as neither commit has it is the person's, and stays.
func undoHalf(ctx context.Context, checkout *git.Repo, tip, commit string) error {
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
		written := err == nil && d.New.Exists() && !differ[d.Path] && !d.New.IsSubmodule()
		if slices.Contains(staged, d.Path) && !differ[d.Path] {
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
	return checkOutMissing(ctx, checkout, restore)
}

// differing returns the paths whose files are there, and are not what the deltas make them.
func differing(ctx context.Context, checkout *git.Repo, deltas []git.Delta) (map[string]bool, error) {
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
	paths, err := scratch.Files(ctx, git.Modified)
	differ := map[string]bool{}
	for _, path := range paths {
		differ[path] = true
	}
	return differ, err
}

// remove removes a file, and the folders that that leaves empty.
func remove(root, path string) {
	for path != "." && os.Remove(filepath.Join(root, path)) == nil {
		path = filepath.Dir(path)
	}
}

// checkOutMissing writes from the index those of the files that are not there, unless a sparse checkout leaves them out.
func checkOutMissing(ctx context.Context, checkout *git.Repo, paths []string) error {
	missing, err := checkout.Files(ctx, git.Deleted)
	if err != nil {
		return err
	}
	missing = slices.DeleteFunc(missing, func(path string) bool { return !slices.Contains(paths, path) })
	return checkout.CheckOut(ctx, missing)
}
