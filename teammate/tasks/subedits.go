package tasks

// This file keeps edits inside submodules from one claim of a task to the next.
//
// Their commit is no artifact of any event, since the commits that the journal names are pushed with the record.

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
	"baton/teammate/workspace"
)

const submoduleEditsFormat = 1

// submoduleEdits is the stored record of a commit of edits inside submodules. The zero value is none.
type submoduleEdits struct {
	Format   int    `json:"v"`
	Task     string `json:"task"`
	Commit   string `json:"commit"`
	Claim    int    `json:"claim,omitempty"`    // the claim whose worktree has the edits
	Member   string `json:"member,omitempty"`   // who made them outside a claim; then no claim gets them back
	Reported bool   `json:"reported,omitempty"` // the user has been told of this commit
}

func (e submoduleEdits) String() string {
	if e.Member != "" {
		return fmt.Sprintf("what %s changed inside submodules is no part of %s; it is kept: git show %.12s", e.Member, e.Task, e.Commit)
	}
	return fmt.Sprintf("%s has edits inside submodules, which cannot land; they are kept for its next claim: git show %.12s", e.Task, e.Commit)
}

func (k Keeper) submoduleEditsDir() string { return filepath.Join(k.Site.Ledger.Dir, "submodules") }

func (k Keeper) submoduleEditsPath(task, member string) string {
	return filepath.Join(k.submoduleEditsDir(), schema.Sum([]byte(task + "\x00" + member))[:16]+".json")
}

func readSubmoduleEdits(path string) (edits submoduleEdits, _ error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return edits, nil
	}
	if err != nil {
		return edits, err
	}
	if err := json.Unmarshal(data, &edits); err != nil {
		return submoduleEdits{}, fmt.Errorf("%s is damaged; move it away: %w", path, err)
	}
	if edits.Format > submoduleEditsFormat {
		return submoduleEdits{}, fmt.Errorf("%s was written by a newer baton; upgrade", path)
	}
	return edits, nil
}

// writeSubmoduleEdits pins the commit, and then stores the record.
func (k Keeper) writeSubmoduleEdits(ctx context.Context, edits submoduleEdits) error {
	edits.Format = submoduleEditsFormat
	data, err := json.Marshal(edits)
	if err != nil {
		return err
	}
	if err := k.Site.Ledger.Repo.Pin(ctx, edits.Commit); err != nil {
		return err
	}
	return disk.WriteFile("job", k.submoduleEditsPath(edits.Task, edits.Member), data)
}

func commitSubmoduleEdits(ctx context.Context, tree *workspace.Tree, files workspace.Files) (string, error) {
	if !files.EditsSubmodules() {
		return "", nil
	}
	return tree.CommitSubmoduleEdits(ctx)
}

// saveSubmoduleEdits records the edits in an author's worktree, of which files is a snapshot.
// No later claim gets edits that the author has undone. The caller holds the worktree's lock.
func (k Keeper) saveSubmoduleEdits(ctx context.Context, tree *workspace.Tree, files workspace.Files) error {
	path := k.submoduleEditsPath(tree.Job.Task, "")
	saved, err := readSubmoduleEdits(path)
	if err != nil {
		return err
	}
	commit, err := commitSubmoduleEdits(ctx, tree, files)
	switch {
	case err != nil || commit == saved.Commit:
		return err
	case commit != "":
		return k.writeSubmoduleEdits(ctx, submoduleEdits{Task: tree.Job.Task, Commit: commit, Claim: tree.Job.Claim})
	case saved.Claim != tree.Job.Claim: // this worktree never had them
		return nil
	case !saved.Reported: // a refusal tells the author to undo them, and the user may want them all the same
		text := fmt.Sprintf("%s undid edits inside submodules; they are kept: git show %.12s", tree.Name, saved.Commit)
		k.Site.Clerk(schema.Baton).Log(ctx, saved.Task, text)
	}
	return os.Remove(path)
}

