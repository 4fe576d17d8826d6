package git

// This file tells what was committed in this clone from what a fetch brought.

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Step is a commit, and where its ref stood before: at its parent, or at the commit that it amends.
type Step struct{ ID, Before string }

// Reflog is what the reflogs say was done in this clone.
type Reflog struct {
	Committed []Step          // by git commit, the newest first
	Created   map[string]bool // those, and the copies that a rebase or a cherry-pick has made
}

// Reflog reads the reflogs of HEAD and the branches.
func (r *Repo) Reflog(ctx context.Context) (Reflog, error) {
	log := Reflog{Created: map[string]bool{}}
	if r.Resolve(ctx, "HEAD") == "" {
		return log, nil
	}
	entries, err := r.List(ctx, "log", "--walk-reflogs", "-z", "--no-show-signature", "--format=%H %gD %gs", "HEAD", "--branches")
	if err != nil {
		return log, err
	}
	amended := map[string]int{} // by ref, the index of the amendment that waits for the entry before it
	for _, entry := range entries {
		id, rest, _ := strings.Cut(entry, " ")
		selector, action, _ := strings.Cut(rest, " ")
		ref, _, _ := strings.Cut(selector, "@{")
		if i, waits := amended[ref]; waits {
			log.Committed[i].Before = id
			delete(amended, ref)
		}
		verb, _, _ := strings.Cut(action, ":")
		copies := verb == "cherry-pick" || strings.HasSuffix(verb, "(pick)") || strings.HasSuffix(verb, "(continue)")
		log.Created[id] = log.Created[id] || copies || strings.HasPrefix(verb, "commit")
		switch verb {
		case "commit", "commit (initial)":
			log.Committed = append(log.Committed, Step{ID: id, Before: id + "^"})
		case "commit (amend)":
			amended[ref] = len(log.Committed)
			log.Committed = append(log.Committed, Step{ID: id, Before: id})
		}
	}
	return log, nil
}

// MadeHere returns a test of whether a commit, and any commit that it amends, was made in this clone.
func (r *Repo) MadeHere(ctx context.Context) (func(commit string) bool, error) {
	log, err := r.Reflog(ctx)
	made := map[string]bool{}
	for _, c := range slices.Backward(log.Committed) {
		made[c.ID] = made[c.ID] || c.Before == c.ID+"^" || made[c.Before]
	}
	return func(commit string) bool { return made[commit] }, err
}

// OnlyChangedHere reports whether every commit in HEAD's history that changes the paths was made in this clone.
func (r *Repo) OnlyChangedHere(ctx context.Context, paths ...string) (bool, error) {
	if r.Resolve(ctx, "HEAD") == "" {
		return true, nil
	}
	madeHere, err := r.MadeHere(ctx)
	if err != nil {
		return false, err
	}
	commits, err := r.Run(ctx, append([]string{"rev-list", "HEAD", "--"}, paths...)...)
	fetched := func(commit string) bool { return !madeHere(commit) }
	return err == nil && !slices.ContainsFunc(strings.Fields(commits), fetched), err
}

// BlamedLine is a line of a committed file, and the commit that wrote it.
type BlamedLine struct {
	Text, Commit string
	Author       string
}

// Blame lists the lines of a file as HEAD has it.
func (r *Repo) Blame(ctx context.Context, path string) (lines []BlamedLine, _ error) {
	out, err := r.Pipe(ctx, "", "blame", "--line-porcelain", "--ignore-revs-file=", "HEAD", "--", path)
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

// BlobsAt returns the id of a file in each of some revisions, or "" where there is none. The revision "" is the index.
func (r *Repo) BlobsAt(ctx context.Context, path string, revisions []string) (blobs []string, _ error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	var names strings.Builder
	for _, revision := range revisions {
		names.WriteString(revision + ":" + path + "\n")
	}
	out, err := r.Pipe(ctx, names.String(), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(out) {
		id := strings.TrimSpace(line)
		if !isID(id) {
			id = ""
		}
		blobs = append(blobs, id)
	}
	if len(blobs) != len(revisions) {
		return nil, fmt.Errorf("git cannot look up %q", path)
	}
	return blobs, nil
}

// AsCheckedOut returns a blob as git would write it at a path, through the user's filters.
func (r *Repo) AsCheckedOut(ctx context.Context, path, blob string) ([]byte, error) {
	out, err := r.Pipe(ctx, "", "cat-file", "--filters", "--path="+path, blob)
	return []byte(out), err
}

// Spelling returns a path as the index spells it. That differs only on a disk that ignores case.
func (r *Repo) Spelling(ctx context.Context, path string) string {
	settings, _ := r.Settings(ctx) // if git cannot read them, its next call says so
	if !slices.Contains(settings, Setting{Key: "core.ignorecase", Value: "true"}) {
		return path
	}
	tracked, _ := r.List(ctx, "ls-files", "-z")
	if i := slices.IndexFunc(tracked, func(name string) bool { return strings.EqualFold(name, path) }); i >= 0 {
		return tracked[i]
	}
	return path
}
