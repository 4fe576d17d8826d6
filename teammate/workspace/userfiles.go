package workspace

// This file protects what the user has in a linked worktree and no commit holds: ignored files, a .env, an
// edit of a copied file, the history of a nested repository.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/ledger/disk"
)

const (
	backups      = "_kept"   // the directory, beside the worktrees, for files that could not stay in a worktree; no member can have this name
	movingSuffix = "-moving" // of a backup in it, while its worktree is being prepared
)

// restoredPath lists, with NULs, the user's files that were moved back after the last preparation. Their times do not tell them from setup's.
func (t *Tree) restoredPath() string { return filepath.Join(t.manager.stateDir(t.Name), "restored") }

// UserFiles lists the files and directories that would be lost with a linked worktree, although its work has been
// saved. never are the globs that no change can touch. The caller holds the worktree's lock.
func (t *Tree) UserFiles(ctx context.Context, never []string) ([]string, error) {
	files, _, err := t.userFiles(ctx, never)
	return files, err
}

// canHoldUserFiles reports whether the worktree is the user's, and has been prepared at least once.
func (t *Tree) canHoldUserFiles() bool {
	return t.Linked && !t.Gone() && !t.Ready.IsZero() && disk.Exists(t.index())
}

// userFiles is [Tree.UserFiles], and also returns the paths that no change can have.
func (t *Tree) userFiles(ctx context.Context, never []string) (files, excluded []string, err error) {
	if !t.canHoldUserFiles() {
		return nil, nil, nil
	}
	found, err := t.scan(ctx)
	if err != nil {
		return nil, nil, err
	}
	candidates, err := t.leftOut(ctx, found, never)
	if err != nil {
		return nil, nil, err
	}
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	files, err = t.byUser(root, candidates)
	if err != nil {
		return nil, nil, err
	}
	histories, err := t.histories(root, found)
	return outermost(append(files, histories...)), t.excluded(found), err
}

// excluded lists what git ignores, and the directories that setup made.
func (t *Tree) excluded(found scan) []string {
	made := slices.DeleteFunc(slices.Clone(t.Setup.Left), func(p string) bool { return !strings.HasSuffix(p, "/") })
	return outermost(slices.Concat(found.ignored, made))
}

// leftOut lists the paths that saving the work leaves out.
func (t *Tree) leftOut(ctx context.Context, found scan, never []string) ([]string, error) {
	strays := found.strays
	if t.Job.Base != "" {
		change, err := Without(ctx, t.manager.repo, t.Job.Base, found.tree, never, t.Setup.Changed...)
		if err != nil {
			return nil, err
		}
		strays = slices.Concat(strays, change.Strays)
	}
	paths := t.excluded(found)
	for _, stray := range strays {
		if stray.Optional() {
			paths = append(paths, stray.Path)
		}
	}
	return paths, nil
}

