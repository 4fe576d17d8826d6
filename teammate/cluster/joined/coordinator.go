package joined

// This file gives a worker the hub's coordinator and attempts, with the worktree on this machine.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/cluster/remote"
	"baton/teammate/config"
	"baton/teammate/sandbox"
	"baton/teammate/workspace"
)

// sendEvery is how often work is sent between turns, as while an agent or a long command is running.
const sendEvery = 5 * time.Second

type coordinator struct {
	teammate.Coordinator // the hub's
	store                *store
	self                 config.Teammate
	say                  func(format string, args ...any)

	hubFault atomic.Bool // the hub has met a fault of its own in this job

	mu     sync.Mutex
	shell  sandbox.Shell
	order  workspace.RemoteOrder
	tree   *workspace.Tree
	unsent bool            // the worktree holds work that the hub may lack
	sent   workspace.Files // for this order
}

// An attempt wraps the hub's attempt. It sends the work so far before each call that may end the claim.
type attempt struct {
	teammate.Attempt
	c *coordinator
}

func (c *coordinator) Attempt(id int) teammate.Attempt { return attempt{c.Coordinator.Attempt(id), c} }

func (c *coordinator) Config(ctx context.Context) (teammate.WorkerConfig, error) {
	settings, err := c.Coordinator.Config(ctx)
	d := c.store.dir
	settings.Teammate = c.self
	settings.Model = modelOf(c.self, settings.Model)
	settings.Shell = d.shell(c.self.Name, settings.Shell)
	settings.Servers = d.team.MCP
	settings.Search = d.team.Search
	settings.Fetch = d.team.Allow.Fetch
	settings.LockDir = d.locks()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shell = settings.Shell
	return settings, err
}

func (c *coordinator) Take(ctx context.Context, kind teammate.WorkKind, model string) (teammate.Assignment, error) {
	a, err := c.Coordinator.Take(ctx, kind, model)
	if err != nil {
		return a, err
	}
	c.hubFault.Store(false)
	c.say("%s took %s (%s): %s", c.self.Name, schema.Line(a.ID, 40), kind, schema.Line(a.Title, 100))
	return a, nil
}

// noteFault remembers that a fault is the hub's, and no reason for this machine to leave.
func (c *coordinator) noteFault(err error) error {
	if schema.IsInfrastructure(err) {
		c.hubFault.Store(true)
	}
	return err
}

func (a attempt) Prepare(ctx context.Context) (teammate.Workspace, error) {
	ordered, err := a.Attempt.Prepare(ctx)
	if err != nil {
		return ordered, a.c.noteFault(err)
	}
	return a.c.fill(ctx, ordered)
}

// fill carries out the hub's order. If setup fails on earlier work, that work may be the cause, so the member only gets a note.
func (c *coordinator) fill(ctx context.Context, ordered teammate.Workspace) (teammate.Workspace, error) {
	if ordered.Order == nil {
		return teammate.Workspace{}, errors.New("the hub gave no order")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	d := c.store.dir
	c.order = *ordered.Order
	c.unsent = false
	c.sent = workspace.Files{}
	if err := c.store.fetch(c.self.Name, c.order); err != nil {
		return teammate.Workspace{}, workspace.MachineFault("the hub's commits did not come", err)
	}
	tree, err := d.prepare(ctx, c.self.Name, c.order, false, c.shell)
	c.tree = tree
	if tree == nil {
		return teammate.Workspace{}, err
	}
	prepared := teammate.Workspace{Dir: tree.Root, Note: ordered.Note, Env: tree.Variables(d.team.Allow.Env)}
	if err != nil {
		base, baseErr := d.repo.TreeOf(ctx, c.order.Commit)
		if baseErr != nil { // as when setup was interrupted
			return teammate.Workspace{}, fmt.Errorf("preparing the worktree: %w", baseErr)
		}
		if base == c.order.Tree {
			return teammate.Workspace{}, schema.InfrastructureFault("the hub's setup has to work on this machine too", "%v", err)
		}
		prepared.Note += "\n## Setup fails with this work\n" + err.Error() + "\n"
	}
	c.unsent = c.order.Job.Task != ""
	return prepared, nil
}

// send sends the work so far to the hub, unless the hub has it already.
func (c *coordinator) send(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.unsent || c.tree.Gone() {
		return nil
	}
	files, err := c.tree.Snapshot(context.WithoutCancel(ctx), c.order.Job.Base, c.order.Bounds)
	if err != nil || reflect.DeepEqual(files, c.sent) {
		return err
	}
	known := []string{c.order.Tree}
	if c.sent.Tree != "" {
		known = append(known, c.sent.Tree)
	}
	if err := c.store.saveSnapshot(c.self.Name, c.order.Job, files, known); err != nil {
		return err
	}
	c.sent = files
	return nil
}

// sendLast is [coordinator.send] at the end of a job.
func (c *coordinator) sendLast(ctx context.Context) error {
	defer c.endSending()
	return c.send(ctx)
}

func (c *coordinator) endSending() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsent = false
}

