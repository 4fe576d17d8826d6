package workspace

// This file finds what a joined machine cannot check out as the hub does: submodules, and files that git filters, as LFS does.

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"baton/ledger/git"
	"baton/schema"
)

const maxHubOnlyCache = 4096

// hubOnlyCache caches [Manager.HubOnly] by repository and tree. Every member of every machine asks at each event.
var hubOnlyCache struct {
	sync.Mutex
	why map[[2]string]string
}

// HubOnly says why only this machine can check out a commit or a tree, or returns "".
func (m Manager) HubOnly(ctx context.Context, rev string) string {
	why, err := m.hubOnly(ctx, rev)
	if err != nil {
		return "its files could not be listed: " + schema.Line(err.Error(), 300)
	}
	return why
}

func (m Manager) hubOnly(ctx context.Context, rev string) (string, error) {
	hubOnlyCache.Lock()
	defer hubOnlyCache.Unlock()
	tree, err := m.repo.TreeOf(ctx, rev)
	if err != nil {
		return "", err
	}
	key := [2]string{m.repo.Common, tree}
	if why, known := hubOnlyCache.why[key]; known {
		return why, nil
	}
	why, err := m.findHubOnly(ctx, tree)
	if err != nil {
		return "", err
	}
	if hubOnlyCache.why == nil || len(hubOnlyCache.why) >= maxHubOnlyCache {
		hubOnlyCache.why = map[[2]string]string{}
	}
	hubOnlyCache.why[key] = why
	return why, nil
}

func (m Manager) findHubOnly(ctx context.Context, tree string) (string, error) {
	entries, err := m.repo.Entries(ctx, tree)
	if err != nil {
		return "", err
	}
	paths := slices.Sorted(maps.Keys(entries))
	if i := slices.IndexFunc(paths, func(path string) bool { return entries[path].IsSubmodule() }); i >= 0 {
		return hubOnlyReason(Exclusion{Path: paths[i], Kind: Unpublished}), nil
	}
	filtered, err := m.filteredPaths(ctx, tree, paths)
	if err != nil || len(filtered) == 0 {
		return "", err
	}
	return hubOnlyReason(Exclusion{Path: filtered[0], Kind: Filtered}), nil
}

func hubOnlyReason(s Exclusion) string {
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
func (m Manager) filteredAmong(ctx context.Context, tree string, deltas []git.Delta) (filtered []git.Delta, _ error) {
	written := map[string]git.Delta{}
	for _, d := range deltas {
		if d.New.IsFile() {
			written[d.Path] = d
		}
	}
	paths, err := m.filteredPaths(ctx, tree, slices.Sorted(maps.Keys(written)))
	for _, path := range paths {
		filtered = append(filtered, written[path])
	}
	return filtered, err
}

// filteredPaths returns the paths to which the attributes of a tree, or the user's own, give a filter.
func (m Manager) filteredPaths(ctx context.Context, tree string, paths []string) (filtered []string, _ error) {
	filters, err := m.repo.Attribute(ctx, tree, "filter", paths...)
	for _, path := range paths {
		if !slices.Contains([]string{"unset", "set", ""}, filters[path]) {
			filtered = append(filtered, path)
		}
	}
	return filtered, err
}
