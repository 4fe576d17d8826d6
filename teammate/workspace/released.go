package workspace

// This file takes over the worktrees of format 1, which were all linked, and had their job in their git folder.

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"baton/ledger/disk"
	"baton/ledger/git"
)

type releasedJob struct {
	Job
	Prepared []string `json:"prepared"` // what setup left
	Ignored  []string `json:"ignored"`
}

// adoptReleased gives a record to each worktree in the home that has none. One that it fails on is left as it is.
func (h Home) adoptReleased() {
	for _, checkout := range h.repo.Checkouts() {
		t := &Tree{Name: filepath.Base(checkout.Root), home: h}
		if filepath.Dir(checkout.Root) == h.Dir && !disk.Exists(t.recordPath()) {
			_ = t.adopt(checkout)
		}
	}
}

func (t *Tree) adopt(checkout *git.Repo) error {
	var old releasedJob
	data, _ := os.ReadFile(filepath.Join(checkout.Dir, "baton-job"))
	_ = json.Unmarshal(data, &old) // one that was never used has no job
	t.record = record{Root: checkout.Root, Linked: true, Job: old.Job, Ready: time.Now()}
	t.Setup.Left = slices.Concat(old.Prepared, old.Ignored)
	if err := os.MkdirAll(t.home.books(t.Name), 0o755); err != nil {
		return err
	}
	if err := copyIndex(filepath.Join(checkout.Dir, "index"), t.index()); err != nil && old.Task != "" {
		return err
	}
	return t.save()
}
