package bisect

// This file tries the command on one commit.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"baton/ledger"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/check"
	"baton/teammate/prose"
)

// A result is how the command ends on a commit.
type result int

const (
	untried result = iota
	passed
	failed
	untestable // setup fails there, or the command says so
)

// exitUntestable has the same meaning as in git bisect run.
const exitUntestable = 125

type flakyError struct{ commit string }

func (e flakyError) Error() string { return "the command both passes and fails on " + e.commit }

// A tester runs the command in the sandbox, on clean copies of commits.
type tester struct {
	repo      *git.Repo
	rehearsal *check.DryRun
	script    string
	head      string
	untracked map[string]git.Entry // the user's files that git does not track
	progress  func(string)

	results map[string]result
	outputs map[string]string
	slowest time.Duration
}

func newTester(ctx context.Context, runner check.Runner, command string, progress func(string)) (*tester, error) {
	repo := runner.Ledger.Repo
	if repo == nil || repo.Resolve(ctx, "HEAD") == "" {
		return nil, schema.Refuse(schema.BadInput, "run it in a git repository that has commits", "there are no commits to try")
	}
	st := &tester{
		repo: repo, script: command, head: repo.Resolve(ctx, "HEAD"), progress: progress,
		results: map[string]result{}, outputs: map[string]string{},
	}
	if subdir := currentDir(repo); subdir != "." {
		st.script = "cd ./" + prose.ShellQuote(subdir) + " || exit\n" + command
	}
	var err error
	st.untracked, err = untrackedFiles(ctx, runner.Ledger)
	if err != nil {
		return nil, err
	}
	st.rehearsal, err = runner.BeginDryRun(ctx, st.head, schema.Role{})
	return st, err
}

// currentDir returns the directory of the checkout that this process is in, or else its top.
func currentDir(repo *git.Repo) string {
	dir, _ := os.Getwd() // after an error here or on the next line, Rel fails
	dir, _ = filepath.EvalSymlinks(dir)
	subdir, err := filepath.Rel(repo.Root, dir)
	if err != nil || !filepath.IsLocal(subdir) {
		return "."
	}
	return filepath.ToSlash(subdir)
}

// untrackedFiles stores the small files that git neither tracks nor ignores. Such a file may be the test that shows the bug.
func untrackedFiles(ctx context.Context, l *ledger.Ledger) (map[string]git.Entry, error) {
	const (
		most    = 200
		largest = 1 << 20
	)
	repo := l.Repo
	paths, err := repo.Files(ctx, git.Untracked|git.SkipIgnored)
	if err != nil {
		return nil, err
	}
	entries := map[string]git.Entry{}
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(repo.Root, path))
		if err != nil || !info.Mode().IsRegular() || info.Size() > largest || strings.HasPrefix(path, ".baton/") || path == l.Name {
			continue
		}
		if len(entries) == most {
			l.WarnIf(fmt.Errorf("only the first %d files that git does not track are there when the command is tried", most))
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
		return git.Entry{}, fmt.Errorf("reading an untracked file: %w", err)
	}
	if mode&0o100 != 0 {
		return repo.Store(ctx, git.Executable, string(text))
	}
	return repo.Store(ctx, "", string(text))
}

// result returns how the command ends on a commit, and runs the command only the first time.
func (s *tester) result(ctx context.Context, commit string) (result, error) {
	if r := s.results[commit]; r != untried {
		return r, nil
	}
	r, words, err := s.try(ctx, commit)
	if err != nil {
		return untried, err
	}
	s.results[commit] = r
	subject, _ := s.repo.Describe(ctx, commit, "%s") // the subject is only for display
	s.progress(fmt.Sprintf("%3d. %.7s %-7s %s", len(s.results), commit, words, schema.Line(subject, 70)))
	return r, nil
}

func (s *tester) try(ctx context.Context, commit string) (_ result, words string, _ error) {
	const shownOutput = 1200
	files, err := s.repo.Amend(ctx, commit, s.untracked)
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
func (s *tester) confirm(ctx context.Context, commits ...string) error {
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
