package workspace

// This file tells a file that was changed from one that git only reports as changed.

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"baton/ledger/git"
)

// touched returns the changed paths, but for files that are still just as git wrote them. git takes such a file for
// changed if it was committed before a rule on line endings, or a filter, covered it. A change to the rules may mean that.
func (t *Tree) touched(ctx context.Context, repo *git.Repo, now status) ([]string, error) {
	isRules := func(file string) bool { return path.Base(file) == ".gitattributes" }
	old := slices.DeleteFunc(slices.Clone(now.changed), func(file string) bool {
		info, err := os.Lstat(filepath.Join(repo.Root, file))
		return err != nil || !info.Mode().IsRegular() || info.ModTime().After(t.Ready)
	})
	if len(old) == 0 || slices.ContainsFunc(slices.Concat(now.changed, now.untracked), isRules) {
		return now.changed, nil
	}
	fresh, err := os.MkdirTemp("", "baton-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(fresh)
	if err := repo.Export(ctx, old, fresh); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(now.changed), func(file string) bool {
		return sameFile(filepath.Join(fresh, file), filepath.Join(repo.Root, file))
	}), nil
}

// sameFile reports whether two plain files have the same content, and can both be run or neither.
func sameFile(a, b string) bool {
	var contents [2][]byte
	var modes [2]os.FileMode
	for i, name := range []string{a, b} {
		info, err := os.Lstat(name)
		if err != nil || !info.Mode().IsRegular() {
			return false
		}
		modes[i] = info.Mode() & 0o100
		contents[i], err = os.ReadFile(name)
		if err != nil {
			return false
		}
	}
	return modes[0] == modes[1] && bytes.Equal(contents[0], contents[1])
}
