package check

// This file runs one command on one tree, and records it.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/sandbox"
	"baton/teammate/workspace"
)

// Session is the checks of one submission or landing. It keeps a worktree for them until it ends.
type Session struct {
	Hasty bool // a failure is not tried again

	runner Runner
	task   *schema.Task
	stage  Stage
	role   schema.Role
	proof  string // what the person asks for
	memo   *memo
	warms  bool // its checks are those at the start of a run

	worktree string // its name, once there is one
	release  func()
}

// End gives the session's worktree back. It takes one again if it needs to.
func (s *Session) End() {
	if s.release != nil {
		s.release()
		s.release = nil
	}
}

// The trees of a proof, as a check's event names them. The change itself has no mark.
const (
	treeA = "a"
	treeB = "b"
	treeC = "c"
)

// A subject is what a command runs on.
type subject struct {
	head, tree string // with no tree, it is the person's folder
	mark       string
	trusted    bool // its commands are the person's own, and are not confined
}

func (s *Session) subject(ctx context.Context, head, files, mark string) (subject, error) {
	tree, err := s.runner.Site.Ledger.Repo.TreeOf(ctx, files)
	return subject{head: head, tree: tree, mark: mark}, err
}

// A probe is a check or a hook.
type probe struct {
	name, command string
	input         string
	env           []string
	reads         []string // the user's files that it needs
	programs      []string // the user's commands that it runs
}

// A result is how a probe ended.
type result struct {
	schema.Run
	output   string // as it is recorded
	ran      sandbox.Result
	span     span
	advice   string
	setupErr error     // it could not be run, since setup failed
	away     *returned // nil unless a checker ran it
}

// try returns how a check ends on a tree. What is known already is not run again.
func (s *Session) try(ctx context.Context, on subject, p probe) (result, error) {
	if on.tree == "" {
		return s.confirm(ctx, on, p)
	}
	key := schema.Sum(fmt.Appendln(nil, on.tree, s.role.Offline, p.command, p.env, p.programs))
	unlock, err := s.memo.lock(ctx, key)
	if err != nil {
		return result{}, err
	}
	defer unlock()
	known, ok := s.memo.recall(key)
	if ok && (known.Verdict == schema.Green || on.mark != "") { // a change that has failed may pass another time
		output, _ := s.runner.Site.Ledger.Object(known.Output)
		return result{Run: known, output: string(output)}, nil
	}
	r, err := s.confirm(ctx, on, p)
	if err == nil && (r.Verdict != schema.Unclear || on.mark != "") {
		s.memo.note(key, r.Run)
	}
	return r, err
}

// confirm runs a probe, and if that fails, runs it again.
func (s *Session) confirm(ctx context.Context, on subject, p probe) (result, error) {
	first, crowded, err := s.run(ctx, on, p, false)
	if err != nil || first.setupErr != nil {
		return first, err
	}
	if first.Verdict == schema.Green {
		s.memo.notePass(p.command, first.span)
	}
	once := s.onceWillDo(on, first.ran, crowded)
	if err := s.record(ctx, on, p, &first, nil); err != nil || once {
		return first, err
	}
	second, stillCrowded, err := s.run(ctx, on, p, s.mustBeAlone(on, p, first.ran))
	if err != nil || second.setupErr != nil {
		return second, err
	}
	meta := map[string]string{schema.MetaAgain: schema.Ref(first.Event)}
	if stillCrowded {
		meta[schema.MetaBeside] = schema.Yes
	}
	switch {
	case second.Verdict == schema.Green && crowded:
		s.memo.noteClash(p.command)
	case second.Verdict == schema.Green:
		second.Flaky = true
		meta[schema.MetaFlaky] = schema.Yes
	case failed(first.ran) && failed(second.ran):
		second.Verdict = schema.Red
	}
	return second, s.record(ctx, on, p, &second, meta)
}

// onceWillDo reports whether a probe's first result stands.
func (s *Session) onceWillDo(on subject, first sandbox.Result, crowded bool) bool {
	// A model is told of a failure, and that costs it nothing. Nor is time spent twice on what only ran out of it.
	costless := s.stage == AtSubmit && on.mark == "" && s.task.Exec == ""
	return first.Fault == "" || s.Hasty || !crowded && (costless || first.ExitCode < 0)
}

