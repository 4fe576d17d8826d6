// Package worktree keeps the checkouts in which teammates work and checks run.
//
// They lie outside the repository, and are reused from task to task. baton
// never lets git find its way from inside one: a command may have rewritten
// its .git file.
package worktree

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/internal/sandbox"
)

// Home is the folder that holds one ledger's worktrees.
type Home struct {
	Dir        string
	repo       *git.Repo // the person's checkout; nil outside git
	ledger     string    // the path of the task file
	state      string    // the ledger's folder
	unfiltered func() func(*git.Repo) *git.Repo
}

// marker is a file in a home that names its ledger.
const marker = ".baton-ledger"

// Of returns a ledger's home. It creates nothing.
func Of(repo *git.Repo, root, ledger, state string) Home {
	cache, err := os.UserCacheDir()
	if err != nil || strings.HasPrefix(cache, root+string(filepath.Separator)) {
		cache = os.TempDir() // tools would find the main checkout above the worktree
	}
	if real, err := filepath.EvalSymlinks(cache); err == nil {
		cache = real
	}
	dir := filepath.Join(cache, "baton", filepath.Base(root)+"-"+schema.Sum([]byte(state))[:10])
	return Home{Dir: dir, repo: repo, ledger: ledger, state: state, unfiltered: sync.OnceValue(repo.Unfiltered)}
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

// Tree is one worktree.
type Tree struct {
	*git.Repo
	Name string
}

// Job is what a worktree is being used for.
type Job struct {
	Task  string `json:"task,omitempty"`
	Claim int    `json:"claim,omitempty"`
	Base  string `json:"base,omitempty"`
	Time  int64  `json:"time,omitempty"`

	Setup    string   `json:"setup,omitempty"`    // a hash of how it was prepared
	Prepared []string `json:"prepared,omitempty"` // the files that that left, which are nobody's work
	Ignored  []string `json:"ignored,omitempty"`  // and what it left that git ignores
}

// All lists the worktrees in the home.
func (h Home) All() (trees []*Tree) {
	if h.repo == nil {
		return nil
	}
	for _, repo := range h.repo.Checkouts() {
		if filepath.Dir(repo.Root) == h.Dir {
			trees = append(trees, &Tree{h.unfiltered()(repo), filepath.Base(repo.Root)})
		}
	}
	return trees
}

// Find returns the worktree of that name, or nil.
func (h Home) Find(name string) *Tree {
	trees := h.All()
	if i := slices.IndexFunc(trees, func(t *Tree) bool { return t.Name == name && disk.Exists(t.Root) }); i >= 0 {
		return trees[i]
	}
	return nil
}

// LockPath returns the lock to hold while running git in the worktree of that name.
func (h Home) LockPath(name string) string { return filepath.Join(h.state, "locks", "tree-"+name) }

// git trips over a worktree that another git is still adding.
func (h Home) lockAll() (func(), error) {
	return disk.LockWithin(disk.Patience, filepath.Join(h.repo.Common, "baton", ".locks", "worktrees"), false)
}

// Ensure returns the worktree of that name, which it makes, empty, if need be.
func (h Home) Ensure(name, commit string) (*Tree, error) {
	if t := h.Find(name); t != nil {
		return t, nil
	}
	unlock, err := h.lockAll()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(h.Dir, marker), []byte(h.ledger), 0o644); err != nil {
		return nil, err
	}
	dir := filepath.Join(h.Dir, name)
	sandbox.RemoveAll(dir)
	if _, err := h.repo.Run("worktree", "add", "--force", "--force", "--detach", "--no-checkout", dir, commit); err != nil {
		return nil, err
	}
	if t := h.Find(name); t != nil {
		return t, nil
	}
	return nil, errors.New("git did not make the worktree " + dir)
}

// Remove deletes a worktree, and the home with the last of them.
func (h Home) Remove(t *Tree) error {
	unlock, err := h.lockAll()
	if err != nil {
		return err
	}
	defer unlock()
	sandbox.RemoveAll(t.Root)
	err = os.RemoveAll(t.Dir)
	if len(h.All()) == 0 {
		sandbox.RemoveAll(h.Dir)
	}
	return err
}

// Job returns what the worktree is being used for.
func (t *Tree) Job() (job Job) {
	data, _ := os.ReadFile(filepath.Join(t.Dir, "baton-job"))
	_ = json.Unmarshal(data, &job)
	return job
}

// SetJob records what the worktree is being used for.
func (t *Tree) SetJob(job Job) error {
	data, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return disk.WriteFile("job", filepath.Join(t.Dir, "baton-job"), data)
}

// mend undoes what a command, or a git that was killed, may have left. The
// caller holds the worktree's lock.
func (t *Tree) mend() error {
	_ = os.Remove(filepath.Join(t.Dir, "index.lock"))
	head := filepath.Join(t.Dir, "HEAD.lock") // the person's git gc takes this too, for a moment
	if info, err := os.Stat(head); err == nil && time.Since(info.ModTime()) > 5*time.Second {
		_ = os.Remove(head)
	}
	link, want := filepath.Join(t.Root, ".git"), "gitdir: "+t.Dir+"\n"
	if info, err := os.Lstat(link); err == nil && info.Mode().IsRegular() {
		if have, _ := os.ReadFile(link); string(have) == want {
			return nil
		}
	}
	sandbox.RemoveAll(link)
	return os.WriteFile(link, []byte(want), 0o644)
}

