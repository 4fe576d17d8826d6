// Package git runs git for baton. Every call names its repository outright and
// turns hooks off, so that nothing in a folder can make it run code. The
// package serves baton's own packages, and is no part of its public contract.
package git

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"baton/ledger/disk"
)

// Repo is one checkout of a repository.
type Repo struct {
	Root   string // the checkout
	Dir    string // its own git folder
	Common string // the git folder that all checkouts share

	env, settings []string
}

// Find returns the checkout that holds dir, or nil.
func Find(dir string) *Repo {
	for ; ; dir = filepath.Dir(dir) {
		r := &Repo{Root: dir, Dir: filepath.Join(dir, ".git")}
		if link, ok := strings.CutPrefix(read(r.Dir), "gitdir: "); ok {
			r.Dir = join(dir, link)
		}
		if read(r.Dir, "HEAD") != "" {
			r.Common = join(r.Dir, read(r.Dir, "commondir"))
			return r
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
}

func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSpace(string(data))
}

func join(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// With returns r with more variables in git's environment.
func (r *Repo) With(env ...string) *Repo {
	c := *r
	c.env = append(slices.Clip(c.env), env...)
	return &c
}

// Unfiltered returns a way to turn the repository's filters off in a checkout, since
// one may be a script that a teammate can change. Those of git-lfs and git-crypt stay.
func (r *Repo) Unfiltered() func(*Repo) *Repo {
	var settings []string
	entries, _ := r.List("config", "-z", "--get-regexp", `^filter\..*\.(clean|smudge|process)$`) // it fails if there are none
	for _, entry := range entries {
		key, command, _ := strings.Cut(entry, "\n")
		if program, _, _ := strings.Cut(command, " "); !slices.Contains([]string{"git-lfs", "git-crypt"}, filepath.Base(strings.Trim(program, `"`))) {
			settings = append(settings, "-c", key+"=", "-c", key[:strings.LastIndex(key, ".")]+".required=false")
		}
	}
	return func(checkout *Repo) *Repo {
		c := *checkout
		c.settings = settings
		return &c
	}
}

// program is git's path, which is looked up once. If there is none, each call says so.
var program = sync.OnceValue(func() string {
	if path, err := exec.LookPath("git"); err == nil {
		return path
	}
	return "git"
})

// Command prepares a git command in r.
func (r *Repo) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(program(), slices.Concat([]string{
		"--git-dir=" + r.Dir, "--work-tree=" + r.Root, "--literal-pathspecs", "--no-optional-locks",
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false",
		"-c", "submodule.recurse=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "core.fsync=loose-object,reference",
	}, r.settings, args)...)
	cmd.Dir = r.Root
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { // as set inside a hook
		return strings.HasPrefix(v, "GIT_INDEX_FILE=") || strings.HasPrefix(v, "GIT_COMMON_DIR=")
	})
	cmd.Env = append(append(cmd.Env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0"), r.env...)
	detach(cmd)
	return cmd
}

// Pipe runs git on an input, and returns its output as it is.
func (r *Repo) Pipe(input string, args ...string) (string, error) {
	var out, problem bytes.Buffer
	cmd := r.Command(args...)
	cmd.Stdout, cmd.Stderr = &out, &problem
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	if err := cmd.Run(); err != nil {
		return out.String(), fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(problem.String()), err)
	}
	return out.String(), nil
}

// Run runs git, and returns its output without the space around it.
func (r *Repo) Run(args ...string) (string, error) {
	out, err := r.Pipe("", args...)
	return strings.TrimSpace(out), err
}

// List runs a git command that ends each thing it prints with a NUL.
func (r *Repo) List(args ...string) ([]string, error) {
	out, err := r.Pipe("", args...)
	return Split(out), err
}

// Split cuts output at its NULs.
func Split(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// ExitCode returns the status with which git ended in err, or -1.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

// Resolve returns the id of the commit that rev names, or "".
func (r *Repo) Resolve(rev string) string {
	id, _ := r.Run("rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	return id
}

// inTable is what HEAD names if the refs are kept in a table, not in files.
const inTable = ".invalid"

// Detach points the HEAD of one of baton's own worktrees at a commit. Where HEAD
// is a file it is written here, which is quicker than git, and need not wait for
// the lock that the person's git gc takes on it.
func (r *Repo) Detach(commit string) error {
	if strings.HasSuffix(read(r.Dir, "HEAD"), "/"+inTable) {
		_, err := r.Run("update-ref", "--no-deref", "HEAD", commit)
		return err
	}
	return disk.WriteFile("head", filepath.Join(r.Dir, "HEAD"), []byte(commit+"\n"))
}

// Branch returns the branch that is checked out, or "".
func (r *Repo) Branch() string {
	name, attached := strings.CutPrefix(read(r.Dir, "HEAD"), "ref: refs/heads/")
	if name == inTable {
		name, _ = r.Run("symbolic-ref", "--quiet", "--short", "HEAD")
	}
	if attached {
		return name
	}
	// A rebase detaches HEAD only for a while.
	rebased := read(r.Dir, "rebase-merge", "head-name") + read(r.Dir, "rebase-apply", "head-name")
	if name, ok := strings.CutPrefix(rebased, "refs/heads/"); ok {
		return name
	}
	return ""
}

// Tip returns the commit at the tip of a branch, or "".
func (r *Repo) Tip(branch string) string {
	if id := read(r.Common, "refs", "heads", branch); len(id) == 40 || len(id) == 64 {
		return id
	}
	return r.Resolve("refs/heads/" + branch)
}

// Contains reports whether commit is tip or one of its ancestors.
func (r *Repo) Contains(tip, commit string) bool {
	if tip == commit {
		return tip != ""
	}
	_, err := r.Run("merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	return err == nil
}

// Pin keeps a commit from garbage collection.
func (r *Repo) Pin(commit string) error {
	ref := "refs/baton/pins/" + commit
	if read(r.Common, ref) == commit {
		return nil
	}
	_, err := r.Run("update-ref", ref, commit)
	if err != nil && r.Resolve(ref) != commit { // a git that was killed leaves its lock
		_ = os.Remove(filepath.Join(r.Common, ref+".lock"))
		_, err = r.Run("update-ref", ref, commit)
		return err
	}
	return nil
}

// What [Repo.Busy] says of the operations that callers tell apart.
const (
	Bisecting   = "a bisect"
	IndexLocked = "a command (index.lock)"
)

// operations lists the files by which git shows what it is in the middle of.
var operations = []struct{ file, name string }{
	{"rebase-merge", "a rebase"},
	{"rebase-apply", "a rebase"},
	{"MERGE_HEAD", "a merge"},
	{"BISECT_LOG", Bisecting},
	{"CHERRY_PICK_HEAD", "a cherry-pick"},
	{"REVERT_HEAD", "a revert"},
	{"index.lock", IndexLocked},
}

// Busy names the operation that git is in the middle of, or "".
func (r *Repo) Busy() string {
	for _, op := range operations {
		if _, err := os.Lstat(filepath.Join(r.Dir, op.file)); err == nil {
			return op.name
		}
	}
	return ""
}

// Checkouts lists every checkout of the repository, the main one first.
func (r *Repo) Checkouts() []*Repo {
	var all []*Repo
	if r.Dir == r.Common {
		all = append(all, r)
	} else if filepath.Base(r.Common) == ".git" {
		all = append(all, &Repo{Root: filepath.Dir(r.Common), Dir: r.Common, Common: r.Common})
	}
	linked, _ := os.ReadDir(filepath.Join(r.Common, "worktrees"))
	for _, entry := range linked {
		dir := filepath.Join(r.Common, "worktrees", entry.Name())
		all = append(all, &Repo{Root: filepath.Dir(join(dir, read(dir, "gitdir"))), Dir: dir, Common: r.Common})
	}
	return all
}

// Commit makes a commit of a tree, and returns its id.
func (r *Repo) Commit(tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, p := range parents {
		args = append(args, "-p", p)
	}
	out, err := r.Pipe(message, args...)
	return strings.TrimSpace(out), err
}

// As returns r with name as the author and committer of what it commits.
func (r *Repo) As(name string) *Repo {
	mail := name + "@baton.invalid"
	return r.With("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+mail, "GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+mail)
}

// Apply returns the tree that results from making the change from base to
// commit on top of tip, and the paths in it that hold conflict marks.
func (r *Repo) Apply(base, commit, tip string) (tree string, conflicts []string, err error) {
	if base == tip {
		return commit + "^{tree}", nil, nil
	}
	// Both sides get base as their parent, whatever has become of its branch.
	ours, err := r.As("baton").Commit(tip+"^{tree}", "tip", base)
	if err != nil {
		return "", nil, err
	}
	out, err := r.List("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, commit)
	if err != nil && (ExitCode(err) != 1 || len(out) == 0) {
		return "", nil, err
	}
	if err != nil && len(out) == 1 {
		out = append(out, "a renamed folder")
	}
	return out[0], out[1:], nil
}

// Changed lists the paths that differ between two commits or trees.
func (r *Repo) Changed(from, to string) ([]string, error) {
	return r.List("diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to)
}

// Diff returns the patch between two commits or trees.
func (r *Repo) Diff(from, to string, flags ...string) (string, error) {
	args := append([]string{"diff-tree", "-p", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames"}, flags...)
	return r.Pipe("", append(args, from, to)...)
}
