package workspace

// This file finds what an author has done to submodules.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
)

// removeUndeclared removes from an index the submodules that .gitmodules no longer names, so that their
// contents count as ordinary files. It returns the others.
func (t *Tree) removeUndeclared(ctx context.Context, repo *git.Repo) (remaining []string, err error) {
	if len(t.Submodules) == 0 {
		return nil, nil
	}
	declared, err := t.declaredSubmodules(ctx)
	if err != nil {
		return nil, err
	}
	var dissolved []string
	entries := map[string]git.Entry{}
	for _, path := range t.Declared {
		if slices.Contains(t.Submodules, path) && !slices.Contains(declared, path) {
			dissolved = append(dissolved, path)
			entries[path] = git.Entry{}
		}
	}
	remaining = slices.DeleteFunc(slices.Clone(t.Submodules), func(path string) bool { return enclosing(dissolved, path) != "" })
	return remaining, repo.Stage(ctx, entries)
}

// scanSubmodules adds what differs inside some submodules, and inside the new ones among the untracked paths.
func (t *Tree) scanSubmodules(ctx context.Context, paths, untracked []string, found *scan) error {
	for _, path := range untracked {
		if dir, isRepository := strings.CutSuffix(path, "/"); isRepository {
			paths = append(paths, dir)
		}
	}
	for _, path := range paths {
		if err := t.scanSubmodule(ctx, path, found); err != nil {
			return fmt.Errorf("the submodule %s: %w", path, err)
		}
	}
	return nil
}

// scanSubmodule adds what differs, inside a submodule, from the commit that the change records for it.
func (t *Tree) scanSubmodule(ctx context.Context, path string, found *scan) error {
	root := filepath.Join(t.Root, path)
	if !isRealDirectory(root) {
		return nil // it has been removed or replaced, which the change itself shows
	}
	found.repositories = append(found.repositories, path+"/")
	head := ""
	own := repositoryAt(root)
	if own != nil {
		head = own.Head()
	}
	source, published := t.manager.sourceOf(ctx, path, own, head)
	if source == nil {
		files, err := filesIn(root)
		t.addInside(path, status{untracked: files}, found)
		return err
	}
	if !published {
		found.strays = append(found.strays, Exclusion{Path: path, Kind: Unpublished})
		head = t.recordedCommit(ctx, path, source)
	}
	index := t.submoduleIndex(path)
	filtered, err := source.WithOwnFilters(ctx)
	if err != nil {
		return err
	}
	repo := filtered.WithWorktree(root, index+".now")
	defer os.Remove(index + ".now")
	_ = copyIndex(index, index+".now") // without it, git only reads more
	if head != "" {
		if err := repo.ReadTree(ctx, head); err != nil {
			return err
		}
	}
	status, err := statusOf(ctx, repo)
	if err != nil {
		return err
	}
	status.changed, err = t.touched(ctx, repo, status)
	if err != nil {
		return err
	}
	t.addInside(path, status, found)
	if found.originals == "" {
		return nil
	}
	return repo.Export(ctx, status.changed, filepath.Join(found.originals, path))
}

// recordedCommit returns the commit at which a submodule was checked out, if source has that commit; or "".
func (t *Tree) recordedCommit(ctx context.Context, path string, source *git.Repo) string {
	commit := t.manager.repo.WithWorktree(t.Root, t.index()).StagedID(ctx, path)
	if commit == "" { // the submodule is new, or lies in another
		return ""
	}
	return source.Resolve(ctx, commit)
}

// sourceOf returns a repository of the user's that can read a submodule's commit, or nil, and whether others can get
// that commit too. Of a clone that a command has made, only the objects are read, and the settings are not.
func (m Manager) sourceOf(ctx context.Context, path string, own *git.Repo, head string) (_ *git.Repo, published bool) {
	if clone := m.clone(path); clone != nil {
		return clone, head == "" || ensureCommit(ctx, clone, head) == nil
	}
	if head == "" {
		return nil, false
	}
	repo := m.repo.With("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(filepath.Join(own.Common, "objects")))
	revisions := []string{head}
	for _, id := range own.Fetched() {
		revisions = append(revisions, "^"+id)
	}
	history := repo.With("GIT_SHALLOW_FILE=" + filepath.Join(own.Common, "shallow"))
	unfetched, err := history.Commits(ctx, git.Range{Revisions: revisions, Max: 1, IgnoreMissing: true})
	return repo, err == nil && len(unfetched) == 0
}

// filesIn lists what has been put in a submodule that nobody has cloned.
func filesIn(root string) (names []string, err error) {
	files, err := os.ReadDir(root)
	for _, file := range files {
		if file.Name() != ".git" {
			names = append(names, file.Name())
		}
	}
	return names, err
}

func (s *scan) isUnpublished(path string) bool {
	return slices.Contains(s.strays, Exclusion{Path: strings.TrimSuffix(path, "/"), Kind: Unpublished})
}

// addInside adds what differs in a submodule to what was found. Setup may have built or patched something there.
func (t *Tree) addInside(submodule string, status status, found *scan) {
	found.patched = found.patched || len(status.changed) > 0
	for _, path := range status.ignored {
		found.ignored = append(found.ignored, submodule+"/"+path)
	}
	for i, path := range slices.Concat(status.changed, status.untracked) {
		path = submodule + "/" + path
		edited := i < len(status.changed) && t.writtenSinceReady(path)
		bySetup := enclosing(t.Setup.Left, path) != "" && !edited
		if cacheOf(path) != "" || bySetup {
			continue
		}
		if installed := i >= len(status.changed) && IsInstalled(strings.TrimPrefix(path, submodule)); !installed {
			found.inside = append(found.inside, path)
		}
		if !found.isUnpublished(submodule) { // otherwise the commit is what has to be undone
			found.strays = append(found.strays, Exclusion{Path: path, Kind: InSubmodule})
		}
	}
}

// isRealDirectory reports whether a path is a directory, and leads through no symbolic link.
func isRealDirectory(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == path && disk.IsDir(path)
}