// trySending is [coordinator.send] where a failure must stop nothing. If the failure lasts, Submit reports it.
func (c *coordinator) trySending(ctx context.Context) { _ = c.send(ctx) }

func (c *coordinator) keepSending(ctx context.Context) {
	for remote.Sleep(ctx, sendEvery) {
		c.trySending(ctx)
	}
}

// Pause takes this machine out of the team, if the fault is its own.
func (c *coordinator) Pause(ctx context.Context, why string) error {
	c.trySending(ctx)
	if !c.hubFault.Load() {
		defer c.store.session.Drain(schema.InfrastructureFault("no attempt was spent on that", "%s", why))
	}
	return c.Coordinator.Pause(ctx, why)
}

func (a attempt) Files(ctx context.Context) ([]string, error) {
	a.c.mu.Lock()
	defer a.c.mu.Unlock()
	if a.c.tree == nil {
		return nil, fs.ErrNotExist
	}
	paths, err := a.c.tree.Files(ctx)
	return slices.DeleteFunc(paths, func(path string) bool {
		return schema.Match(a.c.order.Bounds.Forbidden, path) || a.c.tree.IsCopied(path)
	}), err
}

func (a attempt) StartTurn(ctx context.Context, turn int) error {
	if turn > 1 {
		a.c.trySending(ctx)
	}
	return a.Attempt.StartTurn(ctx, turn)
}

// Submit submits all that is in the worktree, whichever files an agent names.
func (a attempt) Submit(ctx context.Context, id string, sub teammate.Submission) (*schema.Task, error) {
	if err := a.c.send(ctx); err != nil {
		return nil, err
	}
	t, err := a.Attempt.Submit(ctx, id, teammate.Submission{Summary: sub.Summary})
	if err == nil {
		a.c.endSending()
	}
	return t, a.c.noteFault(err)
}

func (a attempt) Handoff(ctx context.Context, id, to, note string) (*schema.Task, error) {
	if err := a.c.send(ctx); err != nil {
		return nil, err
	}
	return a.Attempt.Handoff(ctx, id, to, note)
}

func (a attempt) Release(ctx context.Context, id, reason string) (*schema.Task, error) {
	a.c.trySending(ctx)
	return a.Attempt.Release(ctx, id, reason)
}

func (a attempt) Block(ctx context.Context, id, reason string) (*schema.Task, error) {
	a.c.trySending(ctx)
	return a.Attempt.Block(ctx, id, reason)
}

func (a attempt) Requeue(ctx context.Context, reason string) error {
	a.c.trySending(ctx)
	return a.Attempt.Requeue(ctx, reason)
}

func (a attempt) Finish(ctx context.Context) error {
	if err := a.c.sendLast(ctx); err != nil && ctx.Err() == nil {
		a.c.say("The last of %s's work was not sent: %v", a.c.self.Name, err)
	}
	return a.Attempt.Finish(ctx)
}
