package trust

// This file asks git where the settings in a file came from.

import (
	"path/filepath"
	"slices"
	"strings"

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
func historyOf(file string, read Reader) *history {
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
	return &history{repo: repo, path: repo.Spelling(filepath.ToSlash(path)), read: read, byBlob: map[string][]string{"": nil}}
}

// settingsIn returns the settings of the file in each of some commits. One that does not exist has none.
func (h *history) settingsIn(revisions ...string) (all [][]string, _ error) {
	blobs, err := h.repo.BlobsAt(h.path, revisions)
	if err != nil {
		return nil, err
	}
	for _, blob := range blobs {
		if _, known := h.byBlob[blob]; !known {
			content, err := h.repo.AsCheckedOut(h.path, blob)
			if err != nil {
				return nil, err
			}
			h.byBlob[blob] = h.read(content)
		}
		all = append(all, h.byBlob[blob])
	}
	return all, nil
}

// settingsFromGit lists the settings in the content that are no uncommitted edit of the user's.
func (h *history) settingsFromGit(content []byte) ([]string, error) {
	// A merge that has stopped leaves the other side's lines uncommitted.
	versions, err := h.settingsIn("HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")
	if err != nil {
		return nil, err
	}
	committed, now := slices.Concat(versions...), h.read(content)
	if !slices.ContainsFunc(now, func(setting string) bool { return !slices.Contains(committed, setting) }) {
		return committed, nil
	}
	// So do git checkout BRANCH -- FILE and git merge --squash, with a file that is whole in another commit.
	tips, err := h.repo.Run("for-each-ref", "--format=%(objectname)", "refs/remotes")
	if err != nil {
		return nil, err
	}
	blobs, err := h.repo.BlobsAt(h.path, append(strings.Fields(tips), "FETCH_HEAD"))
	if err != nil {
		return nil, err
	}
	staged, err := h.repo.BlobsAt(h.path, []string{""})
	if err != nil || staged[0] == "" || !slices.Contains(blobs, staged[0]) {
		return committed, err
	}
	copied, err := h.settingsIn("")
	return slices.Concat(committed, slices.Concat(copied...)), err
}

// settingsCommittedHere lists the settings that a commit of the user's, in this clone, has added.
func (h *history) settingsCommittedHere() (added []string, _ error) {
	commits, err := h.repo.OwnCommits()
	if err != nil {
		return nil, err
	}
	var revisions []string
	for _, c := range commits {
		revisions = append(revisions, c.ID, c.Before)
	}
	versions, err := h.settingsIn(revisions...)
	for pair := range slices.Chunk(versions, 2) {
		for _, setting := range pair[0] {
			if !slices.Contains(pair[1], setting) {
				added = append(added, setting)
			}
		}
	}
	return added, err
}
