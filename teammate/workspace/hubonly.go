package workspace

// This file finds what a joined machine cannot lay out as the hub does: submodules, and files that git filters, as LFS does.

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"baton/ledger/git"
	"baton/schema"
)

const mostVerdicts = 4096

// verdicts caches [Home.HubOnly] by repository and tree. Every member of every machine asks at each event.
var verdicts struct {
	sync.Mutex
	why map[[2]string]string
}

// HubOnly says why only this machine can lay out a commit or a tree, or returns "".
func (h Home) HubOnly(ctx context.Context, rev string) string {
	why, err := h.hubOnly(ctx, rev)
	if err != nil {
		return "its files could not be listed: " + schema.Line(err.Error(), 300)
	}
	return why
}

func (h Home) hubOnly(ctx context.Context, rev string) (string, error) {
	verdicts.Lock()
	defer verdicts.Unlock()
	tree, err := h.repo.TreeOf(ctx, rev)
	if err != nil {
		return "", err
	}
	key := [2]string{h.repo.Common, tree}
	if why, known := verdicts.why[key]; known {
		return why, nil
	}
	why, err := h.findHubOnly(ctx, tree)
	if err != nil {
		return "", err
	}
	if verdicts.why == nil || len(verdicts.why) >= mostVerdicts {
		verdicts.why = map[[2]string]string{}
	}
	verdicts.why[key] = why
	return why, nil
}

func (h Home) findHubOnly(ctx context.Context, tree string) (string, error) {
	entries, err := h.repo.Entries(ctx, tree)
	if err != nil {
		return "", err
	}
	paths := slices.Sorted(maps.Keys(entries))
	if i := slices.IndexFunc(paths, func(path string) bool { return entries[path].IsSubmodule() }); i >= 0 {
		return hubOnlyReason(Stray{Path: paths[i], Kind: Unpublished}), nil
	}
	filtered, err := h.filteredPaths(ctx, tree, paths)
	if err != nil || len(filtered) == 0 {
		return "", err
	}
	return hubOnlyReason(Stray{Path: filtered[0], Kind: Filtered}), nil
}

func hubOnlyReason(s Stray) string {
	path := schema.Line(s.Path, 200)
	if s.Kind == Filtered {
		return fmt.Sprintf("joined machines get no LFS files or other git filters, and `%s` needs one", path)
	}
	return fmt.Sprintf("joined machines get no submodules, and `%s` belongs to one", path)
}

// HubOnly says why work that was received cannot be finished on its machine, or returns "". paths are what had to be left out for that.
func (f Files) HubOnly() (why string, paths []string) {
	for _, stray := range f.Strays {
		if stray.Optional() {
			continue
		}
		if why == "" {
			why = hubOnlyReason(stray)
		}
		paths = append(paths, stray.Path)
	}
	return why, paths
}

// filteredAmong returns the changes that write a file that has a filter in a tree.
func (h Home) filteredAmong(ctx context.Context, tree string, deltas []git.Delta) (filtered []git.Delta, _ error) {
	written := map[string]git.Delta{}
	for _, d := range deltas {
		if d.New.IsFile() {
			written[d.Path] = d
		}
	}
	paths, err := h.filteredPaths(ctx, tree, slices.Sorted(maps.Keys(written)))
	for _, path := range paths {
		filtered = append(filtered, written[path])
	}
	return filtered, err
}

// filteredPaths returns the paths to which the attributes of a tree, or the user's own, give a filter.
func (h Home) filteredPaths(ctx context.Context, tree string, paths []string) (filtered []string, _ error) {
	if len(paths) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "baton-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	repo := h.repo.Over(h.repo.Root, filepath.Join(dir, "index"))
	if _, err := repo.Run(ctx, "read-tree", tree); err != nil {
		return nil, err
	}
	out, err := repo.Pipe(ctx, strings.Join(paths, "\x00")+"\x00", "check-attr", "--cached", "-z", "--stdin", "filter")
	if err != nil {
		return nil, err
	}
	for words := strings.Split(out, "\x00"); len(words) >= 3; words = words[3:] { // the path, the attribute and its value
		if !slices.Contains([]string{"unspecified", "unset", "set", ""}, words[2]) {
			filtered = append(filtered, words[0])
		}
	}
	return filtered, nil
}
