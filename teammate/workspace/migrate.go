package workspace

// This file migrates the worktrees of format 1, which were all linked, and kept their job in their git directory.

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"baton/ledger/disk"
	"baton/ledger/git"
)

type format1Job struct {
	Job
	Prepared []string `json:"prepared"` // what setup left
	Ignored  []string `json:"ignored"`
}

// migrateAll gives a record to each worktree of format 1.
func (m Manager) migrateAll() {
	for _, checkout := range m.repo.Checkouts() {
		t := &Tree{Name: filepath.Base(checkout.Root), manager: m}
		if filepath.Dir(checkout.Root) == m.Dir && !disk.Exists(t.recordPath()) {
			_ = t.migrate(checkout) // without a record it is not listed or removed, and the next call tries again
		}
	}
}

func (t *Tree) migrate(checkout *git.Repo) error {
	var old format1Job
	if data, err := os.ReadFile(filepath.Join(checkout.Dir, "baton-job")); err == nil { // an unused worktree has no job
		_ = json.Unmarshal(data, &old) // nor has a worktree whose job was only half written
	}
	t.record = record{Root: checkout.Root, Linked: true, Job: old.Job, Ready: time.Now()}
	t.Setup.Left = slices.Concat(old.Prepared, old.Ignored)
	if err := os.MkdirAll(t.manager.stateDir(t.Name), 0o755); err != nil {
		return err
	}
	if err := copyIndex(filepath.Join(checkout.Dir, "index"), t.index()); err != nil && old.Task != "" {
		return err
	}
	return t.save()
}
