package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"baton/ledger/disk"
	"baton/schema"
)

// This file stores which commit holds a task's edits inside submodules, from one claim to the next.
//
// That commit is no artifact of any event, since the commits that the journal names are pushed with the record.

const submoduleEditsFormat = 1

// SavedEdits is the stored record of a commit of edits inside submodules. The zero value is none.
type SavedEdits struct {
	Format   int    `json:"v"`
	Task     string `json:"task"`
	Commit   string `json:"commit"`
	Claim    int    `json:"claim,omitempty"`    // the claim whose worktree has the edits
	Member   string `json:"member,omitempty"`   // who made them outside a claim; then no claim gets them back
	Reported bool   `json:"reported,omitempty"` // the user has been told of this commit
}

func (e SavedEdits) String() string {
	if e.Member != "" {
		return fmt.Sprintf("what %s changed inside submodules is no part of %s; it is kept: git show %.12s", e.Member, e.Task, e.Commit)
	}
	return fmt.Sprintf("%s has edits inside submodules, which cannot land; they are kept for its next claim: git show %.12s", e.Task, e.Commit)
}

func (h Manager) submoduleEditsDir() string {
	return filepath.Join(h.state, "submodules")
}

func (h Manager) submoduleEditsPath(task, member string) string {
	return filepath.Join(h.submoduleEditsDir(), schema.Sum([]byte(task + "\x00" + member))[:16]+".json")
}

func readSubmoduleEdits(path string) (edits SavedEdits, _ error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return edits, nil
	}
	if err != nil {
		return edits, err
	}
	if err := json.Unmarshal(data, &edits); err != nil {
		return SavedEdits{}, fmt.Errorf("%s is damaged; move it away: %w", path, err)
	}
	if edits.Format > submoduleEditsFormat {
		return SavedEdits{}, fmt.Errorf("%s was written by a newer baton; upgrade", path)
	}
	return edits, nil
}

// SaveEdits pins the commit, and then stores the record.
func (h Manager) SaveEdits(ctx context.Context, edits SavedEdits) error {
	edits.Format = submoduleEditsFormat
	data, err := json.Marshal(edits)
	if err != nil {
		return err
	}
	if err := h.repo.Pin(ctx, edits.Commit); err != nil {
		return err
	}
	return disk.WriteFile("job", h.submoduleEditsPath(edits.Task, edits.Member), data)
}

// SavedEdits returns the record of the edits that a task's authors have made inside submodules.
func (h Manager) SavedEdits(task string) (SavedEdits, error) {
	return readSubmoduleEdits(h.submoduleEditsPath(task, ""))
}

// ForgetEdits removes that record. Its commit stays pinned.
func (h Manager) ForgetEdits(task string) error { return os.Remove(h.submoduleEditsPath(task, "")) }

// AllSavedEdits returns every record that can be read, and an error for the others.
func (h Manager) AllSavedEdits() (all []SavedEdits, _ error) {
	entries, err := os.ReadDir(h.submoduleEditsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	errs := []error{err}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		edits, err := readSubmoduleEdits(filepath.Join(h.submoduleEditsDir(), entry.Name()))
		if err == nil {
			all = append(all, edits)
		}
		errs = append(errs, err)
	}
	return all, errors.Join(errs...)
}
