package workspace

// This file accepts a tree that was made on another machine.

import (
	"cmp"
	"context"
	"slices"

	"baton/ledger/git"
	"baton/schema"
)

// Limits on the notes and exclusions that a machine reports. They are only displayed.
const (
	maxReported      = 64
	maxReportedBytes = 1000
)

var strayKinds = []ExclusionKind{Environment, Dependencies, Secrets, CopiedFile, OffLimits, InSubmodule, Unpublished}

// Received is [Tree.Snapshot] for files that another machine says are a snapshot. Their paths are
// worked out again, and whatever cannot be part of a change is taken out again.
func (m Manager) Received(ctx context.Context, base string, sent Files, bounds Bounds) (Files, error) {
	deltas, err := m.repo.Deltas(ctx, base, sent.Tree)
	if err != nil {
		return Files{}, err
	}
	back, strays, err := m.findExcluded(ctx, base, deltas, bounds.Requested)
	if err != nil {
		return Files{}, err
	}
	filtered, err := m.filteredAmong(ctx, sent.Tree, deltas)
	if err != nil {
		return Files{}, err
	}
	for _, d := range filtered { // the machine may have sent a pointer without its content, or content that should be a pointer
		if _, isOut := back[d.Path]; !isOut {
			back[d.Path] = d.Old
			strays = append(strays, Exclusion{Path: d.Path, Kind: Filtered})
		}
	}
	tree, err := m.repo.Amend(ctx, sent.Tree, back)
	if err != nil {
		return Files{}, err
	}
	files, err := Without(ctx, m.repo, base, tree, bounds.Forbidden)
	for _, stray := range sent.Strays[:min(len(sent.Strays), maxReported)] {
		if slices.Contains(strayKinds, stray.Kind) {
			strays = append(strays, Exclusion{Path: schema.Line(stray.Path, maxReportedBytes), Kind: stray.Kind})
		}
	}
	files.Strays = append(files.Strays, strays...)
	for _, note := range sent.Notes[:min(len(sent.Notes), maxReported)] {
		files.Notes = append(files.Notes, schema.Line(note, maxReportedBytes))
	}
	return files, err
}

// findExcluded finds the by-products among some changes, and what to put in their place.
func (m Manager) findExcluded(ctx context.Context, base string, deltas []git.Delta, asked []string) (back map[string]git.Entry, strays []Exclusion, _ error) {
	var added []string
	back = map[string]git.Entry{}
	for _, d := range deltas {
		switch {
		case d.New.IsSubmodule() && !m.hasCommit(ctx, d.Path, d.New.Hash):
			back[d.Path] = d.Old
			strays = append(strays, Exclusion{Path: d.Path, Kind: Unpublished})
		case !d.Old.Exists():
			added = append(added, d.Path)
			back[d.Path] = git.Entry{}
		}
	}
	var found scan
	blank := &Tree{manager: m} // nothing was copied into it, and no setup has run
	tracked := func(dir string) ([]string, error) { return m.repo.Paths(ctx, base, dir) }
	work, err := blank.separateWork(added, nil, asked, tracked, &found)
	for _, file := range work {
		delete(back, file)
	}
	return back, append(strays, found.strays...), cmp.Or(err, ctx.Err()) // hasCommit is false once ctx has ended
}

// hasCommit reports whether the user's clone of a submodule has a commit.
func (m Manager) hasCommit(ctx context.Context, submodule, commit string) bool {
	clone := m.clone(submodule)
	return clone != nil && clone.Resolve(ctx, commit) != ""
}
