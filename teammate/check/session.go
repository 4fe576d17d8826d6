package check

// This file runs one command on one tree, and records it.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/sandbox"
	"baton/teammate/workspace"
)

// Session is the checks of one submission or landing. It keeps a worktree for them until it ends.
type Session struct {
	NoRetry bool // a failure is not tried again

	runner Runner
	task   *schema.Task
	stage  Stage
	role   schema.Role
	cache  *resultCache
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
	OnBase     = "a"
	OnNewTests = "b"
	OnOldTests = "c"
)

// A subject is what a command runs on.
type subject struct {
	head, tree string // with no tree, it is the person's folder
	mark       string
	trusted    bool // its commands are the person's own, and are not confined
}

func (s *Session) subject(ctx context.Context, head, files, mark string) (subject, error) {
	tree, err := s.runner.Ledger.Repo.TreeOf(ctx, files)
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
	advice   string
	setupErr error         // it could not be run, since setup failed
	remote   *remoteReport // nil unless a checker ran it
}

// try returns how a check ends on a tree. What is known already is not run again.
func (s *Session) try(ctx context.Context, on subject, p probe) (result, error) {
	if on.tree == "" {
		return s.confirm(ctx, on, p)
	}
	key := schema.Sum(fmt.Appendln(nil, on.tree, s.role.Offline, p.command, p.env, p.programs))
	unlock, err := s.cache.lock(ctx, key)
	if err != nil {
		return result{}, err
	}
	defer unlock()
	known, ok := s.cache.recall(key)
	if ok && (known.Verdict == schema.VerdictPassed || on.mark != "") { // a change that has failed may pass another time
		output, err := s.runner.Ledger.Object(known.Output)
		s.runner.Ledger.WarnIf(err) // the verdict stands without it
		return result{Run: known, output: string(output)}, nil
	}
	r, err := s.confirm(ctx, on, p)
	if err == nil && (r.Verdict != schema.VerdictUnclear || on.mark != "") {
		s.cache.note(key, r.Run)
	}
	return r, err
}

// confirm runs a probe, and if that fails, runs it again.
func (s *Session) confirm(ctx context.Context, on subject, p probe) (result, error) {
	first, crowded, err := s.run(ctx, on, p, false)
	if err != nil || first.setupErr != nil {
		return first, err
	}
	once := s.onceWillDo(on, first.ran, crowded)
	if err := s.report(ctx, on, p, &first, schema.CheckRecord{}); err != nil || once {
		return first, err
	}
	second, stillCrowded, err := s.run(ctx, on, p, s.mustBeAlone(on, first.ran))
	if err != nil || second.setupErr != nil {
		return second, err
	}
	second.Flaky = second.Verdict == schema.VerdictPassed && !crowded
	if failed(first.ran) && failed(second.ran) {
		second.Verdict = schema.VerdictFailed
	}
	return second, s.report(ctx, on, p, &second, schema.CheckRecord{Again: first.Event, Parallel: stillCrowded, Flaky: second.Flaky})
}

// onceWillDo reports whether a probe's first result stands.
func (s *Session) onceWillDo(on subject, first sandbox.Result, crowded bool) bool {
	// A model is told of a failure, and that costs it nothing. Nor is time spent twice on what only ran out of it.
	costless := s.stage == AtSubmit && on.mark == "" && s.task.Exec == ""
	return first.Fault == "" || s.NoRetry || !crowded && (costless || first.ExitCode < 0)
}

// mustBeAlone reports whether a probe that has failed is to be repeated with no other check running, for which
// the whole team waits. Every proven task fails without its code, so that failure is repeated in parallel
// unless checks can meet on a port or in a service.
func (s *Session) mustBeAlone(on subject, first sandbox.Result) bool {
	return on.mark != OnNewTests || !failed(first) || !s.runner.Team.Policy().Isolated()
}

// failed reports whether a command ended by itself, and not well. A shell tells of a kill with this status.
func failed(r sandbox.Result) bool {
	const killed = 128 + 9
	return r.ExitCode > 0 && r.ExitCode != killed
}

// run runs a probe once, and says whether another ran beside it.
func (s *Session) run(ctx context.Context, on subject, p probe, alone bool) (_ result, crowded bool, _ error) {
	if r, crowded, sent := s.runRemote(ctx, on, p, alone); sent {
		return r, crowded, nil
	}
	r := result{Run: schema.Run{Verdict: schema.VerdictUnclear, Tree: on.tree}}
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
	leave, err := s.runner.acquire(ctx, alone)
	if err != nil {
		return r, false, err
	}
	done := markRunning(s.runner.Ledger, s.runner.Member, s.task.ID, p.name)
	r.ran, err = shell.Run(ctx, cmp.Or(shell.Worktree, s.runner.Ledger.Root), p.command, p.input)
	done()
	crowded = leave()
	r.advice = shell.Explain(r.ran)
	if r.ran.Fault == "" {
		r.Verdict = schema.VerdictPassed
	}
	return r, crowded, err
}

// report stores a probe's output, and tells the observer of its result. record says whether it repeats a failure.
func (s *Session) report(ctx context.Context, on subject, p probe, r *result, record schema.CheckRecord) (err error) {
	record.Command = p.name
	record.Result = cmp.Or(r.ran.Fault, schema.Passed)
	record.Tree = on.tree
	record.On = on.mark
	unconfined := on.trusted || s.runner.Team.Policy().Unconfined() != nil
	if r.remote != nil {
		record.Machine = r.remote.Machine
		unconfined = r.remote.Unconfined
	}
	if unconfined {
		record.Sandbox = schema.Off
	}
	r.output = fmt.Sprintf("$ %s\n%s\n[%s]\n", p.name, strings.TrimSpace(r.ran.Output), record.Result)
	record.Output, err = s.runner.Ledger.Put(schema.Output, []byte(r.output))
	if err != nil {
		return fmt.Errorf("storing the output of %s: %w", p.name, err)
	}
	r.Output = record.Output.Hash
	r.Event, err = s.runner.Observer.Checked(ctx, s.task.ID, record)
	return err
}

// place lays a clean copy of a subject out, and returns the shell that owns it.
func (s *Session) place(ctx context.Context, on subject) (sandbox.Shell, error) {
	setup := s.runner.Worktrees.SetupConfig(s.runner.Team, s.runner.Member)
	setup.Shell.Check = true
	if on.tree == "" {
		return s.runner.Worktrees.InCheckout(setup.Shell, on.trusted), nil
	}
	if err := s.borrow(); err != nil {
		return sandbox.Shell{}, err
	}
	tree, err := s.runner.Worktrees.Prepare(ctx, s.worktree, workspace.Order{Commit: on.head, Files: on.tree, ForCheck: true}, setup)
	if err != nil {
		return sandbox.Shell{}, err
	}
	return tree.Shell(setup.Shell), nil
}

// borrow takes a free worktree of those kept for checks.
func (s *Session) borrow() error {
	const most = 256
	for i := 1; s.release == nil; i++ {
		if i > most {
			return fmt.Errorf("no lock under %s can be taken", s.runner.Ledger.Dir)
		}
		s.worktree = "_check-" + strconv.Itoa(i) // no member can have this name
		s.release = disk.TryLock(s.runner.Worktrees.LockPath(s.worktree))
	}
	return nil
}
