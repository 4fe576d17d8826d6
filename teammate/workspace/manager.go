// Package workspace manages the worktrees in which teammates work and checks run.
//
// They lie outside the repository, and are reused from task to task. Each has its
// own .git, which a command may change freely. baton trusts nothing in that .git:
// it runs the user's repository on the files, with an index that it keeps in the
// ledger's state directory.
package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/sandbox"
)

// Manager creates, prepares and removes one ledger's worktrees.
type Manager struct {
	Dir string // holds the worktrees

	repo     *git.Repo                 // the user's checkout; nil outside git
	ledger   string                    // the path of the task file
	state    string                    // the ledger's state directory
	filtered func() (*git.Repo, error) // repo, with its filters confined to the user's checkout
	imports  func() []string
}

// marker is a file beside the worktrees that names their ledger.
const marker = ".baton-ledger"

// NewManager returns the manager of a ledger's worktrees. It creates nothing.
func NewManager(repo *git.Repo, root, ledger, state string) Manager {
	cache, err := os.UserCacheDir()
	if err != nil || strings.HasPrefix(cache, root+string(filepath.Separator)) {
		cache = os.TempDir() // tools would find the main checkout above the worktree
	}
	if resolved, err := filepath.EvalSymlinks(cache); err == nil {
		cache = resolved
	}
	return Manager{
		Dir:      filepath.Join(cache, "baton", filepath.Base(root)+"-"+schema.Sum([]byte(state))[:10]),
		repo:     repo,
		ledger:   ledger,
		state:    state,
		filtered: sync.OnceValues(func() (*git.Repo, error) { return repo.WithOwnFilters(context.Background()) }), // shared, so no caller may cancel it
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
func (m Manager) LockPath(name string) string { return filepath.Join(m.state, "locks", "tree-"+name) }

// lockAll serializes the creation and removal of worktrees: git fails on a worktree that another git is still adding.
func (m Manager) lockAll() (func(), error) {
	unlock, err := disk.LockWithin(disk.Patience, filepath.Join(m.repo.Common, "baton", ".locks", "worktrees"), false)
	if err != nil {
		return nil, fmt.Errorf("locking the worktrees: %w", err)
	}
	return unlock, nil
}

// stateDir returns the directory that holds a worktree's record and index. No command can read or write it.
func (m Manager) stateDir(name string) string { return filepath.Join(m.state, "trees", name) }

// All lists the worktrees, including those whose files have been deleted.
func (m Manager) All() (trees []*Tree) {
	if m.repo == nil {
		return nil
	}
	m.migrateAll()
	entries, _ := os.ReadDir(m.stateDir("")) // it is made with the first worktree
	for _, e := range entries {
		if t := m.open(e.Name()); t != nil {
			trees = append(trees, t)
		}
	}
	return trees
}

// Find returns the worktree of that name, or nil. Its files may have gone.
func (m Manager) Find(name string) *Tree {
	if m.repo == nil || name == "" {
		return nil
	}
	if t := m.open(name); t != nil {
		return t
	}
	m.migrateAll()
	return m.open(name)
}

func (m Manager) open(name string) *Tree {
	t := &Tree{Name: name, manager: m}
	data, err := os.ReadFile(t.recordPath())
	if err != nil || json.Unmarshal(data, &t.record) != nil || t.Root == "" || !m.owns(filepath.Dir(t.Root)) {
		return nil
	}
	return t
}

// owns reports whether a directory of worktrees is this ledger's. A repository that was moved keeps the worktrees
// that it had, and a copy leaves them to the original.
func (m Manager) owns(dir string) bool {
	if dir == m.Dir {
		return true
	}
	ledger, err := os.ReadFile(filepath.Join(dir, marker))
	if err != nil || string(ledger) == m.ledger {
		return true
	}
	return !disk.Exists(string(ledger)) && m.mark(dir) == nil
}

func (m Manager) mark(dir string) error {
	return os.WriteFile(filepath.Join(dir, marker), []byte(m.ledger), 0o644)
}

// ensure returns the worktree of that name, linked or not as the order says. If there is none, it creates an empty one.
func (m Manager) ensure(ctx context.Context, name string, order Order) (*Tree, error) {
	if old := m.Find(name); old != nil {
		unlisted := old.Linked && old.link() == nil // as when its creation was interrupted
		if !old.Gone() && !unlisted && old.Linked == order.Linked && filepath.Dir(old.Root) == m.Dir {
			return old, nil
		}
		if err := m.Remove(old); err != nil {
			return nil, err
		}
	}
	return m.create(ctx, name, order)
}

func (m Manager) create(ctx context.Context, name string, order Order) (*Tree, error) {
	unlock, err := m.lockAll()
	if err != nil {
		return nil, err
	}
	defer unlock()
	t := &Tree{Name: name, manager: m, record: record{Root: filepath.Join(m.Dir, name), Linked: order.Linked}}
	sandbox.RemoveAll(t.Root)
	sandbox.RemoveAll(m.stateDir(name))
	if err := cmp.Or(os.MkdirAll(t.Root, 0o700), sandbox.InitLayers(t.Root)); err != nil {
		return nil, schema.InfrastructureFault("fix that, or set XDG_CACHE_HOME to a directory that you can write",
			"no worktree can be made: %v", err)
	}
	if err := m.mark(m.Dir); err != nil {
		return nil, err
	}
	t.Port = m.freePorts(t.Root)
	if err := t.save(); err != nil || !order.Linked {
		return t, err
	}
	return t, m.repo.AddWorktree(ctx, t.Root, order.Commit)
}

// Remove deletes a worktree, and with the last worktree the directory that held them.
func (m Manager) Remove(t *Tree) error {
	unlock, err := m.lockAll()
	if err != nil {
		return err
	}
	defer unlock()
	var unlinkErr error
	if link := t.link(); link != nil {
		unlinkErr = os.RemoveAll(link.Dir)
	}
	sandbox.RemoveAll(t.Root)
	sandbox.RemoveLayers(t.Root)
	parent := filepath.Dir(t.Root)
	if left, err := os.ReadDir(parent); err == nil && len(left) == 1 && left[0].Name() == marker {
		sandbox.RemoveAll(parent)
	}
	return errors.Join(unlinkErr, os.RemoveAll(m.stateDir(t.Name)))
}
