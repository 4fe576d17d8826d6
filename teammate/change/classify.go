package change

// This file classifies the files of a change, and says which version of each file a proof's trees use.

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/config"
)

// Classifier classifies the paths of one task's change.
type Classifier struct {
	repo    *git.Repo
	tests   []string // the team's globs
	harness []string
	scripts []string // that the checks run
}

// NewClassifier returns the classifier for a task.
func NewClassifier(repo *git.Repo, team *config.Team, t *schema.Task) Classifier {
	sorter := Classifier{repo: repo, tests: team.Tests, harness: team.Harness}
	for _, check := range team.Checks {
		sorter.scripts = append(sorter.scripts, scriptsOf(check.Run)...)
	}
	for _, check := range t.Checks {
		sorter.scripts = append(sorter.scripts, scriptsOf(check)...)
	}
	return sorter
}

// KindOf classifies a path by its name: as team.yaml says, or else by convention.
func (s Classifier) KindOf(file string) Kind {
	switch {
	case schema.Match(s.harness, file):
		return Harness
	case schema.Match(s.tests, file):
		return Tests
	}
	return conventionalKind(file)
}

// memoize returns a function that calls f once for each text.
func memoize[T any](f func(string) T) func(string) T {
	known := map[string]T{}
	return func(text string) T {
		if _, ok := known[text]; !ok {
			known[text] = f(text)
		}
		return known[text]
	}
}

// File is one path of a change.
type File struct {
	git.Delta
	Kind         Kind
	Dependencies bool // it is harness, and only what the project depends on has changed
	Local        bool // and a new dependency is on the project's own files, which could replace a test runner or its assertions

	// A source file may end in its tests. newTests is then its old code with the new tests, and oldTests its new code with the old tests.
	newTests, oldTests git.Entry
}

func (f File) hasInlineTests() bool { return f.newTests.Exists() }

// Classify returns the files in which two trees differ, each with its kind. flags are for git's diff.
func (s Classifier) Classify(ctx context.Context, base, tree string, flags ...string) (files Files, _ error) {
	deltas, err := s.repo.Deltas(ctx, base, tree, flags...)
	if err != nil {
		return nil, fmt.Errorf("listing the changed files: %w", err)
	}
	for _, d := range deltas {
		f := File{Delta: d, Kind: s.KindOf(d.Path)}
		if err := s.classifyByContent(ctx, base, &f); err != nil {
			return nil, fmt.Errorf("classifying %s: %w", d.Path, err)
		}
		files = append(files, f)
	}
	return files, ctx.Err() // an interrupted lookup reads as a missing file
}

// versions returns a file's text before and after the change.
func (s Classifier) versions(ctx context.Context, f *File) (before, after string, _ error) {
	before, oldErr := s.repo.Text(ctx, f.Old)
	after, newErr := s.repo.Text(ctx, f.New)
	return before, after, cmp.Or(oldErr, newErr)
}

// runners are the modules that Python would import from a project's root, in place of the real ones.
var runners = []string{"pytest.py", "pytest", "_pytest", "unittest.py", "unittest", "doctest.py"}

// classifyByContent corrects the kind of a file whose name is not enough to tell.
func (s Classifier) classifyByContent(ctx context.Context, base string, f *File) error {
	isNew := !f.Old.Exists()
	switch {
	case f.Kind == Harness:
		return s.findDependencies(ctx, base, f)
	case f.Kind == Tests && isNew && strings.HasSuffix(f.Path, "_test.go"):
		return s.findTestMain(ctx, f)
	case f.Kind == Tests:
	case isNew && schema.Match(runners, f.Path), !isNew && s.isCheckScript(ctx, base, f.Path):
		f.Kind = Harness
	case slices.Contains(s.scripts, f.Path) && namedLikeTest(f.Path): // a check that fails because its script is missing proves nothing
		f.Kind = Tests
	case path.Ext(f.Path) == ".rs" && f.Old.IsFile() && f.New.IsFile():
		return s.splitRust(ctx, f)
	}
	return nil
}

// findTestMain classifies a Go file as harness if it decides whether its package's tests run at all.
func (s Classifier) findTestMain(ctx context.Context, f *File) error {
	text, err := s.repo.Text(ctx, f.New)
	if strings.Contains(text, "\nfunc TestMain(") {
		f.Kind = Harness
	}
	return err
}

// Files is the classified paths of a change.
type Files []File

// Where returns the files that match a condition.
func (all Files) Where(matches func(File) bool) Files {
	return slices.DeleteFunc(slices.Clone(all), func(f File) bool { return !matches(f) })
}

// Of returns the files of a kind.
func (all Files) Of(kind Kind) Files { return all.Where(func(f File) bool { return f.Kind == kind }) }

// Paths lists the files' paths.
func (all Files) Paths() (paths []string) {
	for _, f := range all {
		paths = append(paths, f.Path)
	}
	return paths
}

// WithoutCode returns the entries that give the base the change's tests and harness.
func (all Files) WithoutCode() map[string]git.Entry {
	entries := map[string]git.Entry{}
	for _, f := range all {
		switch {
		case f.hasInlineTests():
			entries[f.Path] = f.newTests
		case f.Kind == Tests || f.Kind == Harness:
			entries[f.Path] = f.New
		}
	}
	return entries
}

// Touched returns the harness that the change touches, and the old tests that it edits or deletes.
func (all Files) Touched() Files {
	return all.Where(func(f File) bool {
		return f.Kind == Harness || f.Kind == Tests && f.Old.Exists() || f.oldTests.Exists()
	})
}

// NewTests returns the files of tests that the change adds.
func (all Files) NewTests() Files {
	return all.Where(func(f File) bool { return f.Kind == Tests && !f.Old.Exists() })
}

// Restored returns the entries that undo what the change does to these tests and this harness.
func (all Files) Restored() map[string]git.Entry {
	entries := map[string]git.Entry{}
	for _, f := range all {
		entries[f.Path] = f.Old
		if f.oldTests.Exists() {
			entries[f.Path] = f.oldTests
		}
	}
	return entries
}
