package workspace

// This file takes in a tree that was made on another machine.

import (
	"context"
	"slices"

	"baton/ledger/git"
	"baton/schema"
)

// What a machine says of its own files is only shown, so it is kept short.
const (
	mostTold    = 64
	mostTelling = 1000 // bytes
)

var strayKinds = []StrayKind{Environment, Dependencies, Secrets, CopiedFile, OffLimits, InSubmodule, Unpublished}

// Received is [Tree.Snapshot] for files that another machine says are a snapshot. Their paths are
// worked out again, and whatever cannot be part of a change is taken out again.
func (h Home) Received(ctx context.Context, base string, sent Files, bounds Bounds) (Files, error) {
	deltas, err := h.repo.Deltas(ctx, base, sent.Tree)
	if err != nil {
		return Files{}, err
	}
	back, strays := h.unfit(ctx, base, deltas, bounds.Asked)
	filtered, err := h.filteredAmong(ctx, sent.Tree, deltas)
	if err != nil {
		return Files{}, err
	}
	for _, d := range filtered { // the machine may have sent a pointer without its content, or content that should be a pointer
		if _, isOut := back[d.Path]; !isOut {
			back[d.Path] = d.Old
			strays = append(strays, Stray{Path: d.Path, Kind: Filtered})
		}
	}
	tree, err := h.repo.Amend(ctx, sent.Tree, back)
	if err != nil {
		return Files{}, err
	}
	files, err := Without(ctx, h.repo, base, tree, bounds.Never)
	for _, stray := range sent.Strays[:min(len(sent.Strays), mostTold)] {
		if slices.Contains(strayKinds, stray.Kind) {
			strays = append(strays, Stray{Path: schema.Line(stray.Path, mostTelling), Kind: stray.Kind})
		}
	}
	files.Strays = append(files.Strays, strays...)
	for _, note := range sent.Notes[:min(len(sent.Notes), mostTold)] {
		files.Notes = append(files.Notes, schema.Line(note, mostTelling))
	}
	return files, err
}

// unfit finds the by-products among some changes, and what to put in their place.
func (h Home) unfit(ctx context.Context, base string, deltas []git.Delta, asked []string) (back map[string]git.Entry, strays []Stray) {
	var added []string
	back = map[string]git.Entry{}
	for _, d := range deltas {
		switch {
		case d.New.IsSubmodule() && !h.hasCommit(ctx, d.Path, d.New.Hash):
			back[d.Path] = d.Old
			strays = append(strays, Stray{Path: d.Path, Kind: Unpublished})
		case !d.Old.Exists():
			added = append(added, d.Path)
			back[d.Path] = git.Entry{}
		}
	}
	var found survey
	blank := &Tree{home: h} // nothing was copied into it, and no setup has run
	for _, work := range blank.sift(added, nil, asked, h.tracksAnythingIn(ctx, base), &found) {
		delete(back, work)
	}
	return back, append(strays, found.strays...)
}

// hasCommit reports whether the person's clone of a submodule has a commit.
func (h Home) hasCommit(ctx context.Context, submodule, commit string) bool {
	clone := h.clone(submodule)
	return clone != nil && clone.Resolve(ctx, commit) != ""
}

// tracksAnythingIn returns a test of whether a commit has any file in a folder.
func (h Home) tracksAnythingIn(ctx context.Context, commit string) func(dir string) bool {
	known := map[string]bool{}
	return func(dir string) bool {
		if _, asked := known[dir]; !asked {
			files, _ := h.repo.List(ctx, "ls-tree", "-z", "--name-only", commit, "--", dir)
			known[dir] = len(files) > 0
		}
		return known[dir]
	}
}
