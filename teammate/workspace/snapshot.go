package workspace

// This file turns a worktree's files into a git tree.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

// Files is a git tree, how it differs from some base, and what was kept out of it.
type Files struct {
	Tree    string
	Changed []string
	Strays  []Exclusion
	Notes   []string // on other things that the author may miss in it
}

// Bounds say what may be part of a change.
type Bounds struct {
	Forbidden []string // globs
	Requested []string // paths that the user has named, which are no by-product
}

// Snapshot stores what the author has changed since base as a git tree. The caller holds the worktree's lock.
func (t *Tree) Snapshot(ctx context.Context, base string, bounds Bounds) (Files, error) {
	found, err := t.scan(ctx, bounds.Requested...)
	if err != nil {
		return Files{}, err
	}
	files, err := Without(ctx, t.manager.repo, base, found.tree, bounds.Forbidden, t.Setup.Changed...)
	files.Strays = append(files.Strays, found.strays...)
	files.Notes = t.notes(found)
	return files, err
}

// Without returns a tree with some paths as they were: those that match a glob as in base, and those
// that are as setup left them as they were before.
func Without(ctx context.Context, repo *git.Repo, base, tree string, never []string, bySetup ...git.Delta) (Files, error) {
	deltas, err := repo.Deltas(ctx, base, tree)
	if err != nil {
		return Files{}, err
	}
	files := Files{Tree: tree}
	back := map[string]git.Entry{}
	setupChanges := map[string]git.Delta{}
	for _, d := range bySetup {
		setupChanges[d.Path] = d
	}
	for _, d := range deltas {
		setupChange, isSetups := setupChanges[d.Path]
		switch {
		case isSetups && setupChange.New == d.New:
			back[d.Path] = setupChange.Old
		case schema.Match(never, d.Path):
			back[d.Path] = d.Old
			files.Strays = append(files.Strays, Exclusion{Path: d.Path, Kind: OffLimits})
		}
		if entry, putBack := back[d.Path]; !putBack || entry != d.Old {
			files.Changed = append(files.Changed, d.Path)
		}
	}
	files.Tree, err = repo.Amend(ctx, tree, back)
	return files, err
}

// notes describes what the author made that git would not add.
func (t *Tree) notes(found scan) (notes []string) {
	const most = 8
	var written []string
	for _, path := range found.ignored {
		bySetup := slices.Contains(t.Setup.Left, path) && strings.HasSuffix(path, "/")
		if t.writtenSinceReady(path) && !bySetup && cacheOf(path) == "" && len(written) < most {
			written = append(written, "`"+path+"`")
		}
	}
	if len(written) > 0 {
		notes = append(notes, "it leaves out what git ignores: "+strings.Join(written, ", "))
	}
	if !t.Linked && disk.Exists(filepath.Join(t.Root, ".git", "refs", "stash")) {
		notes = append(notes, "it leaves out what is in the author's stash")
	}
	return notes
}

// A scan lists all that a worktree holds.
type scan struct {
	tree    string // what git would add, but for the strays
	strays  []Exclusion
	ignored []string
	caches  []string
	patched bool // a file that a submodule tracks has been changed

	repositories []string // the directories of submodules and of nested repositories
	inside       []string // the paths in submodules that the author has changed
	originals    string   // if set, a directory that receives those files as they were
}

// A status is how files differ from an index.
type status struct {
	changed, untracked, ignored []string
	nested                      []string // the directories of the repositories whose files are among those
}

// statusOf runs no git inside a nested repository, whose settings may be a command's.
func statusOf(ctx context.Context, repo *git.Repo) (s status, err error) {
	entries, err := repo.Status(ctx, git.MovedSubmodules)
	for _, entry := range entries {
		switch entry.Code {
		case ' ':
		case '?':
			s.untracked = append(s.untracked, entry.Path)
		case '!':
			s.ignored = append(s.ignored, entry.Path)
		default:
			s.changed = append(s.changed, entry.Path)
		}
	}
	return s, err
}

func (t *Tree) scan(ctx context.Context, asked ...string) (scan, error) {
	return t.scanInto(ctx, scan{}, asked)
}

// scanInto works on a copy of the index, so that each scan starts from the files as they were checked out.
func (t *Tree) scanInto(ctx context.Context, found scan, asked []string) (_ scan, err error) {
	index := t.index() + ".now"
	defer os.Remove(index)
	_ = os.Remove(index + ".lock") // a git that was killed leaves it; if it stays, the next call fails
	if err := copyIndex(t.index(), index); err != nil {
		return found, fmt.Errorf("copying the worktree's index: %w", err)
	}
	repo, err := t.git(index)
	if err != nil {
		return found, err
	}
	submodules, err := t.removeUndeclared(ctx, repo)
	if err != nil {
		return found, err
	}
	now, err := t.statusWithNested(ctx, repo)
	if err != nil {
		return found, err
	}
	changed, err := t.touched(ctx, repo, now)
	if err != nil {
		return found, err
	}
	found.ignored = now.ignored
	found.repositories = now.nested
	if err := t.scanSubmodules(ctx, submodules, now.untracked, &found); err != nil {
		return found, err
	}
	if err := t.stageWork(ctx, repo, changed, now.untracked, asked, &found); err != nil {
		return found, err
	}
	// This call must come last: it fails if ctx has ended, so no conclusion from a cancelled call is returned.
	found.tree, err = repo.WriteTree(ctx)
	return found, err
}

