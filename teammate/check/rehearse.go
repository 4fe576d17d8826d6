package check

// This file runs checks and hooks as a session would, for the doctor and for a bisection, and records nothing.

import (
	"context"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/sandbox"
)

const stageName = "_doctor" // no member can have this name

// Rehearsal runs commands on one commit, in a worktree of its own.
type Rehearsal struct {
	session *Session
	on      subject
}

// Tried is how a command ended, and what outside the code may have made it fail.
type Tried struct {
	sandbox.Result
	Advice string
}

// Rehearse starts a rehearsal for a role. The caller must call [Rehearsal.End].
func (r Runner) Rehearse(ctx context.Context, commit string, role schema.Role) (*Rehearsal, error) {
	session := &Session{runner: r, task: &schema.Task{}, role: role, worktree: stageName}
	on, err := session.subject(ctx, commit, commit, "")
	if err != nil {
		return nil, err
	}
	session.release = disk.TryLock(r.Worktrees.LockPath(stageName))
	if session.release == nil {
		return nil, schema.Refuse(schema.BadInput, "wait for it, or make "+r.Ledger.LockDir()+" writable", "another baton doctor, or why --check, seems to be running")
	}
	return &Rehearsal{session: session, on: on}, nil
}

// End removes the rehearsal's worktree.
func (r *Rehearsal) End() {
	defer r.session.End()
	s := r.session.runner
	if tree := s.Worktrees.Find(stageName); tree != nil {
		s.Ledger.WarnIf(s.Worktrees.Remove(tree))
	}
}

// MoveTo has the commands to come run on another commit, with the files of a tree.
func (r *Rehearsal) MoveTo(ctx context.Context, commit, files string) (err error) {
	r.on, err = r.session.subject(ctx, commit, files, "")
	return err
}

// SetUp fills the worktree, and runs setup in it.
func (r *Rehearsal) SetUp(ctx context.Context) error {
	_, err := r.session.place(ctx, r.on)
	return err
}

// Check runs a check.
func (r *Rehearsal) Check(ctx context.Context, command string) (Tried, error) {
	return r.try(ctx, probe{name: command, command: command})
}

// PreCommit runs that hook, with nothing staged.
func (r *Rehearsal) PreCommit(ctx context.Context, hooks git.Hooks) (Tried, error) {
	p, _ := r.session.preCommitProbe(hooks)
	return r.try(ctx, p)
}

// CommitMsg has that hook judge a message.
func (r *Rehearsal) CommitMsg(ctx context.Context, hooks git.Hooks, message string) (Tried, error) {
	p, _ := r.session.commitMsgProbe(ctx, hooks, message)
	return r.try(ctx, p)
}

func (r *Rehearsal) try(ctx context.Context, p probe) (Tried, error) {
	result, _, err := r.session.run(ctx, r.on, p, false)
	if err != nil {
		return Tried{}, err
	}
	return Tried{Result: result.ran, Advice: result.advice}, result.setupErr
}
