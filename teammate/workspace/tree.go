package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/ledger/git"
)

// Tree is one worktree.
type Tree struct {
	Name string
	record

	manager  Manager
	onBranch bool // it has just been prepared with a commit, and no work on top
}

// A record is what baton keeps of a worktree from one command to the next.
type record struct {
	Root   string `json:"root"`
	Linked bool   `json:"linked,omitempty"` // it is a linked worktree of the user's repository, with no repository of its own
	Port   int    `json:"port,omitempty"`   // the first of its ten ports
	Job    Job    `json:"job,omitzero"`

	Ready      time.Time   `json:"ready,omitzero"`       // when it was last prepared
	Copied     []string    `json:"copied,omitempty"`     // from the user's checkout
	Submodules []string    `json:"submodules,omitempty"` // their paths
	Declared   []string    `json:"declared,omitempty"`   // the paths that .gitmodules named
	Setup      setupRecord `json:"setup,omitzero"`
	Downloads  downloads   `json:"downloads,omitzero"`
}

// Job is what a worktree is being used for.
type Job struct {
	Task  string `json:"task,omitempty"`
	Claim int    `json:"claim,omitempty"`
	Base  string `json:"base,omitempty"`
	Time  int64  `json:"time,omitempty"`
}

func (t *Tree) recordPath() string { return filepath.Join(t.manager.stateDir(t.Name), "tree.json") }

func (t *Tree) index() string { return filepath.Join(t.manager.stateDir(t.Name), "index") }

func (t *Tree) save() error {
	data, err := json.Marshal(t.record)
	if err != nil {
		return err
	}
	if err := disk.WriteFile("job", t.recordPath(), data); err != nil {
		return fmt.Errorf("saving the worktree's record: %w", err)
	}
	return nil
}

// Gone reports whether the worktree's files have been deleted.
func (t *Tree) Gone() bool {
	info, err := os.Lstat(t.Root)
	return err != nil || !info.IsDir()
}

// git returns the user's repository, working on the worktree's files with some index. All git that reads or
// writes those files starts here, so that no filter script of the worktree's is run.
func (t *Tree) git(index string) (*git.Repo, error) {
	repo, err := t.manager.filtered()
	if err != nil {
		return nil, err
	}
	return repo.WithWorktree(t.Root, index), nil
}

// link returns the worktree as the user's repository lists it, or nil.
func (t *Tree) link() *git.Repo {
	for _, checkout := range t.manager.repo.Checkouts() {
		if checkout.Root == t.Root {
			return checkout
		}
	}
	return nil
}

// Files lists the files that can be part of a change.
func (t *Tree) Files(ctx context.Context) ([]string, error) {
	repo, err := t.git(t.index())
	if err != nil {
		return nil, err
	}
	return repo.Files(ctx, git.Tracked|git.Untracked|git.SkipIgnored)
}

// IsCopied reports whether a path is, or lies in, something that was copied from the user's checkout.
func (t *Tree) IsCopied(path string) bool { return enclosing(t.Copied, path) != "" }

// enclosing returns the first of the paths that is path, or a directory above it; or "".
func enclosing(paths []string, path string) string {
	path = strings.TrimSuffix(path, "/")
	for _, p := range paths {
		if dir := strings.TrimSuffix(p, "/"); path == dir || strings.HasPrefix(path, dir+"/") {
			return p
		}
	}
	return ""
}

// copyIndex copies an index with its time, by which git knows which files it must read again.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o644); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}
