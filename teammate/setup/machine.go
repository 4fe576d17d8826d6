package setup

// This file holds the doctor's look at what a run needs of the machine: folders to write, and a key to sign with.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"baton/teammate/prose"
	"baton/teammate/workspace"
)

// folders reports whether worktrees can be made.
func (d *doctor) folders() bool {
	const remedy = "make it a folder that you can write, or set XDG_CACHE_HOME (on macOS, HOME) to one"
	home := filepath.Dir(d.service.Worktrees.Dir)
	if err := tryWriting(home); err != nil {
		d.say("worktrees", fail, "they lie in %s, which cannot be written (%v); %s", home, err, remedy)
		return false
	}
	d.say("worktrees", ok, "they lie in %s", home)
	if d.service.Team.Setup != "" && !workspace.RecordsReads(home) {
		d.say("worktrees", warn, "their file system does not record reads, so setup runs again for each change; "+
			"mount it with relatime, or set XDG_CACHE_HOME to a directory on another")
	}
	return true
}

// tryWriting makes dir if need be, and a file in it, which it removes.
func tryWriting(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".baton-")
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}

// signing signs a commit that no branch has, if the person's commits are signed.
func (d *doctor) signing(ctx context.Context, tip string) {
	repo := d.service.Ledger.Repo
	if !repo.Signs(ctx) {
		return
	}
	if _, err := repo.SignedCommit(ctx, tip+"^{tree}", "A trial of signing"); err != nil {
		d.say("signing", fail, "commit.gpgsign is set, and a commit cannot be signed, so no task could land; "+
			"unlock the key or correct user.signingkey, or else git config commit.gpgsign false\n%s", prose.Tail(strings.TrimSpace(err.Error()), shownOutput))
		return
	}
	d.say("signing", ok, "commits can be signed")
}
