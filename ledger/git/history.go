package git

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// This file reads commits and their ancestry.

// Range selects commits: by default the newest first, with all their ancestors.
type Range struct {
	Revisions []string // such as ID, ^ID, ID^! or A..B
	Globs     []string // of refs, which are added to Revisions
	Paths     []string // if set, only the commits that change these
	Max       int      // if set, only so many

	FirstParent   bool
	Reverse       bool // the oldest first
	TopoOrder     bool // no commit before all of its children
	AllChanges    bool // with Paths: each commit that changes them, even on a side that a merge discarded; and no merges
	IgnoreMissing bool // skip the revisions that do not exist
}

// walk runs git log or git rev-list on a range.
func (r *Repo) walk(ctx context.Context, commits Range, args ...string) (string, error) {
	revisions, err := joinLines(commits.Revisions)
	if err != nil {
		return "", err
	}
	for _, option := range []struct {
		on    bool
		flags string
	}{
		{commits.Max > 0, "--max-count=" + strconv.Itoa(commits.Max)},
		{commits.FirstParent, "--first-parent"},
		{commits.Reverse, "--reverse"},
		{commits.TopoOrder, "--topo-order"},
		{commits.AllChanges, "--full-history --no-merges"},
		{commits.IgnoreMissing, "--ignore-missing"},
	} {
		if option.on {
			args = append(args, strings.Fields(option.flags)...)
		}
	}
	for _, glob := range commits.Globs {
		args = append(args, "--glob="+glob)
	}
	return r.pipe(ctx, revisions, slices.Concat(args, []string{"--stdin", "--"}, commits.Paths)...)
}

// Commits lists the ids of the commits in a range.
func (r *Repo) Commits(ctx context.Context, commits Range) ([]string, error) {
	out, err := r.walk(ctx, commits, "rev-list")
	return strings.Fields(out), err
}

// Log returns each commit in a range, in a format of git log.
func (r *Repo) Log(ctx context.Context, format string, commits Range) ([]string, error) {
	out, err := r.walk(ctx, commits, "log", "-z", "--no-show-signature", "--format=tformat:"+format)
	return split(out), err
}

// Describe returns the commit that rev names, in a format of git log. With paths, it is the last commit up to rev that changes them, or "".
func (r *Repo) Describe(ctx context.Context, rev, format string, paths ...string) (string, error) {
	entries, err := r.Log(ctx, format, Range{Revisions: []string{rev}, Paths: paths, Max: 1})
	return strings.TrimSpace(strings.Join(entries, "")), err
}

// Signature is what git finds when it checks a commit's signature.
type Signature struct {
	Commit      string
	Status      string // the letter of git log's %G?
	Signer, Key string
}

// Signatures checks the signature of each commit in a range.
func (r *Repo) Signatures(ctx context.Context, commits Range) (all []Signature, _ error) {
	const signersKey = "gpg.ssh.allowedSignersFile"
	signers, err := r.Config(ctx, signersKey)
	if err != nil {
		return nil, err
	}
	if signers == "" { // git would report a commit with an SSH signature as unsigned
		r = r.withConfig(signersKey + "=" + os.DevNull)
	}
	entries, err := r.Log(ctx, "%H%n%G?%n%GS%n%GK", commits)
	for _, entry := range entries {
		if fields := strings.SplitN(entry, "\n", 4); len(fields) == 4 {
			all = append(all, Signature{Commit: fields[0], Status: fields[1], Signer: fields[2], Key: fields[3]})
		}
	}
	return all, err
}

// Contains reports whether commit is tip or one of its ancestors.
func (r *Repo) Contains(ctx context.Context, tip, commit string) bool {
	if tip == commit {
		return tip != ""
	}
	return r.do(ctx, "merge-base", "--is-ancestor", endOfOptions, commit, tip) == nil
}

// MergeBase returns the best common ancestor of all the commits. It fails if there is none.
func (r *Repo) MergeBase(ctx context.Context, commits ...string) (string, error) {
	return r.run(ctx, append([]string{"merge-base", "--octopus", endOfOptions}, commits...)...)
}

// Independent returns those of the commits that are not an ancestor of another.
func (r *Repo) Independent(ctx context.Context, commits ...string) ([]string, error) {
	out, err := r.run(ctx, append([]string{"merge-base", "--independent", endOfOptions}, commits...)...)
	return strings.Fields(out), err
}

// FormerPaths lists the paths that a file has had in HEAD's history, the latest first.
func (r *Repo) FormerPaths(ctx context.Context, path string) (paths []string, _ error) {
	words, err := r.list(ctx, "log", "-z", "--no-show-signature", "--format=", "--follow", "--diff-filter=R", "--name-status", "--", path)
	for ; len(words) >= 3; words = words[3:] { // the status, the old path and the new
		paths = append(paths, words[1])
	}
	return paths, err
}

// diffEach compares each commit on git's input with its parent. A merge shows no change.
func diffEach(flags ...string) []string {
	return compare(append([]string{"--stdin", "--always", "--root"}, flags...)...)
}

// ChangedBy maps each of some commits, given by their full ids, to the paths that it changes.
func (r *Repo) ChangedBy(ctx context.Context, commits []string) (map[string][]string, error) {
	input, err := joinLines(commits)
	if err != nil {
		return nil, err
	}
	out, err := r.pipe(ctx, input, diffEach("-z", "--name-only")...)
	paths := map[string][]string{}
	next := 0
	for _, word := range split(out) {
		switch {
		case next < len(commits) && word == commits[next]:
			next++
		case next > 0:
			paths[commits[next-1]] = append(paths[commits[next-1]], word)
		}
	}
	return paths, err
}

// ReadPatches streams to read, for each commit in turn, a line with its id and then its patch without context. flags may be [Renames].
func (r *Repo) ReadPatches(ctx context.Context, commits []string, read func(io.Reader) error, flags ...string) error {
	input, err := joinLines(commits)
	if err != nil {
		return err
	}
	args := append(diffEach(flags...), "-p", "-U0", "--full-index", "--no-color", "--no-ext-diff", "--no-textconv")
	patches, out := io.Pipe()
	go func() { out.CloseWithError(r.stream(ctx, strings.NewReader(input), out, args...)) }()
	readErr := read(patches)
	_, err = io.Copy(io.Discard, patches) // this waits for git, and returns its error
	return cmp.Or(err, readErr)
}

// BlamedLine is a line of a committed file, and the commit that wrote it.
type BlamedLine struct {
	Text, Commit string
	Author       string
}

// Blame lists the lines of a file as HEAD has it.
func (r *Repo) Blame(ctx context.Context, path string) (lines []BlamedLine, _ error) {
	out, err := r.pipe(ctx, "", "blame", "--line-porcelain", "--ignore-revs-file=", "HEAD", "--", path)
	var next BlamedLine
	for line := range strings.Lines(out) {
		line = strings.TrimSuffix(line, "\n")
		key, value, _ := strings.Cut(line, " ")
		switch {
		case strings.HasPrefix(line, "\t"):
			next.Text = line[1:]
			lines = append(lines, next)
		case isID(key):
			next.Commit = key
		case key == "author":
			next.Author = value
		}
	}
	return lines, err
}

// BlameLine returns git's porcelain blame of line n of a file in the checkout. It follows moves and copies, and ignores whitespace.
func (r *Repo) BlameLine(ctx context.Context, path string, n int) (string, error) {
	return r.pipe(ctx, "", "blame", "--porcelain", "--no-textconv", "-w", "-M10", "-C20", fmt.Sprintf("-L%d,%d", n, n), "--", path)
}
