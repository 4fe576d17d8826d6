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
// That commit is not an artifact of any event, since the commits that the journal names are pushed with the record.

const submoduleEditsFormat = 1

// SavedEdits is the stored record of a commit of edits inside submodules. The zero value means that there are no edits.
type SavedEdits struct {
	Format   int    `json:"v"`
	Task     string `json:"task"`
	Commit   string `json:"commit"`
	Claim    int    `json:"claim,omitempty"`    // the claim whose worktree has the edits
	Member   string `json:"member,omitempty"`   // who made the edits outside a claim; such edits are never restored
	Reported bool   `json:"reported,omitempty"` // the user has been told of this commit
}

func (e SavedEdits) String() string {
	if e.Member != "" {
		return fmt.Sprintf("what %s changed inside submodules is no part of %s; it is kept: git show %.12s", e.Member, e.Task, e.Commit)
	}
	return fmt.Sprintf("%s has edits inside submodules, which cannot land; they are kept for its next claim: git show %.12s", e.Task, e.Commit)
}

func (m Manager) submoduleEditsDir() string {
	return filepath.Join(m.state, "submodules")
}

func (m Manager) submoduleEditsPath(task, member string) string {
	return filepath.Join(m.submoduleEditsDir(), schema.Sum([]byte(task + "\x00" + member))[:16]+".json")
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
func (m Manager) SaveEdits(ctx context.Context, edits SavedEdits) error {
	edits.Format = submoduleEditsFormat
	data, err := json.Marshal(edits)
	if err != nil {
		return err
	}
	if err := m.repo.Pin(ctx, edits.Commit); err != nil {
		return err
	}
	return disk.WriteFile("job", m.submoduleEditsPath(edits.Task, edits.Member), data)
}

// SavedEdits returns the record of the edits that a task's authors have made inside submodules.
func (m Manager) SavedEdits(task string) (SavedEdits, error) {
	return readSubmoduleEdits(m.submoduleEditsPath(task, ""))
}

// ForgetEdits removes a task's record of edits. The commit stays pinned.
func (m Manager) ForgetEdits(task string) error { return os.Remove(m.submoduleEditsPath(task, "")) }

// AllSavedEdits returns every record that can be read, and an error for the others.
func (m Manager) AllSavedEdits() (all []SavedEdits, _ error) {
	entries, err := os.ReadDir(m.submoduleEditsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	errs := []error{err}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		edits, err := readSubmoduleEdits(filepath.Join(m.submoduleEditsDir(), entry.Name()))
		if err == nil {
			all = append(all, edits)
		}
		errs = append(errs, err)
	}
	return all, errors.Join(errs...)
}
