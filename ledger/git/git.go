// Package git runs git for baton. Every call names its repository outright and
// turns hooks off, so that no file in a checkout can make git run code. No argument
// of a method can become an option, and a call ends when its context does.
//
// The package serves baton's own packages, and is not a public API.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Repo is one checkout of a repository.
type Repo struct {
	Root   string // the checkout
	Dir    string // its own git directory
	Common string // the git directory that all checkouts share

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

// read returns the trimmed text of one of git's files, most of which are optional; or "".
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

// withConfig returns r with settings, each KEY=VALUE, that override the user's.
func (r *Repo) withConfig(settings ...string) *Repo {
	c := *r
	c.settings = slices.Clone(r.settings)
	for _, setting := range settings {
		c.settings = append(c.settings, "-c", setting)
	}
	return &c
}

// Init creates r.Dir as a bare repository with no hooks, unless it exists. format is a result of [Repo.ObjectFormat].
func (r *Repo) Init(ctx context.Context, format string) error {
	cmd := exec.CommandContext(ctx, "git", "init", "--quiet", "--bare", "--template=", "--object-format="+format, "--", r.Dir)
	return wait(ctx, cmd, "init")
}

// Version returns the output of git version.
func (r *Repo) Version(ctx context.Context) (string, error) { return r.run(ctx, "version") }

// exitDelay is how long a cancelled git has to remove its lock files, before it is killed.
const exitDelay = 2 * time.Second

// command prepares a git command in r.
func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{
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
	return cmd
}

// stream runs git on an input, which may be nil, and writes its output to out. If ctx has ended, the error wraps ctx's.
func (r *Repo) stream(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	cmd := r.command(ctx, args...)
	cmd.Stdin = in
	cmd.Stdout = out
	return wait(ctx, cmd, args[0])
}

// wait runs a git command. When ctx ends, so do git and the programs that it started.
func wait(ctx context.Context, cmd *exec.Cmd, name string) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	cmd.WaitDelay = exitDelay
	detach(cmd)
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrWaitDelay): // git succeeded, and a program that it started, such as a key agent, is still running
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("git %s: %w", name, ctx.Err())
	}
	return fmt.Errorf("git %s: %s (%w)", name, strings.TrimSpace(stderr.String()), err)
}

// pipe runs git on an input, and returns its output unchanged.
func (r *Repo) pipe(ctx context.Context, input string, args ...string) (string, error) {
	var in io.Reader
	if input != "" {
		in = strings.NewReader(input)
	}
	var out strings.Builder
	err := r.stream(ctx, in, &out, args...)
	if err != nil && ctx.Err() != nil { // the output may stop in the middle of a record
		return "", err
	}
	return out.String(), err
}

// do runs a git command whose output does not matter.
func (r *Repo) do(ctx context.Context, args ...string) error { return r.stream(ctx, nil, nil, args...) }

// endOfOptions makes git take the arguments after it as names, even if they start with a dash.
const endOfOptions = "--end-of-options"

// joinNUL returns paths as the input of a command that has -z.
func joinNUL(paths []string) string { return strings.Join(paths, "\x00") + "\x00" }

// joinLines returns revisions as the input of a command, one to a line. It refuses any that git would not read as one revision.
func joinLines(revisions []string) (string, error) {
	var lines strings.Builder
	for _, revision := range revisions {
		if revision == "" || revision[0] == '-' || strings.Contains(revision, "\n") {
			return "", fmt.Errorf("%q is not a git revision", revision)
		}
		lines.WriteString(revision + "\n")
	}
	return lines.String(), nil
}

// run runs git, and returns its output without the space around it.
func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	out, err := r.pipe(ctx, "", args...)
	return strings.TrimSpace(out), err
}

// list runs a git command that ends each thing it prints with a NUL.
func (r *Repo) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.pipe(ctx, "", args...)
	return split(out), err
}

// split cuts output at its NULs.
func split(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// exitCode returns git's exit status in err, or -1.
func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}
