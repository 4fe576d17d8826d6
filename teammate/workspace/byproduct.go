package workspace

// This file tells work from what only comes with it.

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Stray is something in a worktree that cannot be part of a change.
type Stray struct {
	Path string
	Kind StrayKind
}

// StrayKind says why something cannot be part of a change.
type StrayKind string

// The kinds of stray, each in words that follow its path.
const (
	Environment  StrayKind = "is a virtual environment"
	Dependencies StrayKind = "is a folder of dependencies"
	Secrets      StrayKind = "is a file for secrets"
	CopiedFile   StrayKind = "was copied from the person's checkout"
	OffLimits    StrayKind = "is baton's own"
	InSubmodule  StrayKind = "lies in a submodule, which is another repository"
	Unpublished  StrayKind = "is a submodule at a commit that its origin lacks"
	Filtered     StrayKind = "needs a git filter of the hub's, such as LFS"
)

// Optional reports whether the change is whole without the stray.
func (s Stray) Optional() bool {
	return s.Kind != InSubmodule && s.Kind != Unpublished && s.Kind != Filtered
}

func (s Stray) String() string { return fmt.Sprintf("`%s` %s", s.Path, s.Kind) }

// caches are the names of what tools leave as they run, which is nobody's work even where .gitignore is silent.
var caches = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store", ".coverage"}

// dependencyFolders are the names of the folders that installers fill.
var dependencyFolders = []string{"node_modules", "bower_components", ".pnpm-store", "site-packages", "__pypackages__", ".tox", ".nox", ".gradle"}

// signs are the files by which a folder shows that a tool made it. A cache has no kind.
var signs = map[string]StrayKind{
	"pyvenv.cfg":             Environment,
	"conda-meta/history":     Environment,
	"composer/installed.php": Dependencies,
	"CACHEDIR.TAG":           "",
}

// through returns the path down to its first part that has one of the names, or "".
func through(file string, names []string) string {
	parts := strings.SplitAfter(file, "/")
	for i, part := range parts {
		if slices.Contains(names, strings.TrimSuffix(part, "/")) {
			return strings.Join(parts[:i+1], "")
		}
	}
	return ""
}

// litter returns the cache that a file is, or lies in; or "".
func litter(file string) string { return through(file, caches) }

// IsInstalled reports whether a path is, or lies in, a folder that an installer fills.
func IsInstalled(file string) bool { return through(file, dependencyFolders) != "" }

// holdsSecrets reports whether a file's name is one that is kept for a machine's own secrets.
func holdsSecrets(file string) bool {
	name := path.Base(file)
	template := []string{".example", ".sample", ".template", ".dist", ".defaults", ".schema", ".tpl"}
	return (name == ".env" || strings.HasPrefix(name, ".env.")) && !slices.Contains(template, path.Ext(name))
}

// A sieve sorts new files.
type sieve struct {
	made    map[string]StrayKind  // the folders that a tool has signed
	tracked func(dir string) bool // whether the project keeps such a folder in git
}

func newSieve(untracked []string, tracked func(dir string) bool) sieve {
	s := sieve{made: map[string]StrayKind{}, tracked: tracked}
	for _, file := range untracked {
		for sign, kind := range signs {
			if dir, ok := strings.CutSuffix(file, "/"+sign); ok && s.made[dir+"/"] == "" {
				s.made[dir+"/"] = kind
			}
		}
	}
	return s
}

// sort returns the by-product that a new file belongs to, if it does. A cache has no kind.
func (s sieve) sort(file string) (_ Stray, byProduct bool) {
	for i, r := range file {
		if r != '/' {
			continue
		}
		dir := file[:i+1]
		if kind, made := s.made[dir]; made && !s.tracked(dir) {
			return Stray{Path: dir, Kind: kind}, true
		}
	}
	if dir := through(file, dependencyFolders); dir != "" && !s.tracked(dir) {
		return Stray{Path: dir, Kind: Dependencies}, true
	}
	if cache := litter(file); cache != "" {
		return Stray{Path: cache}, true
	}
	return Stray{Path: file, Kind: Secrets}, holdsSecrets(file)
}
