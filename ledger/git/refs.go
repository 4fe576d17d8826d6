package git

// This file reads and writes refs.

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"baton/ledger/disk"
)

// Resolve returns the id of the commit that rev names, or "".
func (r *Repo) Resolve(ctx context.Context, rev string) string {
	id, _ := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	return id
}

// inTable is what HEAD names if the refs are kept in a table, not in files.
const inTable = ".invalid"

// Detach points the HEAD of one of baton's own worktrees at a commit. Where HEAD
// is a file it is written here, which is quicker than git, and need not wait for
// the lock that the person's git gc takes on it.
func (r *Repo) Detach(ctx context.Context, commit string) error {
	if strings.HasSuffix(read(r.Dir, "HEAD"), "/"+inTable) {
		_, err := r.Run(ctx, "update-ref", "--no-deref", "HEAD", commit)
		return err
	}
	return disk.WriteFile("head", filepath.Join(r.Dir, "HEAD"), []byte(commit+"\n"))
}

// Branch returns the branch that is checked out, or "".
func (r *Repo) Branch(ctx context.Context) string {
	name, attached := strings.CutPrefix(read(r.Dir, "HEAD"), "ref: refs/heads/")
	if name == inTable {
		name, _ = r.Run(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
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

// Head returns the commit that HEAD names, or "". It only reads files, so it can be asked of any repository.
func (r *Repo) Head() string {
	id := read(r.Dir, "HEAD")
	if ref, symbolic := strings.CutPrefix(id, "ref: "); symbolic {
		id = r.readRef(ref)
	}
	if !isID(id) {
		return ""
	}
	return id
}

func (r *Repo) readRef(ref string) string {
	if id := read(r.Common, ref); id != "" {
		return id
	}
	for line := range strings.Lines(read(r.Common, "packed-refs")) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == ref {
			return id
		}
	}
	return ""
}

func isID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// Tip returns the commit at the tip of a branch, or "".
func (r *Repo) Tip(ctx context.Context, branch string) string {
	id := r.readRef("refs/heads/" + branch)
	absent := id == "" && !disk.Exists(filepath.Join(r.Common, "reftable"))
	if isID(id) || absent {
		return id
	}
	return r.Resolve(ctx, "refs/heads/"+branch)
}

// Renamed returns the branch that was once called old, as git's reflog has it, or "".
func (r *Repo) Renamed(ctx context.Context, old string) string {
	entry, _ := r.Run(ctx, "log", "--walk-reflogs", "--branches", "-1", "--no-show-signature", "--format=%gD",
		"-F", "--grep-reflog=Branch: renamed refs/heads/"+old+" to ") // it fails if there is no branch at all
	name, _, _ := strings.Cut(strings.TrimPrefix(entry, "refs/heads/"), "@{")
	return name
}

// Contains reports whether commit is tip or one of its ancestors.
func (r *Repo) Contains(ctx context.Context, tip, commit string) bool {
	if tip == commit {
		return tip != ""
	}
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	return err == nil
}

// Where commits are pinned, outside the refs that travel: each under a ref of its own, until a seal gathers them.
const (
	LoosePins = "refs/baton-local/pins/"
	KeptPins  = "refs/baton-local/kept"
)

// Pinned reports whether [Repo.Pin] has been asked to keep a commit.
func (r *Repo) Pinned(ctx context.Context, commit string) bool {
	if r.Resolve(ctx, LoosePins+commit) == commit || r.Resolve(ctx, "refs/baton/pins/"+commit) == commit {
		return true
	}
	gathered, _ := r.Run(ctx, "rev-list", "--first-parent", "--parents", "--glob=refs/baton/pins/*-*", "--glob="+KeptPins+"*")
	return strings.Contains(gathered, commit)
}

// Pin keeps a commit from garbage collection.
func (r *Repo) Pin(ctx context.Context, commit string) error {
	ref := LoosePins + commit
	if read(r.Common, ref) == commit {
		return nil
	}
	_, err := r.Run(ctx, "update-ref", ref, commit)
	if err != nil && r.Resolve(ctx, ref) != commit { // a git that was killed leaves its lock
		_ = os.Remove(filepath.Join(r.Common, ref+".lock"))
		_, err = r.Run(ctx, "update-ref", ref, commit)
		return err
	}
	return nil
}
