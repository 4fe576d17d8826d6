package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// This file keeps commits from garbage collection.

// The refs that pin commits and are not pushed. Each commit has a ref under LoosePins, until a seal moves it to KeptPins.
const (
	LoosePins = "refs/baton-local/pins/"
	KeptPins  = "refs/baton-local/kept"
)

// Pinned reports whether [Repo.Pin] has been asked to keep a commit.
func (r *Repo) Pinned(ctx context.Context, commit string) bool {
	if r.Resolve(ctx, LoosePins+commit) == commit || r.hasOldPin(ctx, commit) {
		return true
	}
	parents, err := r.run(ctx, "rev-list", "--first-parent", "--parents", "--glob=refs/baton/pins/*-*", "--glob="+KeptPins+"*")
	return err == nil && strings.Contains(parents, commit)
}

// Pin keeps a commit from garbage collection.
func (r *Repo) Pin(ctx context.Context, commit string) error {
	ref := LoosePins + commit
	if read(r.Common, ref) == commit {
		return nil
	}
	err := r.SetRef(ctx, ref, commit)
	if err == nil || r.Resolve(ctx, ref) == commit {
		return nil
	}
	if ctx.Err() != nil {
		return err
	}
	_ = os.Remove(filepath.Join(r.Common, ref+".lock")) // a git that was killed leaves its lock; if it stays, the retry fails
	return r.SetRef(ctx, ref, commit)
}