// Reset checks out a commit, with the files of tree on top if that is given.
// What setup left stays. So do other ignored files, unless it is to be spotless.
func (t *Tree) Reset(commit, tree string, spotless bool) error {
	if err := t.mend(); err != nil {
		return err
	}
	if tree == "" {
		tree = commit
	}
	clean, job := []string{"clean", "-ffdq"}, t.Job()
	if spotless {
		clean = append(clean, "-x")
	}
	for _, path := range slices.Concat(job.Prepared, job.Ignored) {
		clean = append(clean, "-e", "/"+path)
	}
	for _, args := range [][]string{{"read-tree", "--reset", "-u", tree}, clean} {
		if _, err := t.Run(args...); err != nil {
			return err
		}
	}
	return t.Detach(commit)
}

// litter is what tools leave, and is no part of a change even where .gitignore is silent.
var litter = []string{"--exclude-standard", "-x", "__pycache__/", "-x", ".pytest_cache/", "-x", "node_modules/"}

// Untracked lists what git does not know: the files that it would add, and the
// files and folders that it ignores.
func (t *Tree) Untracked() (files, ignored []string, err error) {
	list := append([]string{"ls-files", "-z", "--others"}, litter...)
	if files, err = t.List(list...); len(files) > 1000 { // too many for a command line
		files, err = t.List(append(list, "--directory")...)
	}
	if err == nil {
		ignored, err = t.List(append(list, "--ignored", "--directory")...)
	}
	return files, ignored, err
}

// Files is a git tree, and the paths in which it differs from some base.
type Files struct {
	Tree    string
	Changed []string
}

// Snapshot stores the files as a git tree, with the paths in skip as they are
// in base. It uses only plumbing, which runs no git inside a nested repository.
func (t *Tree) Snapshot(base string, skip []string) (Files, error) {
	if err := t.mend(); err != nil {
		return Files{}, err
	}
	paths, err := t.List(append([]string{"ls-files", "-z", "--modified", "--others"}, litter...)...)
	if err != nil {
		return Files{}, err
	}
	skip = slices.Concat(skip, t.Job().Prepared)
	paths = slices.DeleteFunc(paths, func(path string) bool { return schema.Match(skip, strings.TrimSuffix(path, "/")) })
	// git lists a nested repository as a folder, and would leave its files out.
	if i := slices.IndexFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") }); i >= 0 {
		nested := filepath.Join(t.Root, paths[i], ".git")
		if sandbox.RemoveAll(nested); disk.Exists(nested) {
			return Files{}, errors.New("cannot remove " + nested)
		}
		return t.Snapshot(base, skip)
	}
	if len(paths) > 0 {
		// Removals go first, since a file may have become a folder.
		slices.SortStableFunc(paths, func(a, b string) int { return len(a) - len(b) })
		if _, err := t.Pipe(strings.Join(paths, "\x00")+"\x00", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return Files{}, err
		}
	}
	tree, err := t.Run("write-tree")
	if err != nil {
		return Files{}, err
	}
	return Without(t.Repo, base, tree, skip)
}

// Without returns a tree with the paths in skip as they are in base.
func Without(repo *git.Repo, base, tree string, skip []string) (Files, error) {
	changed, err := repo.Changed(base, tree)
	skipped := slices.DeleteFunc(slices.Clone(changed), func(path string) bool { return !schema.Match(skip, path) })
	if err != nil || len(skipped) == 0 {
		return Files{tree, changed}, err
	}
	dir, err := os.MkdirTemp("", "baton-")
	if err != nil {
		return Files{}, err
	}
	defer os.RemoveAll(dir)
	repo = repo.With("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	for _, args := range [][]string{{"read-tree", tree}, append([]string{"reset", "-q", "--no-refresh", base, "--"}, skipped...)} {
		if _, err := repo.Run(args...); err != nil {
			return Files{}, err
		}
	}
	if tree, err = repo.Run("write-tree"); err != nil {
		return Files{}, err
	}
	changed, err = repo.Changed(base, tree)
	return Files{tree, changed}, err
}

// Copy brings files and folders that git ignores over from another checkout.
func (t *Tree) Copy(from string, globs []string) error {
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	source := os.DirFS(from)
	var names []string
	for _, glob := range globs {
		matches, _ := fs.Glob(source, filepath.ToSlash(filepath.Clean(glob)))
		names = append(names, matches...)
	}
	for _, name := range names {
		err := errors.Join(root.RemoveAll(name), root.MkdirAll(filepath.Dir(name), 0o755))
		if err == nil {
			err = fs.WalkDir(source, name, func(path string, e fs.DirEntry, err error) error {
				if err != nil {
					return err
				}
				return copyEntry(root, source, path, e)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyEntry(root *os.Root, source fs.FS, path string, e fs.DirEntry) error {
	info, err := e.Info()
	switch {
	case err != nil:
		return err
	case e.IsDir():
		return root.MkdirAll(path, 0o755)
	case e.Type()&fs.ModeSymlink != 0:
		target, err := fs.ReadLink(source, path)
		return errors.Join(err, root.Symlink(target, path))
	}
	data, err := fs.ReadFile(source, path)
	return errors.Join(err, root.WriteFile(path, data, info.Mode().Perm()))
}
