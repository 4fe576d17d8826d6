package tasks

// This file holds the moves that need nothing but the table of transitions.

import (
	"context"
	"slices"
	"strings"
	"time"

	"baton/schema"
	"baton/teammate/seat"
)

const (
	maxAnswer  = 16 << 10
	notifyWait = 30 * time.Second
)

// Release gives a task up, and keeps the work done so far.
func (d *Desk) Release(ctx context.Context, id, reason string) (*schema.Task, error) {
	return d.interrupt(ctx, d.clerk.Request(schema.Release, id, reason))
}

// Block stops a task until the person answers, and keeps the work done so far.
func (d *Desk) Block(ctx context.Context, id, reason string) (*schema.Task, error) {
	t, err := d.interrupt(ctx, d.clerk.Request(schema.Block, id, reason))
	if err == nil && d.Name() != schema.Human {
		d.notify(ctx, t, "blocked: "+t.Reason)
	}
	return t, err
}

// Cancel ends a task undone, and keeps the work done so far.
func (d *Desk) Cancel(ctx context.Context, id, reason string) (*schema.Task, error) {
	return d.interrupt(ctx, d.clerk.Request(schema.Cancel, id, reason))
}

// Handoff passes a task, with the work so far, to another member.
func (d *Desk) Handoff(ctx context.Context, id, to, note string) (*schema.Task, error) {
	to = strings.ToLower(to)
	roll := d.site.Roll
	if members := roll.Names(); !slices.Contains(members, to) {
		return nil, schema.Refuse(schema.BadInput, schema.Suggest(to, members), "there is no member %q", to)
	}
	e := d.clerk.Request(schema.Handoff, id, note)
	e.Member = to
	e.Role = d.site.Team.RoleOf(to)
	e.Live = roll.Alive(to)
	if t, err := d.site.Task(id); err == nil && d.holds(t) { // whoever gets it starts with fresh eyes
		d.keeper.forget(func(other string) bool { return other == t.ID })
	}
	t, err := d.interrupt(ctx, e)
	if err != nil {
		return nil, err
	}
	if e.Live && roll.Beat(to).Looping() {
		return t, nil
	}
	_, err = d.Send(ctx, seat.Letter{To: to, Text: t.ID + " is yours now: " + note})
	return t, err
}

// interrupt makes a request that ends a claim, with its owner's work attached.
func (d *Desk) interrupt(ctx context.Context, e schema.Event) (*schema.Task, error) {
	if t, err := d.site.Task(e.Task); err == nil && t.State == schema.InProgress {
		work, err := d.keeper.workSoFar(ctx, t)
		if err != nil {
			return nil, err
		}
		e.Artifacts = work
	}
	return d.do(ctx, e)
}

// Answer unblocks a task. The answer becomes one of its notes.
func (d *Desk) Answer(ctx context.Context, id, text string) (*schema.Task, error) {
	if len(text) > maxAnswer {
		return nil, schema.Refuse(schema.BadInput, "put it in a file, and name that", "an answer can be at most 16 KiB")
	}
	return d.do(ctx, d.clerk.Request(schema.Answer, id, schema.Line(text, maxAnswer)))
}

// Reopen makes a task that has ended pending again. What it landed stays.
func (d *Desk) Reopen(ctx context.Context, id, reason string) (*schema.Task, error) {
	return d.do(ctx, d.clerk.Request(schema.Reopen, id, reason))
}

// Accept goes on without the work of a completed task, which is gone from its branch.
func (d *Desk) Accept(ctx context.Context, id, reason string) (*schema.Task, error) {
	return d.do(ctx, d.clerk.Request(schema.Accepted, id, reason))
}

// notify tells the person that a task needs them, if they have said how.
func (d *Desk) notify(ctx context.Context, t *schema.Task, text string) {
	command := d.site.Team.Notify
	if command == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), notifyWait)
	defer cancel()
	if err := d.site.Hook(ctx, command, t, t.ID+" "+t.Title+": "+text); err != nil {
		d.clerk.Log(ctx, t.ID, "notify failed: "+err.Error())
	}
}
