package workspace

// This file tells an author's work from by-products, such as caches and dependencies.

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Exclusion is something in a worktree that cannot be part of a change.
type Exclusion struct {
	Path string
	Kind ExclusionKind
}

// ExclusionKind says why something cannot be part of a change.
type ExclusionKind string

// The kinds of exclusion, each in words that follow its path.
const (
	Environment  ExclusionKind = "is a virtual environment"
	Dependencies ExclusionKind = "is a directory of dependencies"
	Secrets      ExclusionKind = "is a file for secrets"
	CopiedFile   ExclusionKind = "was copied from the user's checkout"
	OffLimits    ExclusionKind = "is baton's own"
	InSubmodule  ExclusionKind = "lies in a submodule, which is another repository"
	Unpublished  ExclusionKind = "is a submodule at a commit that its origin lacks"
	Filtered     ExclusionKind = "needs a git filter of the hub's, such as LFS"
)

// Optional reports whether the change is whole without the excluded path.
func (s Exclusion) Optional() bool {
	return s.Kind != InSubmodule && s.Kind != Unpublished && s.Kind != Filtered
}

func (s Exclusion) String() string { return fmt.Sprintf("`%s` %s", s.Path, s.Kind) }

// caches are the names of the files that tools leave as they run. They are never work, even if .gitignore omits them.
var caches = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store", ".coverage"}

// dependencyDirs are the names of the directories that installers make.
var dependencyDirs = []string{"node_modules", "bower_components", ".pnpm-store", "site-packages", "__pypackages__", ".tox", ".nox", ".gradle"}

// markerFiles are the files by which a directory shows that a tool made it. A cache has no kind.
var markerFiles = map[string]ExclusionKind{
	"pyvenv.cfg":             Environment,
	"conda-meta/history":     Environment,
	"composer/installed.php": Dependencies,
	"CACHEDIR.TAG":           "",
}

// prefixNamed returns the path down to its first part that has one of the names, or "".
func prefixNamed(file string, names []string) string {
	parts := strings.SplitAfter(file, "/")
	for i, part := range parts {
		if slices.Contains(names, strings.TrimSuffix(part, "/")) {
			return strings.Join(parts[:i+1], "")
		}
	}
	return ""
}

// cacheOf returns the cache that a file is, or lies in; or "".
func cacheOf(file string) string { return prefixNamed(file, caches) }

// IsInstalled reports whether a path is, or lies in, a directory that an installer makes.
func IsInstalled(file string) bool { return prefixNamed(file, dependencyDirs) != "" }

// holdsSecrets reports whether a file's name is one that is kept for a machine's own secrets.
func holdsSecrets(file string) bool {
	name := path.Base(file)
	template := []string{".example", ".sample", ".template", ".dist", ".defaults", ".schema", ".tpl"}
	return (name == ".env" || strings.HasPrefix(name, ".env.")) && !slices.Contains(template, path.Ext(name))
}

// A classifier finds the by-products among new files.
type classifier struct {
	made  map[string]ExclusionKind           // the directories that hold a marker file
	list  func(dir string) ([]string, error) // the tracked files in a directory
	known map[string]bool                    // the answers of tracked
	err   error                              // of the first lookup that failed
}

func newClassifier(untracked []string, list func(dir string) ([]string, error)) *classifier {
	s := &classifier{made: map[string]ExclusionKind{}, list: list, known: map[string]bool{}}
	for _, file := range untracked {
		for sign, kind := range markerFiles {
			if dir, ok := strings.CutSuffix(file, "/"+sign); ok && s.made[dir+"/"] == "" {
				s.made[dir+"/"] = kind
			}
		}
	}
	return s
}

// classify returns the by-product that a new file belongs to, if it does. A cache has no kind.
func (s *classifier) classify(file string) (_ Exclusion, byProduct bool) {
	for i, r := range file {
		if r != '/' {
			continue
		}
		dir := file[:i+1]
		if kind, made := s.made[dir]; made && !s.tracked(dir) {
			return Exclusion{Path: dir, Kind: kind}, true
		}
	}
	if dir := prefixNamed(file, dependencyDirs); dir != "" && !s.tracked(dir) {
		return Exclusion{Path: dir, Kind: Dependencies}, true
	}
	if cache := cacheOf(file); cache != "" {
		return Exclusion{Path: cache}, true
	}
	return Exclusion{Path: file, Kind: Secrets}, holdsSecrets(file)
}

// tracked reports whether the project keeps a directory in git. It looks up each directory once.
func (s *classifier) tracked(dir string) bool {
	if _, asked := s.known[dir]; !asked {
		files, err := s.list(dir)
		s.known[dir] = len(files) > 0
		s.err = cmp.Or(s.err, err)
	}
	return s.known[dir]
}