// mustBeAlone reports whether a probe that has failed is to be repeated with nothing beside it, for which the
// whole team waits. Every proven task fails on B, and nobody is blamed for that.
func (s *Session) mustBeAlone(on subject, p probe, first sandbox.Result) bool {
	return on.mark != treeB || !failed(first) || !s.memo.bearsCompany(p.command)
}

// failed reports whether a command ended by itself, and not well. A shell tells of a kill with this status.
func failed(r sandbox.Result) bool {
	const killed = 128 + 9
	return r.ExitCode > 0 && r.ExitCode != killed
}

// run runs a probe once, and says whether another ran beside it.
func (s *Session) run(ctx context.Context, on subject, p probe, alone bool) (_ result, crowded bool, _ error) {
	if r, crowded, sent := s.runAway(ctx, on, p, alone); sent {
		return r, crowded, nil
	}
	r := result{Run: schema.Run{Verdict: schema.Unclear, Tree: on.tree}}
	shell, err := s.place(ctx, on)
	if schema.Code(err) == schema.CodeSetupFailed {
		r.setupErr = err
		return r, false, nil
	}
	if err != nil {
		return r, false, err
	}
	shell.Offline = s.role.Offline
	shell.Warm = s.warms
	shell.Env = slices.Concat(shell.Env, p.env)
	shell.Read = slices.Concat(shell.Read, p.reads)
	shell.Programs = slices.Concat(shell.Programs, p.programs)
	leave, err := enter(ctx, s.runner.Site, alone)
	if err != nil {
		return r, false, err
	}
	done := s.runner.Site.NoteChecking(s.runner.Clerk.Name, s.task.ID, p.name)
	began := time.Now()
	r.ran, err = shell.Run(ctx, cmp.Or(shell.Own, s.runner.Site.Ledger.Root), p.command, p.input)
	r.span = span{Began: began, Ended: time.Now()}
	done()
	crowded = leave()
	r.advice = shell.Explain(r.ran)
	if r.ran.Fault == "" {
		r.Verdict = schema.Green
	}
	return r, crowded, err
}

func (s *Session) record(ctx context.Context, on subject, p probe, r *result, more map[string]string) error {
	verdict := cmp.Or(r.ran.Fault, schema.Passed)
	r.output = fmt.Sprintf("$ %s\n%s\n[%s]\n", p.name, strings.TrimSpace(r.ran.Output), verdict)
	e := s.runner.Clerk.Request(schema.Check, s.task.ID, p.name)
	e.Actor = schema.Baton
	e.Role = ""
	e.Meta = map[string]string{schema.MetaResult: verdict, schema.MetaTree: on.tree}
	maps.Copy(e.Meta, more)
	if on.mark != "" {
		e.Meta[schema.MetaOn] = on.mark
	}
	if on.trusted || s.runner.Site.Unconfined() != nil {
		e.Meta[schema.MetaSandbox] = schema.Off
	}
	if r.away != nil {
		r.away.sign(e.Meta)
	}
	if err := s.runner.Clerk.Attach(&e, schema.Output, r.output); err != nil {
		return err
	}
	e, err := s.runner.Site.Ledger.Record(ctx, e)
	if err != nil {
		return err
	}
	r.Event = e.Seq
	r.Output = e.Artifacts[0].Hash
	return nil
}

// place lays a clean copy of a subject out, and returns the shell that owns it.
func (s *Session) place(ctx context.Context, on subject) (sandbox.Shell, error) {
	site := s.runner.Site
	fittings := site.Fittings(s.runner.Clerk.Name)
	fittings.Shell.Check = true
	if on.tree == "" {
		return site.InCheckout(fittings.Shell, on.trusted), nil
	}
	if err := s.borrow(); err != nil {
		return sandbox.Shell{}, err
	}
	tree, err := site.Home.Prepare(ctx, s.worktree, workspace.Order{Commit: on.head, Files: on.tree, Spotless: true}, fittings)
	if err != nil {
		return sandbox.Shell{}, err
	}
	return tree.Shell(fittings.Shell), nil
}

// borrow takes a free worktree of those kept for checks.
func (s *Session) borrow() error {
	const most = 256
	for i := 1; s.release == nil; i++ {
		if i > most {
			return fmt.Errorf("no lock under %s can be taken", s.runner.Site.Ledger.Dir)
		}
		s.worktree = "_check-" + strconv.Itoa(i) // no member can have this name
		s.release = disk.TryLock(s.runner.Site.Home.LockPath(s.worktree))
	}
	return nil
}
