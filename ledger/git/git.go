// Package git runs git for baton. Every call names its repository outright and
// turns hooks off, so that nothing in a folder can make it run code. The
// package serves baton's own packages, and is no part of its public contract.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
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

// program is git's path, which is looked up once. If there is none, each call says so.
var program = sync.OnceValue(func() string {
	if path, err := exec.LookPath("git"); err == nil {
		return path
	}
	return "git"
})

// exitDelay is how long a cancelled git has to remove its lock files, before it is killed.
const exitDelay = 2 * time.Second

// Command prepares a git command in r. When ctx ends, so do git and the programs that it started.
func (r *Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program(), slices.Concat([]string{
		"--git-dir=" + r.Dir, "--work-tree=" + r.Root, "--literal-pathspecs", "--no-optional-locks",
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false",
		"-c", "submodule.recurse=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "core.fsync=loose-object,reference",
	}, r.withoutHooks(ctx, args[0]), r.settings, args)...)
	cmd.Dir = r.Root
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { // as set inside a hook
		return strings.HasPrefix(v, "GIT_INDEX_FILE=") || strings.HasPrefix(v, "GIT_COMMON_DIR=")
	})
	cmd.Env = slices.Concat(cmd.Env, []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", emptyVariable + "="}, r.env)
	cmd.WaitDelay = exitDelay
	detach(cmd)
	return cmd
}

// Pipe runs git on an input, and returns its output as it is.
func (r *Repo) Pipe(ctx context.Context, input string, args ...string) (string, error) {
	var out, problem bytes.Buffer
	cmd := r.Command(ctx, args...)
	cmd.Stdout = &out
	cmd.Stderr = &problem
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	err := cmd.Run()
	if errors.Is(err, exec.ErrWaitDelay) { // git succeeded, and a program that it started, such as a key agent, lives on
		err = nil
	}
	if err != nil && ctx.Err() != nil {
		return "", fmt.Errorf("git %s: %w", args[0], ctx.Err())
	}
	if err != nil {
		return out.String(), fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(problem.String()), err)
	}
	return out.String(), nil
}

// Run runs git, and returns its output without the space around it.
func (r *Repo) Run(ctx context.Context, args ...string) (string, error) {
	out, err := r.Pipe(ctx, "", args...)
	return strings.TrimSpace(out), err
}

// List runs a git command that ends each thing it prints with a NUL.
func (r *Repo) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Pipe(ctx, "", args...)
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
