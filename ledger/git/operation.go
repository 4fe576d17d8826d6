package git

// This file tells which git operation is in progress in a checkout.

import (
	"os"
	"path/filepath"
)

// What [Repo.Operation] says of the operations that callers tell apart.
const (
	Bisecting   = "a bisect"
	IndexLocked = "a command (index.lock)"
)

// operations lists the files that show an operation in progress.
var operations = []struct{ file, name string }{
	{"rebase-merge", "a rebase"},
	{"rebase-apply", "a rebase"},
	{"MERGE_HEAD", "a merge"},
	{"BISECT_LOG", Bisecting},
	{"CHERRY_PICK_HEAD", "a cherry-pick"},
	{"REVERT_HEAD", "a revert"},
	{"index.lock", IndexLocked},
}

// Operation names the operation that is in progress, or "".
func (r *Repo) Operation() string {
	for _, op := range operations {
		if _, err := os.Lstat(filepath.Join(r.Dir, op.file)); err == nil {
			return op.name
		}
	}
	return ""
}
