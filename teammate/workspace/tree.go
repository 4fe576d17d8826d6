package workspace

import (
	"context"
	"encoding/json"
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

	home     Home
	onBranch bool // it has just been filled with a commit, and no work on top
}

// A record is what baton keeps of a worktree from one command to the next.
type record struct {
	Root   string `json:"root"`
	Linked bool   `json:"linked,omitempty"` // it is one of the person's repository, and has none of its own
	Port   int    `json:"port,omitempty"`   // the first of its ten
	Job    Job    `json:"job,omitzero"`

	Ready      time.Time   `json:"ready,omitzero"`       // when it was last filled
	Copied     []string    `json:"copied,omitempty"`     // from the person's checkout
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

func (t *Tree) recordPath() string { return filepath.Join(t.home.books(t.Name), "tree.json") }

func (t *Tree) index() string { return filepath.Join(t.home.books(t.Name), "index") }

func (t *Tree) load() bool {
	data, _ := os.ReadFile(t.recordPath())
	return json.Unmarshal(data, &t.record) == nil && t.Root != ""
}

func (t *Tree) save() error {
	data, err := json.Marshal(t.record)
	if err != nil {
		return err
	}
	return disk.WriteFile("job", t.recordPath(), data)
}

// Gone reports whether the worktree's files have been deleted.
func (t *Tree) Gone() bool {
	info, err := os.Lstat(t.Root)
	return err != nil || !info.IsDir()
}

// git returns the person's repository, turned on the worktree's files.
func (t *Tree) git() *git.Repo { return t.with(t.index()) }

// with is [Tree.git] with another index. All git that meets the files goes through here, so that no filter runs among them.
func (t *Tree) with(index string) *git.Repo { return t.home.filtered().Over(t.Root, index) }

// link returns the worktree as the person's repository lists it, or nil.
func (t *Tree) link() *git.Repo {
	for _, checkout := range t.home.repo.Checkouts() {
		if checkout.Root == t.Root {
			return checkout
		}
	}
	return nil
}

// Files lists the files that can be part of a change.
func (t *Tree) Files(ctx context.Context) ([]string, error) {
	return t.git().List(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
}

// IsCopied reports whether a path is, or lies in, something that was copied from the person's checkout.
func (t *Tree) IsCopied(path string) bool { return holder(t.Copied, path) != "" }

// holder returns the first of the paths that is path, or a folder above it; or "".
func holder(paths []string, path string) string {
	path = strings.TrimSuffix(path, "/")
	for _, p := range paths {
		if dir := strings.TrimSuffix(p, "/"); path == dir || strings.HasPrefix(path, dir+"/") {
			return p
		}
	}
	return ""
}

// copyIndex copies an index with its time, by which git knows which files it cannot take on trust.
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
