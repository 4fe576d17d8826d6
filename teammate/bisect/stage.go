package bisect

// This file tries the command on one commit.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/check"
	"baton/teammate/prose"
	"baton/teammate/tasks"
)

// A result is how the command ends on a commit.
type result int

const (
	untried result = iota
	passed
	failed
	untestable // setup fails there, or the command says so
)

// exitUntestable means what it does to git bisect run.
const exitUntestable = 125

type flakyError struct{ commit string }

func (e flakyError) Error() string { return "the command both passes and fails on " + e.commit }

// A stage runs the command in the sandbox, on clean copies of commits.
type stage struct {
	repo      *git.Repo
	rehearsal *check.Rehearsal
	script    string
	head      string
	extras    map[string]git.Entry // the person's files that git does not track
	progress  func(string)

	results map[string]result
	outputs map[string]string
	slowest time.Duration
}

func openStage(ctx context.Context, s *tasks.Service, command string, progress func(string)) (*stage, error) {
	repo := s.Ledger.Repo
	if repo == nil || repo.Resolve(ctx, "HEAD") == "" {
		return nil, schema.Refuse(schema.BadInput, "run it in a git repository that has some", "there are no commits to try")
	}
	st := &stage{
		repo: repo, script: command, head: repo.Resolve(ctx, "HEAD"), progress: progress,
		results: map[string]result{}, outputs: map[string]string{},
	}
	if folder := presentFolder(repo); folder != "." {
		st.script = "cd ./" + prose.ShellQuote(folder) + " || exit\n" + command
	}
	var err error
	st.extras, err = untrackedFiles(ctx, s)
	if err != nil {
		return nil, err
	}
	st.rehearsal, err = s.Checks(tasks.Baton, nil).Rehearse(ctx, st.head, schema.Role{})
	return st, err
}

// presentFolder returns the folder of the checkout that this process is in, or else its top.
func presentFolder(repo *git.Repo) string {
	dir, _ := os.Getwd()
	dir, _ = filepath.EvalSymlinks(dir)
	folder, err := filepath.Rel(repo.Root, dir)
	if err != nil || !filepath.IsLocal(folder) {
		return "."
	}
	return filepath.ToSlash(folder)
}

// untrackedFiles stores the small files that git neither tracks nor ignores. One may be the test that shows the fault.
func untrackedFiles(ctx context.Context, s *tasks.Service) (map[string]git.Entry, error) {
	const (
		most    = 200
		largest = 1 << 20
	)
	repo := s.Ledger.Repo
	paths, err := repo.Files(ctx, git.Untracked|git.SkipIgnored)
	if err != nil {
		return nil, err
	}
	entries := map[string]git.Entry{}
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(repo.Root, path))
		if err != nil || !info.Mode().IsRegular() || info.Size() > largest || strings.HasPrefix(path, ".baton/") || path == s.Ledger.Name {
			continue
		}
		if len(entries) == most {
			s.Ledger.WarnIf(fmt.Errorf("only the first %d files that git does not track are there when the command is tried", most))
			break
		}
		entries[path], err = store(ctx, repo, path, info.Mode())
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func store(ctx context.Context, repo *git.Repo, path string, mode os.FileMode) (git.Entry, error) {
	text, err := os.ReadFile(filepath.Join(repo.Root, path))
	if err != nil {
		return git.Entry{}, err
	}
	if mode&0o100 != 0 {
		return repo.Store(ctx, git.Executable, string(text))
	}
	return repo.Store(ctx, "", string(text))
}

// result returns how the command ends on a commit, which it tries unless it has.
func (s *stage) result(ctx context.Context, commit string) (result, error) {
	if r := s.results[commit]; r != untried {
		return r, nil
	}
	r, words, err := s.try(ctx, commit)
	if err != nil {
		return untried, err
	}
	s.results[commit] = r
	subject, _ := s.repo.Describe(ctx, commit, "%s") // it only helps the eye
	s.progress(fmt.Sprintf("%3d. %.7s %-7s %s", len(s.results), commit, words, schema.Line(subject, 70)))
	return r, nil
}

func (s *stage) try(ctx context.Context, commit string) (_ result, words string, _ error) {
	const shownOutput = 1200
	files, err := s.repo.Amend(ctx, commit, s.extras)
	if err != nil {
		return untried, "", err
	}
	if err := s.rehearsal.MoveTo(ctx, commit, files); err != nil {
		return untried, "", err
	}
	began := time.Now()
	tried, err := s.rehearsal.Check(ctx, s.script)
	s.slowest = max(s.slowest, time.Since(began))
	switch {
	case schema.Code(err) == schema.CodeSetupFailed:
		s.outputs[commit] = err.Error()
		return untestable, "skipped", nil
	case err != nil:
		return untried, "", err
	case tried.Fault == "":
		return passed, "passes", nil
	}
	output := fmt.Sprintf("%s\n[%s]\n%s", strings.TrimSpace(prose.Tail(tried.Output, shownOutput)), tried.Fault, tried.Advice)
	s.outputs[commit] = schema.Mask(strings.TrimSpace(output))
	if tried.ExitCode == exitUntestable {
		return untestable, "skipped", nil
	}
	return failed, "fails", nil
}

// confirm tries commits again, more often if the command is quick. One result that differs is a [flakyError].
func (s *stage) confirm(ctx context.Context, commits ...string) error {
	const (
		quick                 = 3 * time.Second
		quickTimes, slowTimes = 5, 2
	)
	times := slowTimes
	if s.slowest < quick {
		times = quickTimes
	}
	for _, commit := range commits {
		s.progress(fmt.Sprintf("     %.7s again, %d times, in case it is flaky", commit, times))
		for range times {
			r, _, err := s.try(ctx, commit)
			if err != nil {
				return err
			}
			if r != s.results[commit] {
				return flakyError{commit}
			}
		}
	}
	return nil
}

func (s *stage) cannotTry(commit string) error {
	return fmt.Errorf("the command cannot be tried on commit %.7s: %s", commit, cmp.Or(s.outputs[commit], "setup fails"))
}
