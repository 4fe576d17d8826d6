package ledger

// This file distinguishes git's changes to tasks.md from the user's.

import (
	"context"
	"index/suffixarray"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"baton/ledger/git"
	"baton/ledger/internal/trace"
	"baton/ledger/taskfile"
	"baton/schema"
)

// gitGrace is how long a file that git has put back is left alone, so that
// "stash, pull, stash pop" finds it as git left it.
const gitGrace = 5 * time.Second

// gitBusy names the operation that git is in the middle of, or "". It first
// waits a moment for a command that has locked the index, since most take no longer.
func (f *taskFile) gitBusy() string {
	const (
		tries = 20
		pause = 5 * time.Millisecond
	)
	if f.repo == nil {
		return ""
	}
	for range tries {
		if op := f.repo.Operation(); op != git.IndexLocked {
			return op
		}
		time.Sleep(pause)
	}
	return f.repo.Operation()
}

// age returns how long ago a file was changed. A missing file is older than any other.
func age(path string) time.Duration {
	info, err := os.Stat(path)
	if err != nil {
		return math.MaxInt64
	}
	return time.Since(info.ModTime())
}

// justCommitted reports whether what last moved HEAD was a commit, by the verb in git's reflog.
func (f *taskFile) justCommitted(ctx context.Context) bool {
	action, _ := f.repo.LastAction(ctx)
	return strings.HasPrefix(action, "commit")
}

// fromGit reports whether git wrote the file: then the index matches it, down
// to its inode. The exception is an edit of the newest version, which the
// user has staged or committed before baton saw it.
func (f *taskFile) fromGit(ctx context.Context, newest bool) bool {
	if f.repo == nil {
		return false
	}
	if touched, err := f.repo.Touched(ctx, f.name); err != nil || len(touched) > 0 {
		return false
	}
	if tracked, _ := f.repo.Files(ctx, git.Tracked, f.name); len(tracked) == 0 {
		return false
	}
	if !newest {
		return true
	}
	staged, _ := f.repo.Staged(ctx, "HEAD", f.name)
	return len(staged) == 0 && !f.justCommitted(ctx)
}

// A pull is the file in git before and after the commits that git has just brought in. It is empty if there are none.
type pull struct{ before, after *suffixarray.Index }

func (f *taskFile) lastPull(ctx context.Context) pull {
	if f.repo == nil {
		return pull{}
	}
	sinceHeadMoved := age(filepath.Join(f.repo.Dir, "logs", "HEAD"))
	changedTogether := (sinceHeadMoved - age(f.target())).Abs() <= gitGrace
	if !changedTogether || f.justCommitted(ctx) {
		return pull{}
	}
	at := func(rev string) *suffixarray.Index {
		text, _ := f.repo.Blob(ctx, rev+":"+f.name)
		return suffixarray.New([]byte(text))
	}
	return pull{before: at("ORIG_HEAD"), after: at("HEAD")}
}

// pulledAway reports whether a task left the file with the commits that git
// has just brought in, as when an autostash is applied on top of them.
func (s *save) pulledAway(t *schema.Task) bool {
	has := func(text *suffixarray.Index) bool { return text != nil && len(text.Lookup([]byte(t.Title), 1)) > 0 }
	return has(s.pulled().before) && !has(s.pulled().after)
}

// landedIn lists the ledger's landings in some history.
func (f *taskFile) landedIn(ctx context.Context, commits git.Range) []git.Landed {
	if f.repo == nil {
		return nil
	}
	all, _ := f.repo.Landed(ctx, commits) // a branch with no commit has landed nothing
	return slices.DeleteFunc(all, func(c git.Landed) bool { return !f.goesBy(c.Ledger) })
}

// A history is the ledger's landings on the present branch.
type history struct {
	repo   *git.Repo
	branch string
	landed []git.Landed // the newest first
	fates  func() map[string]trace.Fate

	// The first index into landed with each title and each id.
	byTitle, byID map[string]int
}

func (f *taskFile) history(ctx context.Context) history {
	h := history{repo: f.repo, landed: f.landedIn(ctx, git.Range{Revisions: []string{"HEAD"}}), byTitle: map[string]int{}, byID: map[string]int{}}
	if f.repo != nil {
		h.branch = f.repo.Branch(ctx)
	}
	var landings []trace.Landing
	for i, c := range slices.Backward(h.landed) {
		h.byID[c.Task] = i
		h.byTitle[c.Title] = i
		landings = append(landings, trace.Landing{Commit: c.Commit, Approval: c.Approval})
	}
	h.fates = sync.OnceValue(func() map[string]trace.Fate {
		found, _ := trace.Trace{}.Follow(ctx, f.repo, f.repo.Resolve(ctx, "HEAD"), landings) // what cannot be traced ticks nothing
		return found.Fates
	})
	return h
}

// landing pins and returns the commit that landed an item, or nil. The item's id is
// enough only if trustID: a file with no comment may be a new plan that uses old ids again.
// Work that has been reverted ticks no box.
func (h history) landing(ctx context.Context, it *taskfile.Item, trustID bool) []schema.Artifact {
	reopened := it.Reason != "" || len(it.Issues) > 0
	if reopened {
		return nil
	}
	first := len(h.landed)
	if i, ok := h.byTitle[git.Title(it.Title)]; ok {
		first = i
	}
	if i, ok := h.byID[it.ID]; ok && trustID {
		first = min(first, i)
	}
	if first == len(h.landed) {
		return nil
	}
	commit := h.landed[first].Commit
	reverted := !it.Done() && !h.fates()[commit].Held()
	if reverted || h.repo.Pin(ctx, commit) != nil {
		return nil
	}
	return []schema.Artifact{{Kind: schema.Commit, Hash: commit}}
}

// Subject returns the first line of the commit that lands a task, unless the team says otherwise.
func Subject(id, title string) string { return id + ": " + git.Title(title) }
