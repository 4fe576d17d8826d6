package main

// This file reads the real history, and keeps the scratch clone.

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A repo is a directory in which to run git.
type repo string

// A commit is one of the real history.
type commit struct{ hash, subject string }

// environment leaves out what would point git or baton at another repository, as inside a hook or a teammate's shell.
func environment() []string {
	local := strings.Fields("GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_PREFIX")
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "BATON_") || slices.Contains(local, name)
	})
}

// output runs a command, and returns what it prints, or an error with all that it said.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		said := strings.TrimSpace(stderr.String() + string(out))
		return "", fmt.Errorf("%s %s: %w: %s", filepath.Base(cmd.Path), cmd.Args[1], err, said)
	}
	return string(out), nil
}

func (r repo) git(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = string(r)
	cmd.Env = environment()
	return output(cmd)
}

// shell runs one of the user's commands, if there is one.
func (r repo) shell(ctx context.Context, command string) error {
	if command == "" {
		return nil
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir = string(r)
	cmd.Env = environment()
	_, err := output(cmd)
	return err
}

func (r repo) line(args ...string) (string, error) {
	out, err := r.git(args...)
	return strings.TrimSuffix(out, "\n"), err
}

// list runs a command that ends each item with a NUL.
func (r repo) list(args ...string) ([]string, error) {
	out, err := r.git(args...)
	items := strings.Split(out, "\x00")
	return items[:len(items)-1], err
}

func (r repo) each(commands ...[]string) error {
	for _, args := range commands {
		if _, err := r.git(args...); err != nil {
			return err
		}
	}
	return nil
}

// history returns the commit that lies count first parents before end, and then those up to end.
func (r repo) history(end string, count int) ([]commit, error) {
	if _, err := r.git("rev-parse", "--git-dir"); err != nil {
		return nil, fmt.Errorf("%s is not a git repository; give the path of a clone (%w)", r, err)
	}
	last, err := r.line("rev-parse", "--verify", "--quiet", "--end-of-options", end+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("%s has no commit %q; name one with --end", r, end)
	}
	entries, err := r.list("log", "-z", "--first-parent", "--reverse", "--no-show-signature", "--encoding=UTF-8",
		"--format=%H %s", "--max-count="+strconv.Itoa(count+1), last, "--")
	if err != nil {
		return nil, err
	}
	if len(entries) <= count {
		return nil, fmt.Errorf("%s has %d commits after its first, not %d; give a smaller COUNT, or a deeper clone", r, len(entries)-1, count)
	}
	var commits []commit
	for _, entry := range entries {
		hash, subject, _ := strings.Cut(entry, " ")
		commits = append(commits, commit{hash, subject})
	}
	return commits, nil
}

// cloneInto makes a clone in dir that has the history up to end, with start
// checked out. It fetches, since a plain clone would share files with r by hard links.
func (r repo) cloneInto(dir, start, end string) (repo, error) {
	gitDir, err := r.line("rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return "", err
	}
	format, err := r.line("rev-parse", "--show-object-format")
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	clone := repo(dir)
	return clone, clone.each(
		[]string{"init", "--quiet", "--template=", "--initial-branch=main", "--object-format=" + format},
		[]string{"config", "user.name", "replay"},
		[]string{"config", "user.email", "replay@baton.invalid"},
		[]string{"config", "commit.gpgSign", "false"},
		[]string{"config", "core.autocrlf", "false"},
		[]string{"config", "core.hooksPath", filepath.Join(dir, ".git", "hooks")},
		[]string{"config", "gc.auto", "0"},
		[]string{"fetch", "--quiet", "--update-shallow", "--no-recurse-submodules", gitDir, end + ":refs/replay/end"},
		[]string{"reset", "--quiet", "--hard", "--no-recurse-submodules", start},
	)
}

// ledgerName returns a name for the ledger that none of the commits has, so
// that a project's own tasks.md is replayed like any file.
func (r repo) ledgerName(commits []commit) (string, error) {
	const usual = "tasks.md"
	for _, c := range commits {
		names, err := r.list("ls-tree", "-z", "--name-only", c.hash)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, usual) }) {
			return "baton-replay-tasks.md", nil
		}
	}
	return usual, nil
}

// notSettings is the pathspec of all but baton's settings, which no teammate may change.
const notSettings = ":(top,exclude).baton"

// git's modes of a tree's entries.
const (
	modeAbsent    = "000000"
	modePlain     = "100644"
	modeSubmodule = "160000"
)

// A difference is a path at which two trees differ. A rename is two of them.
type difference struct {
	path             string
	oldMode, newMode string
	oldHash, newHash string
}

// differences lists what has to change for the branch to have the tree of a commit.
func (r repo) differences(hash string) ([]difference, error) {
	items, err := r.list("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "HEAD", hash, "--", notSettings)
	if err != nil {
		return nil, err
	}
	var all []difference
	for pair := range slices.Chunk(items, 2) {
		fields := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		all = append(all, difference{path: pair[1], oldMode: fields[0], newMode: fields[1], oldHash: fields[2], newHash: fields[3]})
	}
	return all, nil
}

// commitByHand gives the branch the tree of a commit, as the user would.
func (r repo) commitByHand(hash string) error {
	left, err := r.differences(hash)
	if err != nil || len(left) == 0 {
		return err
	}
	return r.each(
		[]string{"restore", "--source=" + hash, "--staged", "--worktree", "--no-recurse-submodules", "--", notSettings},
		[]string{"commit", "--quiet", "--allow-empty", "--no-verify", "--message=Bring in " + hash + " by hand"},
	)
}