// byUser returns what is the user's at and under some paths: all of it, but of what baton put there only the files written since.
func (t *Tree) byUser(root *os.Root, paths []string) (files []string, err error) {
	restored, err := os.ReadFile(t.restoredPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	isRestored := map[string]bool{}
	for name := range strings.SplitSeq(string(restored), "\x00") {
		isRestored[name] = true
	}
	collect := func(name string, info fs.FileInfo) error {
		if cacheOf(name) == "" && (info.ModTime().After(t.Ready) || isRestored[name]) {
			files = append(files, name)
		}
		return nil
	}
	for _, top := range paths {
		switch {
		case cacheOf(top) != "" || !exists(root, top):
		case enclosing(t.Setup.Left, top) == "" && !t.IsCopied(top):
			files = append(files, path.Clean(top))
		default:
			if err := walkFiles(root, top, collect); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// histories lists the .git of each submodule and nested repository that may have commits or stashes of its own.
func (t *Tree) histories(root *os.Root, found scan) (paths []string, _ error) {
	for _, dir := range found.repositories {
		used := found.isUnpublished(dir)
		err := walkFiles(root, dir+".git/objects", func(_ string, info fs.FileInfo) error {
			used = used || info.ModTime().After(t.Ready)
			return nil
		})
		if err != nil {
			return nil, err
		}
		if used {
			paths = append(paths, dir+".git")
		}
	}
	return paths, nil
}

// outermost returns the paths in order, without those that lie in another.
func outermost(paths []string) (tops []string) {
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(a+"/", b+"/") })
	for _, p := range paths {
		if len(tops) == 0 || enclosing(tops[len(tops)-1:], p) == "" {
			tops = append(tops, p)
		}
	}
	return tops
}

// Backup is where the user's files are while their worktree is prepared again. The zero Backup has none.
type Backup struct {
	Interrupted string // a directory with the files of an earlier backup, whose process died; or ""

	source   *Tree // the worktree that the files came from
	dir      string
	paths    []string
	excluded []string // what no change could have in the worktree
}

// BackUpUserFiles moves the [Tree.UserFiles] out of the worktree of that name, if there is one. The caller holds its lock.
func (m Manager) BackUpUserFiles(ctx context.Context, name string, never []string) (b Backup, err error) {
	t := m.Find(name)
	parent := m.Dir
	if t != nil {
		parent = filepath.Dir(t.Root) // on the same file system
	}
	b.dir = filepath.Join(parent, backups, name+movingSuffix)
	if disk.Exists(b.dir) {
		if b.Interrupted, err = b.keep(); err != nil {
			return b, err
		}
	}
	if t == nil {
		return b, nil
	}
	b.source = t
	b.paths, b.excluded, err = t.userFiles(ctx, never)
	if err != nil {
		return b, err
	}
	for _, p := range b.paths {
		if err := move(t.Root, b.dir, p); err != nil {
			return b, fmt.Errorf("%w; the files before it are in %s", err, b.dir)
		}
	}
	return b, nil
}

// keep gives the backup's directory a name that no later backup takes.
func (b Backup) keep() (dir string, _ error) {
	dir = strings.TrimSuffix(b.dir, movingSuffix) + time.Now().Format("-20060102-150405.000000")
	return dir, os.Rename(b.dir, dir)
}

// Restore moves back the files whose place is free and that cannot become part of the next change.
// It returns the other paths, and the directory that has them. t is nil if the preparation failed or was
// cancelled. A teammate's worktree gets no files. Restore finishes even if ctx has ended.
func (b Backup) Restore(ctx context.Context, t *Tree) (dir string, left []string, err error) {
	if len(b.paths) == 0 {
		return "", nil, nil
	}
	if t == nil {
		t = b.source.manager.Find(b.source.Name)
	}
	var restored []string
	if t != nil && t.canHoldUserFiles() {
		restored, err = b.moveBack(context.WithoutCancel(ctx), t)
		if err != nil {
			return "", nil, fmt.Errorf("moving your files from %s back into the worktree: %w", b.dir, err)
		}
	}
	for _, p := range b.paths {
		if _, isBack := slices.BinarySearch(restored, p); !isBack {
			left = append(left, p)
		}
	}
	if len(left) > 0 {
		dir, err = b.keep()
		return dir, left, err
	}
	err = os.RemoveAll(b.dir)          // it has only empty directories
	_ = os.Remove(filepath.Dir(b.dir)) // it stays if it has other backups
	return "", nil, err
}

// moveBack returns, sorted, the paths that are in the worktree again.
func (b Backup) moveBack(ctx context.Context, t *Tree) (restored []string, err error) {
	var moved []string
	for _, p := range b.paths {
		if enclosing(b.excluded, p) == "" || !isFree(t.Root, p) {
			continue
		}
		if err := move(b.dir, t.Root, p); err != nil {
			return nil, err
		}
		moved = append(moved, p)
	}
	var excluded []string                      // if the worktree cannot be read, all files return to the backup
	if found, err := t.scan(ctx); err == nil { // the rules for ignoring may have changed
		excluded = t.excluded(found)
	}
	for _, p := range moved {
		if enclosing(excluded, p) != "" {
			restored = append(restored, p)
		} else if err := move(t.Root, b.dir, p); err != nil {
			return nil, err
		}
	}
	slices.Sort(restored)
	return restored, disk.WriteFile("job", t.restoredPath(), []byte(strings.Join(restored, "\x00")))
}

// isFree reports whether nothing is at a path, and all that is above it is real directories.
func isFree(root, name string) bool {
	if _, err := os.Lstat(filepath.Join(root, name)); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	dir := path.Dir(name)
	return dir == "." || isRealDirectory(filepath.Join(root, dir)) || isFree(root, dir)
}

func move(from, to, name string) error {
	target := filepath.Join(to, name)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	return os.Rename(filepath.Join(from, name), target)
}