// stageWork stages the changed files, and those of the untracked files that are work. It adds the others to found.
func (t *Tree) stageWork(ctx context.Context, repo *git.Repo, changed, untracked, asked []string, found *scan) error {
	forced, removed, err := t.ignoreOverrides(ctx, repo, found.ignored)
	if err != nil {
		return err
	}
	prepared := repo.WithWorktree(t.Root, t.index())
	tracked := func(dir string) ([]string, error) { return prepared.Files(ctx, git.Tracked, dir) }
	added, err := t.separateWork(untracked, forced, asked, tracked, found)
	if err != nil {
		return err
	}
	if err := repo.Add(ctx, slices.DeleteFunc(slices.Concat(changed, added), found.isUnpublished)); err != nil {
		return err
	}
	found.ignored = slices.DeleteFunc(found.ignored, func(path string) bool { return slices.Contains(forced, path) })
	return repo.Stage(ctx, removed)
}

// statusWithNested lists the files of a nested repository too, unless it is declared a submodule.
// git looks into such a directory once the index has something there.
func (t *Tree) statusWithNested(ctx context.Context, repo *git.Repo) (status, error) {
	var opened []string
	for {
		now, err := statusOf(ctx, repo)
		if err != nil {
			return now, err
		}
		now.nested = opened
		nested := slices.DeleteFunc(slices.Clone(now.untracked), func(path string) bool { return !strings.HasSuffix(path, "/") })
		if len(nested) == 0 {
			return now, nil
		}
		declared, err := t.declaredSubmodules(ctx)
		if err != nil {
			return now, err
		}
		entries := map[string]git.Entry{}
		empty, err := repo.Store(ctx, "", "")
		if err != nil {
			return now, err
		}
		for _, dir := range nested {
			if enclosing(declared, dir) == "" && !slices.Contains(opened, dir) {
				entries[dir+".baton-opener"] = empty // there is no such file, so it is removed again
				opened = append(opened, dir)
			}
		}
		if len(entries) == 0 {
			return now, nil
		}
		if err := repo.Stage(ctx, entries); err != nil {
			return now, err
		}
	}
}

// ignoreOverrides returns what the author has told git about files that it ignores: those to add all the same,
// and those to track no longer. The worktree's own index only names them, and no content is taken from it.
func (t *Tree) ignoreOverrides(ctx context.Context, repo *git.Repo, ignored []string) (forced []string, untracked map[string]git.Entry, _ error) {
	own := filepath.Join(t.Root, ".git", "index")
	if link := t.link(); t.Linked && link != nil {
		own = filepath.Join(link.Dir, "index")
	}
	if info, err := os.Lstat(own); err != nil || !info.Mode().IsRegular() || !info.ModTime().After(t.Ready) {
		return nil, nil, nil //nolint:nilerr // a command may remove its own index
	}
	theirs, err := repo.WithWorktree(t.Root, own).Files(ctx, git.Tracked|git.OnlyIgnored)
	if err != nil {
		return nil, nil, ctx.Err() // unless the call was cancelled, the file is not a valid index
	}
	for _, path := range theirs {
		info, err := os.Lstat(filepath.Join(t.Root, path))
		if err == nil && !info.IsDir() && enclosing(ignored, path) != "" {
			forced = append(forced, path)
		}
	}
	ours, err := repo.Files(ctx, git.Tracked|git.OnlyIgnored)
	untracked = map[string]git.Entry{}
	for _, path := range ours {
		if !slices.Contains(theirs, path) {
			untracked[path] = git.Entry{}
		}
	}
	return forced, untracked, err
}

// separateWork returns the new files that are work, and adds the rest to what was found.
// A file that the author has forced into git is the author's, whoever made it.
func (t *Tree) separateWork(untracked, forced, asked []string, tracked func(dir string) ([]string, error), found *scan) (work []string, _ error) {
	files := slices.Concat(untracked, forced)
	classifier := newClassifier(files, tracked)
	seen := map[string]bool{}
	for i, file := range files {
		isForced := i >= len(untracked)
		stray, byProduct := classifier.classify(file)
		if t.IsCopied(file) {
			stray = Exclusion{Path: file, Kind: CopiedFile}
			byProduct = true
		}
		wanted := stray.Kind != CopiedFile && slices.Contains(asked, strings.TrimSuffix(stray.Path, "/"))
		switch {
		case !isForced && t.untouched(file, byProduct):
			continue
		case !byProduct || wanted:
			work = append(work, file)
		case seen[stray.Path]:
		case stray.Kind == "":
			found.caches = append(found.caches, stray.Path)
		default:
			found.strays = append(found.strays, stray)
		}
		seen[stray.Path] = true
	}
	return work, classifier.err
}

// untouched reports whether a file was made by setup or copied, and the author has not changed it.
func (t *Tree) untouched(file string, byProduct bool) bool {
	left := enclosing(t.Setup.Left, file)
	if byProduct && strings.HasSuffix(left, "/") {
		return true
	}
	if left == "" && !t.IsCopied(file) {
		return false
	}
	info, err := os.Lstat(filepath.Join(t.Root, file))
	return err == nil && !info.ModTime().After(t.Ready)
}

// writtenSinceReady reports whether a file is newer than all that preparation wrote.
func (t *Tree) writtenSinceReady(file string) bool {
	info, err := os.Lstat(filepath.Join(t.Root, file))
	return err == nil && info.ModTime().After(t.Ready)
}
