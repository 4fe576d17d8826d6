package setup

// This file checks what a run needs from the machine: writable directories, and a signing key.

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"baton/teammate/prose"
	"baton/teammate/workspace"
)

// worktreeDirectory reports whether worktrees can be made.
func (d *doctor) worktreeDirectory() bool {
	const remedy = "make it a directory that you can write, or set XDG_CACHE_HOME (on macOS, HOME) to one"
	home := filepath.Dir(d.service.Worktrees.Dir)
	if err := tryWriting(home); err != nil {
		d.add("worktrees", Fail, "worktrees are in %s, which cannot be written (%v); %s", home, err, remedy)
		return false
	}
	d.add("worktrees", OK, "they are in %s", home)
	if d.service.Team.Setup != "" && !workspace.RecordsReads(home) {
		d.add("worktrees", Warn, "their file system does not record reads, so setup runs again for each change; "+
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
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // without the random name
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}

// signing signs a commit that no branch has, if the user's commits are signed.
func (d *doctor) signing(ctx context.Context, tip string) {
	repo := d.service.Ledger.Repo
	if !repo.Signs(ctx) {
		return
	}
	if _, err := repo.SignedCommit(ctx, tip+"^{tree}", "Test signing"); err != nil {
		d.add("signing", Fail, "commit.gpgsign is set, and a commit cannot be signed, so no task could land; "+
			"unlock the key or correct user.signingkey, or else git config commit.gpgsign false\n%s", prose.Tail(strings.TrimSpace(err.Error()), shownOutput))
		return
	}
	d.add("signing", OK, "commits can be signed")
}
