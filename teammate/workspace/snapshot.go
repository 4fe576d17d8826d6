package workspace

// This file turns a worktree's files into a git tree.

import (
	"context"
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
	Strays  []Stray
	Notes   []string // on other things that the author may miss in it
}

// Bounds say what may be part of a change.
type Bounds struct {
	Never []string // globs
	Asked []string // paths that the person has named, which are no by-product
}

// Snapshot stores what the author has changed since base as a git tree. The caller holds the worktree's lock.
func (t *Tree) Snapshot(ctx context.Context, base string, bounds Bounds) (Files, error) {
	found, err := t.survey(ctx, bounds.Asked...)
	if err != nil {
		return Files{}, err
	}
	files, err := Without(ctx, t.home.repo, base, found.tree, bounds.Never, t.Setup.Changed...)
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
	fitted := map[string]git.Delta{}
	for _, d := range bySetup {
		fitted[d.Path] = d
	}
	for _, d := range deltas {
		fit, isFitted := fitted[d.Path]
		switch {
		case isFitted && fit.New == d.New:
			back[d.Path] = fit.Old
		case schema.Match(never, d.Path):
			back[d.Path] = d.Old
			files.Strays = append(files.Strays, Stray{Path: d.Path, Kind: OffLimits})
		}
		if entry, putBack := back[d.Path]; !putBack || entry != d.Old {
			files.Changed = append(files.Changed, d.Path)
		}
	}
	files.Tree, err = repo.Amend(ctx, tree, back)
	return files, err
}

