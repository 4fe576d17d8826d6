package worktree

// This file fills submodules from the person's clones of them, and finds edits inside them.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

const modulesFile = ".gitmodules"

// clone returns the person's clone of the submodule at a path, or nil if they have not made one.
func (h Home) clone(path string) *git.Repo {
	dir := filepath.Join(h.repo.Root, path)
	if repo := git.Find(dir); repo != nil && repo.Root == dir {
		return repo
	}
	kept := filepath.Join(h.repo.Common, "modules", path) // as when a sparse checkout leaves it out
	if disk.Exists(filepath.Join(kept, "HEAD")) {
		return &git.Repo{Root: h.repo.Root, Dir: kept, Common: kept}
	}
	return nil
}

func (t *Tree) submoduleIndex(path string) string {
	return t.index() + "-" + schema.Sum([]byte(path))[:16]
}

// fillSubmodules checks out each submodule that the person has, at its recorded commit.
func (f *filling) fillSubmodules() error {
	f.Submodules = nil
	if !disk.Exists(filepath.Join(f.Root, modulesFile)) {
		return nil
	}
	entries, err := f.list()
	if err != nil {
		return err
	}
	return f.fillAll("", entries)
}

func (f *filling) fillAll(under string, entries map[string]git.Entry) error {
	for path, e := range entries {
		if !e.IsSubmodule() {
			continue
		}
		f.Submodules = append(f.Submodules, under+path)
		if err := f.fillSubmodule(under+path, e.Hash); err != nil {
			return fmt.Errorf("the submodule %s: %w", under+path, err)
		}
	}
	slices.Sort(f.Submodules)
	return nil
}

func (f *filling) fillSubmodule(path, commit string) error {
	root := filepath.Join(f.Root, path)
	clone := f.home.clone(path)
	if clone == nil {
		return emptyFolder(root)
	}
	if err := obtain(clone, commit); err != nil {
		return err
	}
	index := f.submoduleIndex(path)
	_ = os.Remove(index + ".lock") // a git that was killed leaves it
	repo := clone.WithOwnFilters().Over(root, index)
	if _, err := repo.Run("read-tree", "--reset", "-u", commit); err != nil {
		return err
	}
	if _, err := repo.Run(f.cleanSubmodule(path)...); err != nil {
		return err
	}
	dir, err := borrow(clone, root, commit, f.Name)
	if err != nil {
		return err
	}
	if err := copyIndex(index, filepath.Join(dir, "index")); err != nil {
		return err
	}
	entries, err := clone.Entries(commit)
	if err != nil {
		return err
	}
	return f.fillAll(path+"/", entries)
}

// cleanSubmodule returns the command that removes what does not belong in a submodule.
func (f *filling) cleanSubmodule(path string) []string {
	clean := []string{"clean", "-ffdqx"}
	for _, left := range f.Setup.Left {
		if inside, ok := strings.CutPrefix(left, path+"/"); ok {
			clean = append(clean, "-e", exactPattern(inside))
		}
	}
	return clean
}

func emptyFolder(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o755)
}

// obtain sees that the person's clone has a commit. It fetches only objects, and moves no ref.
func obtain(clone *git.Repo, commit string) error {
	if clone.Resolve(commit) != "" {
		return nil
	}
	_, err := clone.Run("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "origin", commit)
	if err != nil {
		return fmt.Errorf("neither your clone of it nor its origin has the commit %.12s: %w", commit, err)
	}
	return nil
}

// surveySubmodule adds what differs, inside a submodule, from the commit that it stands at.
func (t *Tree) surveySubmodule(path string, found *survey) error {
	root := filepath.Join(t.Root, path)
	if resolved, err := filepath.EvalSymlinks(root); err != nil || resolved != root {
		return nil // it has been removed or replaced, which the change itself shows
	}
	clone := t.home.clone(path)
	if clone == nil {
		found.strays = append(found.strays, unfilled(path, root)...)
		return nil
	}
	index := t.submoduleIndex(path)
	repo := clone.WithOwnFilters().Over(root, index+".now")
	defer os.Remove(index + ".now")
	_ = copyIndex(index, index+".now") // without it, git only reads more
	if head := headOf(root); head != "" {
		if obtain(clone, head) != nil {
			found.strays = append(found.strays, Stray{Path: path, Kind: Unpublished})
			return nil
		}
		if _, err := repo.Run("read-tree", "--reset", head); err != nil {
			return err
		}
	}
	status, err := statusOf(repo)
	if err != nil {
		return err
	}
	found.addInside(path, status, t.Setup.Left)
	return nil
}

// headOf returns the commit that the repository in root says it stands at, or "". It only reads files.
func headOf(root string) string {
	own := git.Find(root)
	if own == nil || own.Root != root {
		return ""
	}
	return own.Head()
}

// unfilled returns a stray if files have been put in a submodule that nobody has cloned.
func unfilled(path, root string) []Stray {
	files, _ := os.ReadDir(root)
	if len(files) == 0 || disk.Exists(filepath.Join(root, ".git")) {
		return nil
	}
	return []Stray{{Path: path + "/" + files[0].Name(), Kind: InSubmodule}}
}

func (s *survey) addInside(submodule string, status status, left []string) {
	for _, path := range status.ignored {
		s.ignored = append(s.ignored, submodule+"/"+path)
	}
	for _, path := range slices.Concat(status.changed, status.untracked) {
		path = submodule + "/" + path
		if litter(path) == "" && holder(left, path) == "" {
			s.strays = append(s.strays, Stray{Path: path, Kind: InSubmodule})
		}
	}
}

// declaredSubmodules lists the paths that the worktree's .gitmodules names.
func (t *Tree) declaredSubmodules() (paths []string) {
	file := filepath.Join(t.Root, modulesFile)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	entries, _ := t.home.repo.List("config", "-z", "--file", file, "--get-regexp", `^submodule\..*\.path$`) // it fails if there are none
	for _, entry := range entries {
		_, path, _ := strings.Cut(entry, "\n")
		paths = append(paths, path)
	}
	return paths
}