// rescueSubmoduleEdits is [Keeper.saveSubmoduleEdits] for a worktree that is not, or no longer, its task's.
func (k Keeper) rescueSubmoduleEdits(ctx context.Context, tree *workspace.Tree, files workspace.Files) error {
	commit, err := commitSubmoduleEdits(ctx, tree, files)
	if err != nil || commit == "" || k.Site.Ledger.Repo.Pinned(ctx, commit) {
		return err
	}
	return k.report(ctx, submoduleEdits{Task: tree.Job.Task, Commit: commit, Member: tree.Name})
}

// reportSubmoduleEdits tells the user, once, where a task's edits are.
func (k Keeper) reportSubmoduleEdits(ctx context.Context, task string) {
	edits, err := readSubmoduleEdits(k.submoduleEditsPath(task, ""))
	if edits.Commit != "" && !edits.Reported {
		err = k.report(ctx, edits)
	}
	k.Site.Warn(err)
}

func (k Keeper) report(ctx context.Context, edits submoduleEdits) error {
	edits.Reported = true
	if err := k.writeSubmoduleEdits(ctx, edits); err != nil {
		return err
	}
	k.Site.Warn(errors.New(edits.String()))
	k.Site.Clerk(schema.Baton).Log(ctx, edits.Task, edits.String())
	return nil
}

// keptInSubmodules lists, for a [Status], the edits that nobody is working on.
func (k Keeper) keptInSubmodules(b *schema.Board) (all []Kept) {
	entries, err := os.ReadDir(k.submoduleEditsDir())
	if !errors.Is(err, fs.ErrNotExist) {
		k.Site.Warn(err)
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		edits, err := readSubmoduleEdits(filepath.Join(k.submoduleEditsDir(), entry.Name()))
		k.Site.Warn(err)
		if t := b.Task(edits.Task); t != nil && !t.Archived && (edits.Member != "" || t.State != schema.InProgress) {
			all = append(all, Kept{ID: t.ID, State: t.State, Commit: edits.Commit})
		}
	}
	return all
}

// restoreSubmoduleEdits puts a task's edits into its author's worktree, and returns a note for the brief.
// A failure must not keep the task from being claimed, so it is only reported.
func (k Keeper) restoreSubmoduleEdits(ctx context.Context, member string, t *schema.Task) (note string) {
	edits, err := readSubmoduleEdits(k.submoduleEditsPath(t.ID, ""))
	if edits.Commit == "" {
		k.Site.Warn(err)
		return ""
	}
	const heading = "\n## Edits inside submodules\n"
	paths, conflicts, err := k.mergeSubmoduleEdits(ctx, member, edits)
	if err != nil {
		err = fmt.Errorf("earlier edits inside submodules could not be restored (%w); see them with git show %.12s", err, edits.Commit)
		k.Site.Warn(err)
		k.Site.Clerk(schema.Baton).Log(ctx, t.ID, err.Error())
		return heading + "The " + err.Error() + "\n"
	}
	if len(paths) == 0 { // the submodules have them by now
		return ""
	}
	note = heading + "Earlier edits are in your files again: " + someOf(paths) + "\n" +
		"They cannot land. A submodule has to be changed and pushed in its own repository, and a submission is refused while they are there.\n"
	if len(conflicts) > 0 {
		note += "The submodule has changed since. There are conflicts in: " + someOf(conflicts) + "\n"
	}
	return note
}

func (k Keeper) mergeSubmoduleEdits(ctx context.Context, member string, edits submoduleEdits) (paths, conflicts []string, err error) {
	unlock, err := disk.LockWithin(disk.Patience, k.Site.Home.LockPath(member), false)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	tree := k.Site.Home.Find(member)
	if tree == nil {
		return nil, nil, fs.ErrNotExist
	}
	paths, conflicts, err = tree.RestoreSubmoduleEdits(ctx, edits.Commit)
	if err != nil {
		return nil, nil, err
	}
	edits.Claim = tree.Job.Claim
	return paths, conflicts, k.writeSubmoduleEdits(ctx, edits)
}
