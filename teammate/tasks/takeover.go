package tasks

// This file lets the user see the work on a task, and take it over, whoever has it.

import (
	"context"
	"time"

	"baton/ledger"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/change"
)

const (
	takenOver = "the user took it over"

	stopWait = 20 * time.Second // for a teammate to end its commands, and save its work
)

// TakeOver stops a task's owner, and claims it for the user, in a worktree with the work so far.
func (s *Service) TakeOver(ctx context.Context, actor teammate.Actor, id string) (teammate.Assignment, error) {
	t, err := s.takeable(ctx, actor, id)
	if err != nil {
		return teammate.Assignment{}, err
	}
	if t.State == schema.InProgress && t.Owner != schema.Human {
		if err := s.stopOwner(ctx, actor, t); err != nil {
			return teammate.Assignment{}, err
		}
	}
	if author := t.Author(); author != "" && !holds(actor, t) {
		if err := s.Workspaces().saveUnrecorded(ctx, author); err != nil {
			return teammate.Assignment{}, err
		}
	}
	c := s.newClaimCall(actor, teammate.ClaimRequest{ID: t.ID, Worktree: true})
	c.claimant.Takeover = true
	c.saved[t.ID] = true
	err = s.write(ctx, actor, func(tx *ledger.Tx) error { // in one write, so that no teammate comes between
		if err := s.makePending(actor, tx, t.ID); err != nil {
			return err
		}
		return s.claimIn(context.WithoutCancel(ctx), actor, tx, c)
	})
	if err != nil {
		return teammate.Assignment{}, err
	}
	prepared, err := s.Workspaces().prepare(ctx, occupant{name: actor.Name, linked: true}, c.got.Task)
	c.got.Worktree = prepared.Dir
	c.got.Brief += prepared.Note
	return c.got, err
}

// takeable returns a task, or why it cannot be taken. Nobody is stopped for a claim that would be refused.
func (s *Service) takeable(ctx context.Context, actor teammate.Actor, id string) (*schema.Task, error) {
	if !actor.IsUser() {
		return nil, schema.Refuse(schema.CodeUserOnly, "claim a ready task, or ask for a handoff", "only the user can take a task over")
	}
	if s.Ledger.Repo == nil {
		return nil, schema.Refuse(schema.BadInput, "release it and claim it instead", "there are no worktrees outside a git repository")
	}
	b, err := s.syncedBoard(ctx, actor)
	if err != nil {
		return nil, err
	}
	t, err := s.choose(ctx, actor, b, s.newClaimCall(actor, teammate.ClaimRequest{ID: id, Worktree: true}))
	switch {
	case err != nil:
		return nil, err
	case b.Group(t):
		return nil, schema.Refuse(schema.CodeGroup, "take a task under it", "%s is a group", t.ID)
	case t.State.Ended():
		return nil, schema.Refuse(schema.CodeWrongState, "reopen it first, or undo it", "cannot take %s: it is %s", t.ID, t.State)
	case b.Waits(t) != "" && !holds(actor, t):
		return nil, schema.Refuse(schema.CodeNotReady, "take or run that first", "%s %s", t.ID, b.Waits(t))
	}
	return t, nil
}

// stopOwner ends a claim, and waits until the teammate has left its worktree alone.
// Meanwhile the task is blocked, so that nobody else starts on it.
func (s *Service) stopOwner(ctx context.Context, actor teammate.Actor, t *schema.Task) error {
	blocked, err := s.Block(ctx, actor, t.ID, "the user is taking it over; if that was cut short, run baton take "+t.ID+" again")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	for members := s.Members; ctx.Err() == nil; time.Sleep(30 * time.Millisecond) {
		last := members.Heartbeat(t.Owner)
		if !members.Alive(t.Owner) || !last.IsWorker() || last.Seen >= blocked.Last {
			break
		}
	}
	return nil // one that hangs writes nothing more either
}

// makePending makes a task pending, from wherever it stands, unless the user is doing it already.
func (s *Service) makePending(actor teammate.Actor, tx *ledger.Tx, id string) error {
	for {
		e := actor.Sign(schema.NewRelease(id, takenOver))
		switch tx.Board.Task(id).State {
		case schema.Blocked:
			e = actor.Sign(schema.NewUnblock(id, takenOver))
		case schema.Review: // in baton's name, since it is no verdict: the same work may be submitted again
			e = schema.NewReject(id, takenOver)
		case schema.Rejected:
		default:
			return nil
		}
		if _, err := tx.Do(e); err != nil {
			return err
		}
	}
}

// shown returns a task's change. For one in progress, that is what its author's files hold now.
func (s *Service) shown(ctx context.Context, t *schema.Task) (string, error) {
	if t.State != schema.InProgress {
		return change.LatestDiff(ctx, s.Ledger, s.Team.Team, t)
	}
	work, err := s.Workspaces().snapshot(ctx, t)
	if err != nil {
		return "", err
	}
	now := *t
	if work.Artifacts != nil {
		now.Work = work.Artifacts
	}
	return change.LatestDiff(ctx, s.Ledger, s.Team.Team, &now)
}