// notes tells of what the author made, and git would not add.
func (t *Tree) notes(found survey) (notes []string) {
	const most = 8
	var written []string
	for _, path := range found.ignored {
		bySetup := slices.Contains(t.Setup.Left, path) && strings.HasSuffix(path, "/")
		if t.writtenSinceReady(path) && !bySetup && litter(path) == "" && len(written) < most {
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

// A survey is all that a worktree holds.
type survey struct {
	tree    string // what git would add, but for the strays
	strays  []Stray
	ignored []string
	litter  []string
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
	entries, err := repo.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching",
		"--ignore-submodules=dirty")
	for _, entry := range entries {
		path := entry[len("XY "):]
		switch entry[1] {
		case ' ':
		case '?':
			s.untracked = append(s.untracked, path)
		case '!':
			s.ignored = append(s.ignored, path)
		default:
			s.changed = append(s.changed, path)
		}
	}
	return s, err
}

func (t *Tree) survey(ctx context.Context, asked ...string) (survey, error) {
	return t.surveyInto(ctx, survey{}, asked)
}

// surveyInto works on a copy of the index, so that each survey starts from the files as they were laid out.
func (t *Tree) surveyInto(ctx context.Context, found survey, asked []string) (_ survey, err error) {
	index := t.index() + ".now"
	defer os.Remove(index)
	_ = os.Remove(index + ".lock") // a git that was killed leaves it
	if err := copyIndex(t.index(), index); err != nil {
		return found, err
	}
	repo := t.with(index)
	submodules, err := t.dissolve(ctx, repo)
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
	if err := t.surveySubmodules(ctx, submodules, now.untracked, &found); err != nil {
		return found, err
	}
	forced, untracked := t.despiteIgnore(ctx, repo, now.ignored)
	added := t.sift(now.untracked, forced, asked, t.tracksAnythingIn(ctx), &found)
	if err := add(ctx, repo, slices.DeleteFunc(slices.Concat(changed, added), found.isUnpublished)); err != nil {
		return found, err
	}
	if err := repo.Stage(ctx, untracked); err != nil {
		return found, err
	}
	found.ignored = slices.DeleteFunc(found.ignored, func(path string) bool { return slices.Contains(forced, path) })
	found.tree, err = repo.Run(ctx, "write-tree")
	return found, err
}

// add stages paths as git add would. The shorter go first, since a file may have become a folder.
func add(ctx context.Context, repo *git.Repo, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	slices.SortStableFunc(paths, func(a, b string) int { return len(a) - len(b) })
	var input strings.Builder
	for _, path := range paths {
		input.WriteString(strings.TrimSuffix(path, "/") + "\x00")
	}
	_, err := repo.Pipe(ctx, input.String(), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// statusWithNested lists the files of a nested repository too, unless it is declared a submodule.
// git looks into such a folder once the index has something there.
func (t *Tree) statusWithNested(ctx context.Context, repo *git.Repo) (status, error) {
	var openers []string
	for {
		now, err := statusOf(ctx, repo)
		if err != nil {
			return now, err
		}
		now.nested = openers
		nested := slices.DeleteFunc(slices.Clone(now.untracked), func(path string) bool { return !strings.HasSuffix(path, "/") })
		if len(nested) == 0 {
			return now, nil
		}
		declared := t.declaredSubmodules(ctx)
		entries := map[string]git.Entry{}
		empty, err := repo.Store(ctx, "", "")
		if err != nil {
			return now, err
		}
		for _, dir := range nested {
			if holder(declared, dir) == "" && !slices.Contains(openers, dir) {
				entries[dir+".baton-opener"] = empty // there is no such file, so it is removed again
				openers = append(openers, dir)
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

// despiteIgnore returns what the author has told git about files that it ignores: those to add all the same,
// and those to track no longer. The worktree's own index only names them, and no content is taken from it.
func (t *Tree) despiteIgnore(ctx context.Context, repo *git.Repo, ignored []string) (forced []string, untracked map[string]git.Entry) {
	own := filepath.Join(t.Root, ".git", "index")
	if link := t.link(); t.Linked && link != nil {
		own = filepath.Join(link.Dir, "index")
	}
	if info, err := os.Lstat(own); err != nil || !info.Mode().IsRegular() || !info.ModTime().After(t.Ready) {
		return nil, nil
	}
	trackedThoughIgnored := []string{"ls-files", "-z", "--cached", "--ignored", "--exclude-standard"}
	theirs, err := t.with(own).List(ctx, trackedThoughIgnored...)
	if err != nil { // it is no index
		return nil, nil
	}
	for _, path := range theirs {
		info, err := os.Lstat(filepath.Join(t.Root, path))
		if err == nil && !info.IsDir() && holder(ignored, path) != "" {
			forced = append(forced, path)
		}
	}
	ours, _ := repo.List(ctx, trackedThoughIgnored...)
	untracked = map[string]git.Entry{}
	for _, path := range ours {
		if !slices.Contains(theirs, path) {
			untracked[path] = git.Entry{}
		}
	}
	return forced, untracked
}

// sift returns the new files that are work, and adds the rest to what was found.
// A file that the author has forced into git is the author's, whoever made it.
func (t *Tree) sift(untracked, forced, asked []string, tracked func(dir string) bool, found *survey) (work []string) {
	files := slices.Concat(untracked, forced)
	sieve := newSieve(files, tracked)
	seen := map[string]bool{}
	for i, file := range files {
		isForced := i >= len(untracked)
		stray, byProduct := sieve.sort(file)
		if t.IsCopied(file) {
			stray = Stray{Path: file, Kind: CopiedFile}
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
			found.litter = append(found.litter, stray.Path)
		default:
			found.strays = append(found.strays, stray)
		}
		seen[stray.Path] = true
	}
	return work
}

// untouched reports whether a file is setup's or a copy, and none of the author's doing.
func (t *Tree) untouched(file string, byProduct bool) bool {
	left := holder(t.Setup.Left, file)
	if byProduct && strings.HasSuffix(left, "/") {
		return true
	}
	if left == "" && !t.IsCopied(file) {
		return false
	}
	info, err := os.Lstat(filepath.Join(t.Root, file))
	return err == nil && !info.ModTime().After(t.Ready)
}

// writtenSinceReady reports whether a file is newer than all that filling the worktree wrote.
func (t *Tree) writtenSinceReady(file string) bool {
	info, err := os.Lstat(filepath.Join(t.Root, file))
	return err == nil && info.ModTime().After(t.Ready)
}

// tracksAnythingIn returns a test of whether the files, as they were laid out, had any in a folder.
func (t *Tree) tracksAnythingIn(ctx context.Context) func(dir string) bool {
	known := map[string]bool{}
	return func(dir string) bool {
		if _, asked := known[dir]; !asked {
			files, _ := t.git().List(ctx, "ls-files", "-z", "--", dir)
			known[dir] = len(files) > 0
		}
		return known[dir]
	}
}
