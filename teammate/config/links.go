package config

// This file keeps a link that came through git from putting one of the user's files into a prompt.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"baton/ledger/git"
)

var errFetchedLink = errors.New("a link that came through git leads out of the project's documents; put a copy in its place")

// checkoutFS is the user's checkout.
type checkoutFS struct{ root string }

func (t *Team) files() fs.FS { return checkoutFS{root: t.root} }

func (c checkoutFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(os.DirFS(c.root), name) }

func (c checkoutFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return fs.ReadDir(os.DirFS(c.root), name)
}

func (c checkoutFS) Open(name string) (fs.File, error) {
	for part := name; part != "."; part = path.Dir(part) {
		if !c.mayFollow(part) {
			return nil, &fs.PathError{Op: "read", Path: name, Err: errFetchedLink}
		}
	}
	return os.DirFS(c.root).Open(name)
}

// mayFollow reports whether a path is no link, a link of the user's own, or one to the project's documents.
func (c checkoutFS) mayFollow(name string) bool {
	full := filepath.Join(c.root, name)
	if info, err := os.Lstat(full); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return true
	}
	repo := git.Find(c.root)
	target, err := filepath.EvalSymlinks(full)
	if repo == nil || err != nil {
		return true
	}
	if inside, err := filepath.Rel(c.root, target); err == nil && filepath.IsLocal(inside) && inside != "." {
		if tracked, _ := repo.Files(context.Background(), git.Tracked, inside); len(tracked) > 0 && !strings.HasPrefix(inside, ".git/") {
			return true
		}
	}
	own, err := repo.OnlyChangedHere(context.Background(), name)
	return err == nil && own
}
