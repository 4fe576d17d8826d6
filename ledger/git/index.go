package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file reads and writes the index.

// ReadTree makes the index hold a tree. It changes no file.
func (r *Repo) ReadTree(ctx context.Context, tree string) error {
	return r.do(ctx, "read-tree", "--reset", endOfOptions, tree)
}

// WriteTree stores the index as a tree, and returns its id.
func (r *Repo) WriteTree(ctx context.Context) (string, error) { return r.run(ctx, "write-tree") }

// withTree calls use with a temporary index that holds a tree.
func (r *Repo) withTree(ctx context.Context, tree string, use func(*Repo) error) error {
	dir, err := os.MkdirTemp("", "baton-")
	if err != nil {
		return fmt.Errorf("making a temporary index: %w", err)
	}
	defer os.RemoveAll(dir)
	scratch := r.WithWorktree(r.Root, filepath.Join(dir, "index"))
	if err := scratch.ReadTree(ctx, tree); err != nil {
		return err
	}
	return use(scratch)
}

// Stage puts entries in the index. Removals go first, since a file may have become a directory.
func (r *Repo) Stage(ctx context.Context, entries map[string]Entry) error {
	var removed, added strings.Builder
	for path, e := range entries {
		if e.Exists() {
			fmt.Fprintf(&added, "%s %s\t%s\x00", e.Mode, e.Hash, path)
		} else {
			removed.WriteString(path + "\x00")
		}
	}
	if removed.Len() > 0 {
		if _, err := r.pipe(ctx, removed.String(), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return err
		}
	}
	if added.Len() == 0 {
		return nil
	}
	_, err := r.pipe(ctx, added.String(), "update-index", "-z", "--index-info")
	return err
}

// Add stages files as they now are, even ignored or deleted ones. A path that ends in a slash is a repository.
func (r *Repo) Add(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	var files []string
	for _, path := range paths {
		files = append(files, strings.TrimSuffix(path, "/"))
	}
	slices.SortStableFunc(files, func(a, b string) int { return len(a) - len(b) }) // a file may have become a directory
	_, err := r.pipe(ctx, joinNUL(files), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// Refresh updates the times that the index records for unchanged files.
func (r *Repo) Refresh(ctx context.Context) error {
	err := r.do(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
	if exitCode(err) == 1 { // some files have changed
		return nil
	}
	return err
}

// Staged lists the files that differ between a tree and the index: all, or those at and under some paths.
func (r *Repo) Staged(ctx context.Context, tree string, paths ...string) ([]string, error) {
	return r.list(ctx, append([]string{"diff-index", "--cached", "-z", "--name-only", endOfOptions, tree, "--"}, paths...)...)
}

// Touched lists the files whose size, times or inode differ from what the index records, even if their content does not.
func (r *Repo) Touched(ctx context.Context, paths ...string) ([]string, error) {
	return r.list(ctx, append([]string{"diff-files", "-z", "--name-only", "--"}, paths...)...)
}

// Attribute returns an attribute's value for each path that has it: "set", "unset" or a text. The .gitattributes files are
// those of a tree, or with tree "" those of the checkout.
func (r *Repo) Attribute(ctx context.Context, tree, name string, paths ...string) (map[string]string, error) {
	values := map[string]string{}
	if strings.HasPrefix(name, "-") { // git check-attr gives -- another meaning
		return nil, fmt.Errorf("%q is not a git attribute", name)
	}
	if len(paths) == 0 {
		return values, nil
	}
	check := func(repo *Repo, source string) error {
		out, err := repo.pipe(ctx, joinNUL(paths), "check-attr", source, "-z", "--stdin", name)
		for words := strings.Split(out, "\x00"); len(words) >= 3; words = words[3:] { // the path, the attribute and its value
			if words[2] != "unspecified" {
				values[words[0]] = words[2]
			}
		}
		return err
	}
	if tree == "" {
		return values, check(r, "--no-cached")
	}
	return values, r.withTree(ctx, tree, func(scratch *Repo) error { return check(scratch, "--cached") })
}

// IndexPath returns a path as the index spells it. That differs only on a disk that ignores case.
func (r *Repo) IndexPath(ctx context.Context, path string) string {
	settings, _ := r.Settings(ctx) // if git cannot read them, its next call says so
	if !slices.Contains(settings, Setting{Key: "core.ignorecase", Value: "true"}) {
		return path
	}
	tracked, _ := r.Files(ctx, Tracked) // likewise
	if i := slices.IndexFunc(tracked, func(name string) bool { return strings.EqualFold(name, path) }); i >= 0 {
		return tracked[i]
	}
	return path
}

// StagedID returns the id that the index has at a path, or "". For a submodule, that is its commit.
func (r *Repo) StagedID(ctx context.Context, path string) string {
	id, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", ":0:"+path) // it fails if there is none
	return id
}
