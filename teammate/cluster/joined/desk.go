package joined

// This file is a member's desk as its worker sees it: the hub's, with the worktree on this machine.

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/sandbox"
	"baton/teammate/seat"
	"baton/teammate/workspace"
)

// sendEvery is how often work is sent between turns, as while an agent or a long command is at it.
const sendEvery = 5 * time.Second

type desk struct {
	seat.Desk // the hub's
	store     *store
	self      config.Teammate
	say       func(format string, args ...any)

	claim    atomic.Int64 // the event at which it took its task in hand
	hubFault atomic.Bool  // the hub has met a fault of its own in this job

	mu    sync.Mutex
	shell sandbox.Shell
	order seat.Order
	tree  *workspace.Tree
	open  bool            // the worktree holds work that the hub may lack
	sent  workspace.Files // for this order
}

func (d *desk) Charter(ctx context.Context) (seat.Charter, error) {
	charter, err := d.Desk.Charter(ctx)
	f := d.store.folder
	charter.Teammate = d.self
	charter.Model = modelOf(d.self, charter.Model)
	charter.Shell = f.shell(d.self.Name, charter.Shell)
	charter.Servers = f.team.MCP
	charter.Search = f.team.Search
	charter.Fetch = f.team.Allow.Fetch
	charter.Locks = f.locks()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shell = charter.Shell
	return charter, err
}

func (d *desk) Take(ctx context.Context, duty seat.Duty, model string) (seat.Assignment, error) {
	a, err := d.Desk.Take(ctx, duty, model)
	if err != nil {
		return a, err
	}
	d.claim.Store(int64(a.Last))
	d.hubFault.Store(false)
	d.say("%s took %s (%s): %s", d.self.Name, schema.Line(a.ID, 40), duty, schema.Line(a.Title, 100))
	return a, nil
}

// noteFault remembers that a fault is the hub's, and no reason for this machine to leave.
func (d *desk) noteFault(err error) error {
	if schema.Code(err) == schema.CodePaused {
		d.hubFault.Store(true)
	}
	return err
}

func (d *desk) Begin(ctx context.Context) (seat.Bench, error) {
	bench, err := d.Desk.Begin(ctx)
	if err != nil {
		return bench, d.noteFault(err)
	}
	return d.fill(ctx, bench)
}

func (d *desk) Browse(ctx context.Context) (seat.Bench, error) {
	bench, err := d.Desk.Browse(ctx)
	if err != nil {
		return bench, err
	}
	return d.fill(ctx, bench)
}

// fill carries out the order of a bench. If setup fails on somebody's work, that may be the work's fault, so the member is only told.
func (d *desk) fill(ctx context.Context, ordered seat.Bench) (seat.Bench, error) {
	if ordered.Order == nil {
		return seat.Bench{}, errors.New("the hub gave no order")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	f := d.store.folder
	d.order = *ordered.Order
	d.open = false
	d.sent = workspace.Files{}
	if err := d.store.fetch(d.self.Name, d.order); err != nil {
		return seat.Bench{}, workspace.MachineFault("the hub's commits did not come", err)
	}
	tree, err := f.fill(ctx, d.self.Name, d.order, false, d.shell)
	d.tree = tree
	if tree == nil {
		return seat.Bench{}, err
	}
	bench := seat.Bench{Dir: tree.Root, Note: ordered.Note, Env: tree.Variables(f.team.Allow.Env)}
	if err != nil {
		if base, _ := f.repo.TreeOf(ctx, d.order.Commit); base == d.order.Tree {
			return seat.Bench{}, schema.Refuse(schema.CodePaused, "the hub's setup has to work on this machine too", "%v", err)
		}
		bench.Note += "\n## Setup fails with this work\n" + err.Error() + "\n"
	}
	d.open = d.order.Job.Task != ""
	return bench, nil
}

func (d *desk) Files(ctx context.Context) ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tree == nil {
		return nil, fs.ErrNotExist
	}
	paths, err := d.tree.Files(ctx)
	return slices.DeleteFunc(paths, func(path string) bool { return schema.Match(d.order.Bounds.Never, path) || d.tree.IsCopied(path) }), err
}

// send leaves the work so far with the hub, unless that has it.
func (d *desk) send(ctx context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.open || d.tree.Gone() {
		return nil
	}
	files, err := d.tree.Snapshot(ctx, d.order.Job.Base, d.order.Bounds)
	if err != nil || reflect.DeepEqual(files, d.sent) {
		return err
	}
	known := []string{d.order.Tree}
	if d.sent.Tree != "" {
		known = append(known, d.sent.Tree)
	}
	if err := d.store.deposit(d.self.Name, d.order.Job, files, known); err != nil {
		return err
	}
	d.sent = files
	return nil
}

// sendLast is [desk.send] at the end of a job.
func (d *desk) sendLast(ctx context.Context) error {
	defer d.shut()
	return d.send(ctx)
}

func (d *desk) shut() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open = false
}

// trySending is [desk.send] where a failure must stop nothing. A submission tells of one that lasts.
func (d *desk) trySending(ctx context.Context) { _ = d.send(ctx) }

func (d *desk) keepSending(ctx context.Context) {
	for sleep(ctx, sendEvery); ctx.Err() == nil; sleep(ctx, sendEvery) {
		d.trySending(ctx)
	}
}

func (d *desk) StartTurn(ctx context.Context, turn int) error {
	if turn > 1 {
		d.trySending(ctx)
	}
	return d.Desk.StartTurn(ctx, turn)
}

// Submit hands in all that is in the worktree, whichever files an agent names.
func (d *desk) Submit(ctx context.Context, id string, sub seat.Submission) (*schema.Task, error) {
	if err := d.send(ctx); err != nil {
		return nil, err
	}
	t, err := d.Desk.Submit(ctx, id, seat.Submission{Summary: sub.Summary})
	if err == nil {
		d.shut()
	}
	return t, d.noteFault(err)
}

func (d *desk) Handoff(ctx context.Context, id, to, note string) (*schema.Task, error) {
	if err := d.send(ctx); err != nil {
		return nil, err
	}
	return d.Desk.Handoff(ctx, id, to, note)
}

func (d *desk) Release(ctx context.Context, id, reason string) (*schema.Task, error) {
	d.trySending(ctx)
	return d.Desk.Release(ctx, id, reason)
}

func (d *desk) Block(ctx context.Context, id, reason string) (*schema.Task, error) {
	d.trySending(ctx)
	return d.Desk.Block(ctx, id, reason)
}

func (d *desk) Retire(ctx context.Context, reason string) error {
	d.trySending(ctx)
	return d.Desk.Retire(ctx, reason)
}

// Pause takes this machine out of the team, if the fault is its own.
func (d *desk) Pause(ctx context.Context, why string) error {
	d.trySending(ctx)
	if !d.hubFault.Load() {
		defer d.store.session.Wind(schema.Refuse(schema.CodePaused, "no attempt was spent on that", "%s", why))
	}
	return d.Desk.Pause(ctx, why)
}

func (d *desk) Finish(ctx context.Context) error {
	if err := d.sendLast(ctx); err != nil && ctx.Err() == nil {
		d.say("The last of %s's work was not sent: %v", d.self.Name, err)
	}
	return d.Desk.Finish(ctx)
}
