package trust

// This file asks git where the settings in a file came from.

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"baton/ledger/git"
)

// A history is one file in the repository that tracks it.
type history struct {
	repo *git.Repo
	path string
	read Reader

	byBlob map[string][]string
}

// historyOf follows links, since the file may lie in a submodule or elsewhere in the checkout. It returns nil outside git.
func historyOf(ctx context.Context, file string, read Reader) *history {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	repo := git.Find(filepath.Dir(file))
	if repo == nil {
		return nil
	}
	path, err := filepath.Rel(repo.Root, file)
	if err != nil {
		return nil
	}
	return &history{repo: repo, path: repo.IndexPath(ctx, filepath.ToSlash(path)), read: read, byBlob: map[string][]string{"": nil}}
}

// settingsIn returns the settings of the file in each of some commits. A commit that does not exist has none.
func (h *history) settingsIn(ctx context.Context, revisions ...string) (all [][]string, _ error) {
	var names []string
	for _, revision := range revisions {
		names = append(names, revision+":"+h.path)
	}
	blobs, err := h.repo.Objects(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, blob := range blobs {
		if _, known := h.byBlob[blob.ID]; !known {
			content, err := h.repo.AsCheckedOut(ctx, h.path, blob.ID)
			if err != nil {
				return nil, err
			}
			h.byBlob[blob.ID] = h.read(content)
		}
		all = append(all, h.byBlob[blob.ID])
	}
	return all, nil
}

// tips names the commits that git may have taken the file from. A pull writes the file before it moves
// HEAD, and a stopped merge, a squash or git restore leaves the other side's lines uncommitted.
func (h *history) tips(ctx context.Context) ([]string, error) {
	refs, err := h.repo.Refs(ctx, "refs/heads", "refs/remotes")
	return append(slices.Sorted(maps.Values(refs)), "HEAD", "FETCH_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"), err
}

// committed lists the settings that the file has in any of the commits of [history.tips].
func (h *history) committed(ctx context.Context) ([]string, error) {
	tips, err := h.tips(ctx)
	if err != nil {
		return nil, err
	}
	versions, err := h.settingsIn(ctx, tips...)
	return slices.Concat(versions...), err
}

// added lists the settings that some commits have added.
func (h *history) added(ctx context.Context, commits []git.Step) (added []string, _ error) {
	var revisions []string
	for _, c := range commits {
		revisions = append(revisions, c.ID, c.Before)
	}
	versions, err := h.settingsIn(ctx, revisions...)
	for pair := range slices.Chunk(versions, 2) {
		for _, setting := range pair[0] {
			if !slices.Contains(pair[1], setting) {
				added = append(added, setting)
			}
		}
	}
	return added, err
}

// addedOnlyHere lists the settings that the user has committed in this clone, and that no fetched commit adds too.
func (h *history) addedOnlyHere(ctx context.Context) ([]string, error) {
	log, err := h.repo.Reflog(ctx)
	if err != nil {
		return nil, err
	}
	own, err := h.added(ctx, log.Committed)
	if err != nil || len(own) == 0 {
		return nil, err
	}
	tips, err := h.tips(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := h.repo.Commits(ctx, git.Range{Revisions: tips, Paths: []string{h.path}, AllChanges: true, IgnoreMissing: true})
	if err != nil {
		return nil, err
	}
	var fetched []git.Step
	for _, id := range changes {
		if !log.Created[id] {
			fetched = append(fetched, git.Step{ID: id, Before: id + "^"})
		}
	}
	theirs, err := h.added(ctx, fetched)
	return slices.DeleteFunc(own, func(setting string) bool { return slices.Contains(theirs, setting) }), err
}
