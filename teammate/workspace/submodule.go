package workspace

// This file fills submodules from the person's clones of them.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

const modulesFile = ".gitmodules"

// clone returns the person's clone of the submodule at a path, or nil if they have not made one.
func (h Home) clone(path string) *git.Repo {
	if repo := repositoryAt(filepath.Join(h.repo.Root, path)); repo != nil {
		return repo
	}
	kept := filepath.Join(h.repo.Common, "modules", path) // as when a sparse checkout leaves it out
	if disk.Exists(filepath.Join(kept, "HEAD")) {
		return &git.Repo{Root: h.repo.Root, Dir: kept, Common: kept}
	}
	return nil
}

// repositoryAt returns the repository whose top is dir, or nil. It only reads files.
func repositoryAt(dir string) *git.Repo {
	if repo := git.Find(dir); repo != nil && repo.Root == dir {
		return repo
	}
	return nil
}

func (t *Tree) submoduleIndex(path string) string {
	return t.index() + "-" + schema.Sum([]byte(path))[:16]
}

// fillSubmodules checks out each submodule that the person has, at its recorded commit.
func (f *filling) fillSubmodules(ctx context.Context) error {
	f.Submodules = nil
	f.Declared = f.declaredSubmodules(ctx)
	if !disk.Exists(filepath.Join(f.Root, modulesFile)) {
		return nil
	}
	entries, err := f.list(ctx)
	if err != nil {
		return err
	}
	return f.fillAll(ctx, "", entries)
}

func (f *filling) fillAll(ctx context.Context, under string, entries map[string]git.Entry) error {
	for path, e := range entries {
		if !e.IsSubmodule() {
			continue
		}
		f.Submodules = append(f.Submodules, under+path)
		if err := f.fillSubmodule(ctx, under+path, e.Hash); err != nil {
			return fmt.Errorf("the submodule %s: %w", under+path, err)
		}
	}
	slices.Sort(f.Submodules)
	return nil
}

func (f *filling) fillSubmodule(ctx context.Context, path, commit string) error {
	root := filepath.Join(f.Root, path)
	clone := f.home.clone(path)
	if clone == nil {
		return emptyFolder(root)
	}
	if err := obtain(ctx, clone, commit); err != nil {
		return err
	}
	index := f.submoduleIndex(path)
	_ = os.Remove(index + ".lock") // a git that was killed leaves it
	if err := reset(ctx, clone.WithOwnFilters(ctx).Over(root, index), commit, true, f.leftIn(path)); err != nil {
		return err
	}
	dir, err := borrow(ctx, clone, root, commit, f.Name)
	if err != nil {
		return err
	}
	if err := copyIndex(index, filepath.Join(dir, "index")); err != nil {
		return err
	}
	entries, err := clone.Entries(ctx, commit)
	if err != nil {
		return err
	}
	return f.fillAll(ctx, path+"/", entries)
}

// leftIn lists what setup left in a submodule, from its top.
func (f *filling) leftIn(submodule string) (paths []string) {
	for _, left := range f.Setup.Left {
		if inside, ok := strings.CutPrefix(left, submodule+"/"); ok {
			paths = append(paths, inside)
		}
	}
	return paths
}

// uncloned lists the submodules that the worktree gets empty, since the person has no clone of them.
func (t *Tree) uncloned() []string {
	return slices.DeleteFunc(slices.Clone(t.Submodules), func(path string) bool { return t.home.clone(path) != nil })
}

// EmptySubmodules lists the submodules that neither the person nor setup has cloned.
func (t *Tree) EmptySubmodules() []string {
	return slices.DeleteFunc(t.uncloned(), func(path string) bool { return repositoryAt(filepath.Join(t.Root, path)) != nil })
}

func emptyFolder(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o755)
}

// obtain sees that the person's clone has a commit. It fetches only objects, and moves no ref.
func obtain(ctx context.Context, clone *git.Repo, commit string) error {
	if clone.Resolve(ctx, commit) != "" {
		return nil
	}
	_, err := clone.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "origin", commit)
	if err != nil {
		return fmt.Errorf("neither your clone of it nor its origin has the commit %.12s: %w", commit, err)
	}
	return nil
}

// declaredSubmodules lists the paths that the worktree's .gitmodules names.
func (t *Tree) declaredSubmodules(ctx context.Context) (paths []string) {
	file := filepath.Join(t.Root, modulesFile)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	entries, err := t.home.repo.List(ctx, "config", "-z", "--file", file, "--get-regexp", `^submodule\..*\.path$`)
	if err != nil && git.ExitCode(err) != 1 { // it cannot be read, as when it has conflict marks
		return t.Declared
	}
	for _, entry := range entries {
		_, path, _ := strings.Cut(entry, "\n")
		paths = append(paths, path)
	}
	return paths
}
