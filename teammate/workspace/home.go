// Package workspace keeps the folders in which teammates work and checks run.
//
// They lie outside the repository, and are reused from task to task. Each has a
// .git of its own, in which a command may do as it likes. baton believes nothing
// there: it turns the person's repository on the files, with an index that it
// keeps in the ledger's folder.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/sandbox"
)

// Home is the folder that holds one ledger's worktrees.
type Home struct {
	Dir string

	repo     *git.Repo // the person's checkout; nil outside git
	ledger   string    // the path of the task file
	state    string    // the ledger's folder
	filtered func() *git.Repo
	imports  func() []string
}

// marker is a file in a home that names its ledger.
const marker = ".baton-ledger"

// Of returns a ledger's home. It creates nothing.
func Of(repo *git.Repo, root, ledger, state string) Home {
	cache, err := os.UserCacheDir()
	if err != nil || strings.HasPrefix(cache, root+string(filepath.Separator)) {
		cache = os.TempDir() // tools would find the main checkout above the worktree
	}
	if resolved, err := filepath.EvalSymlinks(cache); err == nil {
		cache = resolved
	}
	return Home{
		Dir:      filepath.Join(cache, "baton", filepath.Base(root)+"-"+schema.Sum([]byte(state))[:10]),
		repo:     repo,
		ledger:   ledger,
		state:    state,
		filtered: sync.OnceValue(func() *git.Repo { return repo.WithOwnFilters(context.Background()) }),
		imports:  sync.OnceValue(func() []string { return editableInstalls(root) }),
	}
}

// Containing returns the ledger and the name of the worktree that holds dir, if one does.
func Containing(dir string) (ledgerPath, name string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if path, err := os.ReadFile(filepath.Join(filepath.Dir(dir), marker)); err == nil {
			return string(path), filepath.Base(dir)
		}
	}
	return "", ""
}

// LockPath returns the lock to hold while running git in the worktree of that name.
func (h Home) LockPath(name string) string { return filepath.Join(h.state, "locks", "tree-"+name) }

// lockAll keeps worktrees from being made and removed at once: git trips over one that another git is still adding.
func (h Home) lockAll() (func(), error) {
	return disk.LockWithin(disk.Patience, filepath.Join(h.repo.Common, "baton", ".locks", "worktrees"), false)
}

// books returns the folder in which baton keeps what it knows of a worktree. No command can read or write it.
func (h Home) books(name string) string { return filepath.Join(h.state, "trees", name) }

// All lists the worktrees, those whose files have gone among them.
func (h Home) All() (trees []*Tree) {
	if h.repo == nil {
		return nil
	}
	h.adoptReleased()
	entries, _ := os.ReadDir(h.books(""))
	for _, e := range entries {
		if t := h.open(e.Name()); t != nil {
			trees = append(trees, t)
		}
	}
	return trees
}

// Find returns the worktree of that name, or nil. Its files may have gone.
func (h Home) Find(name string) *Tree {
	if h.repo == nil || name == "" {
		return nil
	}
	if t := h.open(name); t != nil {
		return t
	}
	h.adoptReleased()
	return h.open(name)
}

func (h Home) open(name string) *Tree {
	t := &Tree{Name: name, home: h}
	if !t.load() || !h.owns(filepath.Dir(t.Root)) {
		return nil
	}
	return t
}

// owns reports whether a home is this ledger's. A repository that was moved keeps the worktrees
// that it had, and a copy leaves them to the original.
func (h Home) owns(dir string) bool {
	if dir == h.Dir {
		return true
	}
	ledger, err := os.ReadFile(filepath.Join(dir, marker))
	if err != nil || string(ledger) == h.ledger {
		return true
	}
	return !disk.Exists(string(ledger)) && h.mark(dir) == nil
}

func (h Home) mark(dir string) error {
	return os.WriteFile(filepath.Join(dir, marker), []byte(h.ledger), 0o644)
}

// ensure returns the worktree of that name, of the order's kind, which it makes, empty, if need be.
func (h Home) ensure(ctx context.Context, name string, order Order) (*Tree, error) {
	old := h.Find(name)
	if old != nil && !old.Gone() && old.Linked == order.Linked && filepath.Dir(old.Root) == h.Dir {
		return old, nil
	}
	if old != nil {
		if err := h.Remove(old); err != nil {
			return nil, err
		}
	}
	return h.create(ctx, name, order)
}

func (h Home) create(ctx context.Context, name string, order Order) (*Tree, error) {
	unlock, err := h.lockAll()
	if err != nil {
		return nil, err
	}
	defer unlock()
	t := &Tree{Name: name, home: h, record: record{Root: filepath.Join(h.Dir, name), Linked: order.Linked}}
	sandbox.RemoveAll(t.Root)
	sandbox.RemoveAll(h.books(name))
	if err := cmp.Or(os.MkdirAll(t.Root, 0o700), sandbox.Register(t.Root)); err != nil {
		return nil, schema.Refuse(schema.CodePaused, "mend that, or set XDG_CACHE_HOME to a folder that you can write",
			"no worktree can be made: %v", err)
	}
	if err := h.mark(h.Dir); err != nil {
		return nil, err
	}
	t.Port = h.freePorts(t.Root)
	if err := t.save(); err != nil || !order.Linked {
		return t, err
	}
	add := []string{"-c", "core.sparseCheckout=false", "worktree", "add", "--force", "--force", "--detach", "--no-checkout"}
	_, err = h.repo.Run(ctx, append(add, t.Root, order.Commit)...)
	return t, err
}

// Remove deletes a worktree, and the home with the last of them.
func (h Home) Remove(t *Tree) error {
	unlock, err := h.lockAll()
	if err != nil {
		return err
	}
	defer unlock()
	var unlinkErr error
	if link := t.link(); link != nil {
		unlinkErr = os.RemoveAll(link.Dir)
	}
	sandbox.RemoveAll(t.Root)
	sandbox.Forget(t.Root)
	home := filepath.Dir(t.Root)
	if left, _ := os.ReadDir(home); len(left) == 1 && left[0].Name() == marker {
		sandbox.RemoveAll(home)
	}
	return errors.Join(unlinkErr, os.RemoveAll(h.books(t.Name)))
}
