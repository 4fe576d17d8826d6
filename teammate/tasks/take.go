package tasks

// This file lets the person see the work on a task, and take it over, whoever has it.

import (
	"context"
	"time"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/change"
	"baton/teammate/seat"
)

const (
	takenOver = "the person took it over"

	stopWait = 20 * time.Second // for a teammate to end its commands, and save its work
)

// TakeOver stops a task's owner, and claims it for the person, in a worktree with the work so far.
func (d *Desk) TakeOver(ctx context.Context, id string) (seat.Assignment, error) {
	t, err := d.takeable(ctx, id)
	if err != nil {
		return seat.Assignment{}, err
	}
	if t.State == schema.InProgress && t.Owner != schema.Human {
		if err := d.stopOwner(ctx, t); err != nil {
			return seat.Assignment{}, err
		}
	}
	if author := t.Author(); author != "" && !d.holds(t) {
		if err := d.keeper.salvage(ctx, author); err != nil {
			return seat.Assignment{}, err
		}
	}
	c := &claiming{
		want:  seat.Want{ID: t.ID, Worktree: true},
		meta:  map[string]string{schema.MetaCause: schema.CauseTake},
		saved: map[string]bool{t.ID: true},
	}
	err = d.write(ctx, func(tx *ledger.Tx) error { // in one write, so that no teammate comes between
		if err := d.free(tx, t.ID); err != nil {
			return err
		}
		return d.claimIn(ctx, tx, c)
	})
	if err != nil {
		return seat.Assignment{}, err
	}
	bench, err := d.keeper.furnish(ctx, hand{name: d.Name(), linked: true}, c.got.Task)
	c.got.Worktree = bench.Dir
	c.got.Brief += bench.Note
	return c.got, err
}

// takeable returns a task, or why it cannot be taken. Nobody is stopped for a claim that would be refused.
func (d *Desk) takeable(ctx context.Context, id string) (*schema.Task, error) {
	if d.Name() != schema.Human {
		return nil, schema.Refuse(schema.CodePersonOnly, "claim a ready task, or ask for a handoff", "only a person can take a task over")
	}
	if d.site.Ledger.Repo == nil {
		return nil, schema.Refuse(schema.BadInput, "release it and claim it instead", "there are no worktrees outside a git repository")
	}
	if err := d.write(ctx, func(*ledger.Tx) error { return nil }); err != nil { // it may be new in the file, or about to land
		return nil, err
	}
	b, err := d.site.Ledger.Board()
	if err != nil {
		return nil, err
	}
	t, err := d.choose(ctx, b, seat.Want{ID: id, Worktree: true})
	switch {
	case err != nil:
		return nil, err
	case b.Group(t):
		return nil, schema.Refuse(schema.CodeGroup, "take a task under it", "%s is a group", t.ID)
	case t.State.Ended():
		return nil, schema.Refuse(schema.CodeWrongState, "reopen it first, or undo it", "cannot take %s: it is %s", t.ID, t.State)
	case b.Waits(t) != "" && !d.holds(t):
		return nil, schema.Refuse(schema.CodeNotReady, "take or run that first", "%s %s", t.ID, b.Waits(t))
	}
	return t, nil
}

// stopOwner ends a claim, and waits until the teammate has left its worktree alone.
// Meanwhile the task is blocked, so that nobody else starts on it.
func (d *Desk) stopOwner(ctx context.Context, t *schema.Task) error {
	blocked, err := d.Block(ctx, t.ID, "the person is taking it over; if that was cut short, run baton take "+t.ID+" again")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	for roll := d.site.Roll; ctx.Err() == nil; time.Sleep(30 * time.Millisecond) {
		last := roll.Beat(t.Owner)
		if !roll.Alive(t.Owner) || !last.Looping() || last.Seen >= blocked.Last {
			break
		}
	}
	return nil // one that hangs writes nothing more either
}

// free makes a task pending, from wherever it stands, unless the person is doing it already.
func (d *Desk) free(tx *ledger.Tx, id string) error {
	for {
		e := d.clerk.Request(schema.Release, id, takenOver)
		switch tx.Board.Task(id).State {
		case schema.Blocked:
			e.Kind = schema.Answer
			e.Free = true
		case schema.Review: // in baton's name, since it is no verdict: the same work may be handed in again
			e = schema.Event{Kind: schema.Reject, Actor: schema.Baton, Task: id, Items: []string{takenOver}}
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
func (d *Desk) shown(ctx context.Context, t *schema.Task) (string, error) {
	if t.State != schema.InProgress {
		return change.Shown(ctx, d.site, t)
	}
	work, err := d.keeper.snapshot(ctx, t)
	if err != nil {
		return "", err
	}
	now := *t
	if work.Artifacts != nil {
		now.Work = work.Artifacts
	}
	return change.Shown(ctx, d.site, &now)
}
