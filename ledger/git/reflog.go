package git

// This file tells what was committed in this clone from what a fetch brought.

import (
	"context"
	"slices"
	"strings"
)

// Step is a commit, and where its ref stood before: at its parent, or at the commit that it amends.
type Step struct{ ID, Before string }

// Reflog is what the reflogs say was done in this clone.
type Reflog struct {
	Committed []Step          // by git commit, the newest first
	Created   map[string]bool // the commits in Committed, and the copies that a rebase or a cherry-pick has made
}

// Reflog reads the reflogs of HEAD and the branches.
func (r *Repo) Reflog(ctx context.Context) (Reflog, error) {
	log := Reflog{Created: map[string]bool{}}
	if r.Resolve(ctx, "HEAD") == "" {
		return log, ctx.Err() // there is no commit yet, unless the call was cancelled
	}
	entries, err := r.list(ctx, "log", "--walk-reflogs", "-z", "--no-show-signature", "--format=%H %gD %gs", "HEAD", "--branches")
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
		return ctx.Err() == nil, ctx.Err() // there is no commit yet, unless the call was cancelled
	}
	madeHere, err := r.MadeHere(ctx)
	if err != nil {
		return false, err
	}
	commits, err := r.Commits(ctx, Range{Revisions: []string{"HEAD"}, Paths: paths})
	fetched := func(commit string) bool { return !madeHere(commit) }
	return err == nil && !slices.ContainsFunc(commits, fetched), err
}

// LastAction returns the reflog's message for what last moved HEAD, such as "commit: Fix a typo"; or "".
func (r *Repo) LastAction(ctx context.Context) (string, error) {
	return r.run(ctx, "reflog", "-1", "--format=%gs")
}
