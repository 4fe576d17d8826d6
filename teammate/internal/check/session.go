package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/prose"
	"baton/teammate/internal/rule"
	"baton/teammate/internal/sandbox"
	"baton/teammate/internal/worktree"
)

// A session is some checks on one tree.
type session struct {
	runner      Runner
	task        string
	epoch       int    // the run in which a pass can be reused
	base, files string // what to check out; none to run in the person's folder
	hook        string
	offline     bool
	trusted     bool // its commands are the person's own, and are not confined

	tree     string
	borrowed *worktree.Tree
	release  func()
	outcome  Outcome
}

func (s *session) run(ctx context.Context, commands []string) (Outcome, error) {
	if len(commands) == 0 {
		return Outcome{}, nil
	}
	if s.files != "" {
		tree, err := s.runner.Site.Ledger.Repo.Run("rev-parse", s.files+"^{tree}")
		if err != nil {
			return Outcome{}, err
		}
		s.tree = tree
	}
	defer s.giveBack()
	for _, command := range commands {
		if s.recall(command) {
			continue
		}
		if err := s.runOne(ctx, command); err != nil || s.outcome.Failed != "" {
			return s.outcome, err
		}
	}
	return s.outcome, nil
}

func (s *session) memoPath(command string) string {
	site := s.runner.Site
	return filepath.Join(site.Ledger.Dir, "cache", "checks", strconv.Itoa(s.epoch), schema.Sum([]byte(s.tree+command+site.Team.Setup)))
}

// recall reuses a pass of the command on this tree, if there is one.
func (s *session) recall(command string) bool {
	note, _ := os.ReadFile(s.memoPath(command))
	words := strings.Fields(string(note))
	if s.tree == "" || len(words) != 2 {
		return false
	}
	output, _ := s.runner.Site.Ledger.Object(words[1])
	s.outcome.Output += string(output)
	s.outcome.Events = append(s.outcome.Events, words[0])
	return true
}

func (s *session) runOne(ctx context.Context, command string) error {
	dir := s.runner.Site.Ledger.Root
	shell := s.runner.Site.Shell(s.runner.Clerk.Name)
	if s.tree != "" {
		err := s.borrow(ctx)
		if schema.Code(err) != "" {
			s.outcome.Failed = err.Error()
			return nil
		}
		if err != nil {
			return err
		}
		dir = s.borrowed.Root
		shell = shell.In(dir)
	}
	shell.Offline = s.offline
	shell.Off = shell.Off || s.trusted
	shell.Env = append(shell.Env, "BATON_HOOK="+s.hook)
	result, err := shell.Run(ctx, dir, command, "")
	if err != nil {
		return err
	}
	return s.record(command, shell, result)
}

func (s *session) record(command string, shell sandbox.Shell, result sandbox.Result) error {
	name := command
	if command == preCommit {
		name = "the pre-commit hook"
	}
	verdict := cmp.Or(result.Fault, schema.Passed)
	output := fmt.Sprintf("$ %s\n%s\n[%s]\n", name, strings.TrimSpace(result.Output), verdict)
	e := s.runner.Clerk.Request(schema.Check, s.task, name)
	e.Actor = schema.Baton
	e.Role = ""
	e.Meta = map[string]string{schema.MetaResult: verdict, schema.MetaTree: s.tree}
	if shell.Unconfined() != nil {
		e.Meta[schema.MetaSandbox] = schema.Off
	}
	if err := s.runner.Clerk.Attach(&e, schema.Output, output); err != nil {
		return err
	}
	e, err := s.runner.Site.Ledger.Record(e)
	if err != nil {
		return err
	}
	s.outcome.Output += output
	s.outcome.Events = append(s.outcome.Events, schema.Ref(e.Seq))
	if result.Fault == "" {
		disk.Note(s.memoPath(command), schema.Ref(e.Seq)+" "+e.Artifacts[0].Hash)
		return nil
	}
	s.outcome.Failed = fmt.Sprintf("the check `%s` failed (%s):\n%s", name, result.Fault, prose.Tail(result.Output, 1500))
	judge := rule.Judge{Site: s.runner.Site, Clerk: s.runner.Clerk, Library: s.runner.Library, Task: s.task}
	for _, r := range s.runner.Library.Rules {
		if slices.Contains(r.Checks, command) {
			broken := fmt.Errorf("the rule %s (%s): %s", r.Name, schema.Line(r.Text, 200), s.outcome.Failed)
			s.outcome.Failed = judge.Hit(r.Name, rule.AtArtifact, broken).Error()
		}
	}
	return nil
}

// borrow takes a free worktree of those kept for checks, and fills it.
func (s *session) borrow(ctx context.Context) error {
	if s.borrowed != nil { // the last command may have changed files, as a formatter does
		_, err := s.borrowed.Run("read-tree", "--reset", "-u", s.tree)
		return err
	}
	const most = 256
	site := s.runner.Site
	for i := 1; i <= most; i++ {
		name := "_check-" + strconv.Itoa(i) // no member can have this name
		s.release = disk.TryLock(site.Home.LockPath(name))
		if s.release == nil {
			continue
		}
		order := worktree.Order{Commit: s.base, Files: s.files, Spotless: true}
		tree, err := site.Home.Prepare(ctx, name, order, site.Fittings(s.runner.Clerk.Name))
		s.borrowed = tree
		return err
	}
	return fmt.Errorf("no lock under %s can be taken", site.Ledger.Dir)
}

func (s *session) giveBack() {
	if s.release != nil {
		s.release()
	}
}
