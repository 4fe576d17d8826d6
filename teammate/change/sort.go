package change

// This file sorts the files of a change, and says what each of the trees of a proof takes from them.

import (
	"context"
	"path"
	"slices"
	"strings"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/config"
)

// Sorter sorts the paths of one task's change.
type Sorter struct {
	repo    *git.Repo
	tests   []string // the team's globs
	harness []string
	scripts []string // that the checks run
}

// NewSorter returns the sorter for a task.
func NewSorter(repo *git.Repo, team *config.Team, t *schema.Task) Sorter {
	sorter := Sorter{repo: repo, tests: team.Tests, harness: team.Harness}
	for _, check := range team.Checks {
		sorter.scripts = append(sorter.scripts, scriptsOf(check.Run)...)
	}
	for _, check := range t.Checks {
		sorter.scripts = append(sorter.scripts, scriptsOf(check)...)
	}
	return sorter
}

// KindOf sorts a path by its name: as the team says, else by convention.
func (s Sorter) KindOf(file string) Kind {
	switch {
	case schema.Match(s.harness, file):
		return Harness
	case schema.Match(s.tests, file):
		return Tests
	}
	return conventionalKind(file)
}

// remembering returns [Sorter.KindOf] for one who asks about the same paths many times.
func (s Sorter) remembering() func(file string) Kind {
	known := map[string]Kind{}
	return func(file string) Kind {
		if known[file] == "" {
			known[file] = s.KindOf(file)
		}
		return known[file]
	}
}

// File is one path of a change.
type File struct {
	git.Delta
	Kind         Kind
	Dependencies bool // it is harness, and only what the project depends on has changed
	Local        bool // and among that is something of the project's own, which may stand in for a runner or its assertions

	// A source file may end in its tests. Then these are its old code with the new tests, and the other way round.
	newTests, oldTests git.Entry
}

func (f File) hasInlineTests() bool { return f.newTests.Exists() }

// Sort returns how two trees differ, with the kind of each path.
func (s Sorter) Sort(ctx context.Context, base, tree string) (Files, error) {
	deltas, err := s.repo.Deltas(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	return s.sortAll(ctx, base, deltas)
}

func (s Sorter) sortAll(ctx context.Context, base string, deltas []git.Delta) (files Files, err error) {
	for _, d := range deltas {
		f := File{Delta: d, Kind: s.KindOf(d.Path)}
		if err := s.lookCloser(ctx, base, &f); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// runners are the modules that Python would take from the top of a project, in place of the real ones.
var runners = []string{"pytest.py", "pytest", "_pytest", "unittest.py", "unittest", "doctest.py"}

// lookCloser sorts the files whose name does not tell all.
func (s Sorter) lookCloser(ctx context.Context, base string, f *File) error {
	isNew := !f.Old.Exists()
	switch {
	case f.Kind == Harness:
		return s.findDependencies(ctx, base, f)
	case f.Kind == Tests && isNew && strings.HasSuffix(f.Path, "_test.go"):
		return s.findTestMain(ctx, f)
	case f.Kind == Tests:
	case isNew && schema.Match(runners, f.Path), !isNew && s.isCheckScript(ctx, base, f.Path):
		f.Kind = Harness
	case slices.Contains(s.scripts, f.Path) && namedAsJudge(f.Path): // that it was missing proves nothing
		f.Kind = Tests
	case path.Ext(f.Path) == ".rs" && f.Old.IsFile() && f.New.IsFile():
		return s.splitRust(ctx, f)
	}
	return nil
}

// findTestMain takes a Go file for harness if it decides whether its package's tests run at all.
func (s Sorter) findTestMain(ctx context.Context, f *File) error {
	text, err := s.repo.Text(ctx, f.New)
	if strings.Contains(text, "\nfunc TestMain(") {
		f.Kind = Harness
	}
	return err
}

// Files is the sorted paths of a change.
type Files []File

// Where returns the files that something holds for.
func (all Files) Where(holds func(File) bool) Files {
	return slices.DeleteFunc(slices.Clone(all), func(f File) bool { return !holds(f) })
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

// PutBack returns the entries that undo what the change does to these tests and this harness.
func (all Files) PutBack() map[string]git.Entry {
	entries := map[string]git.Entry{}
	for _, f := range all {
		entries[f.Path] = f.Old
		if f.oldTests.Exists() {
			entries[f.Path] = f.oldTests
		}
	}
	return entries
}
