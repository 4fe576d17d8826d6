package workspace

// This file checks out submodules from the user's clones of them.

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

// clone returns the user's clone of the submodule at a path, or nil if they have not made one.
func (m Manager) clone(path string) *git.Repo {
	if repo := repositoryAt(filepath.Join(m.repo.Root, path)); repo != nil {
		return repo
	}
	kept := filepath.Join(m.repo.Common, "modules", path) // as when a sparse checkout leaves it out
	if disk.Exists(filepath.Join(kept, "HEAD")) {
		return &git.Repo{Root: m.repo.Root, Dir: kept, Common: kept}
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

// checkOutSubmodules checks out each submodule that the user has, at its recorded commit.
func (p *preparation) checkOutSubmodules(ctx context.Context) (err error) {
	p.Submodules = nil
	p.Declared, err = p.declaredSubmodules(ctx)
	if err != nil || !disk.Exists(filepath.Join(p.Root, modulesFile)) {
		return err
	}
	entries, err := p.list(ctx)
	if err != nil {
		return err
	}
	return p.checkOutAll(ctx, "", entries)
}

func (p *preparation) checkOutAll(ctx context.Context, under string, entries map[string]git.Entry) error {
	for path, e := range entries {
		if !e.IsSubmodule() {
			continue
		}
		p.Submodules = append(p.Submodules, under+path)
		if err := p.checkOutSubmodule(ctx, under+path, e.Hash); err != nil {
			return fmt.Errorf("the submodule %s: %w", under+path, err)
		}
	}
	slices.Sort(p.Submodules)
	return nil
}

func (p *preparation) checkOutSubmodule(ctx context.Context, path, commit string) error {
	root := filepath.Join(p.Root, path)
	clone := p.manager.clone(path)
	if clone == nil {
		if err := os.RemoveAll(root); err != nil {
			return err
		}
		return os.Mkdir(root, 0o755)
	}
	if err := ensureCommit(ctx, clone, commit); err != nil {
		return err
	}
	index := p.submoduleIndex(path)
	_ = os.Remove(index + ".lock") // a git that was killed leaves it; if it stays, the next call fails
	filtered, err := clone.WithOwnFilters(ctx)
	if err != nil {
		return err
	}
	if err := filtered.WithWorktree(root, index).Reset(ctx, commit, true, p.leftIn(path)); err != nil {
		return err
	}
	dir, err := sharedClone(ctx, clone, root, commit, p.Name)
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
	return p.checkOutAll(ctx, path+"/", entries)
}

// leftIn lists what setup left in a submodule, from its top.
func (p *preparation) leftIn(submodule string) (paths []string) {
	for _, left := range p.Setup.Left {
		if inside, ok := strings.CutPrefix(left, submodule+"/"); ok {
			paths = append(paths, inside)
		}
	}
	return paths
}

// uncloned lists the submodules that the worktree gets empty, since the user has no clone of them.
func (t *Tree) uncloned() []string {
	return slices.DeleteFunc(slices.Clone(t.Submodules), func(path string) bool { return t.manager.clone(path) != nil })
}

// EmptySubmodules lists the submodules that neither the user nor setup has cloned.
func (t *Tree) EmptySubmodules() []string {
	return slices.DeleteFunc(t.uncloned(), func(path string) bool { return repositoryAt(filepath.Join(t.Root, path)) != nil })
}

// ensureCommit fetches a commit, unless the user's clone has it.
func ensureCommit(ctx context.Context, clone *git.Repo, commit string) error {
	if clone.Resolve(ctx, commit) != "" {
		return nil
	}
	if err := clone.Fetch(ctx, commit); err != nil {
		return fmt.Errorf("neither your clone of it nor its origin has the commit %.12s: %w", commit, err)
	}
	return nil
}

// declaredSubmodules lists the paths that the worktree's .gitmodules names.
func (t *Tree) declaredSubmodules(ctx context.Context) (paths []string, _ error) {
	file := filepath.Join(t.Root, modulesFile)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // most projects have no such file
	}
	settings, err := t.manager.repo.ConfigInFile(ctx, file, `^submodule\..*\.path$`)
	if err != nil {
		return t.Declared, ctx.Err() // unless the call was cancelled, the file is malformed, as with conflict markers
	}
	for _, setting := range settings {
		paths = append(paths, setting.Value)
	}
	return paths, nil
}
