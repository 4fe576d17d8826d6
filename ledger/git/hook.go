package git

import (
	"os"
	"path/filepath"
)

// The hooks that baton runs.
const (
	PreCommit = "pre-commit"
	CommitMsg = "commit-msg"
)

// Hooks is the folder of the person's hooks.
type Hooks string

// Hooks returns where the person's hooks are.
func (r *Repo) Hooks() Hooks {
	// The last value is baton's own, which turns hooks off.
	if values, _ := r.List("config", "-z", "--type=path", "--get-all", "core.hooksPath"); len(values) > 1 {
		return Hooks(join(r.Root, values[len(values)-2]))
	}
	return Hooks(filepath.Join(r.Common, "hooks"))
}

// Find returns the path of the hook of that name, or "".
func (h Hooks) Find(name string) string {
	hook := filepath.Join(string(h), name)
	if info, err := os.Stat(hook); err != nil || info.Mode()&0o111 == 0 {
		return ""
	}
	return hook
}
