package hub

// This file gives checks to the machines that checkers names.

import (
	"context"
	"slices"
	"sync"
	"time"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/check"
	"baton/teammate/cluster/remote"
	"baton/teammate/workspace"
)

const (
	checkPoll    = 100 * time.Millisecond
	checkersPoll = 2 * time.Second // for a change to checkers
	cancelPoll   = 500 * time.Millisecond
)

// checkJobs are the checks that one machine is running.
type checkJobs struct {
	mu         sync.Mutex
	unregister func() // nil unless the machine is registered as a checker
	held       map[string]*workspace.RemoteOrder
}

// offer registers the machine as a checker, and returns a waiting check if there is any.
func (c *checkJobs) offer(queue check.Queue, machine string) (teammate.CheckJob, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unregister == nil {
		c.unregister = queue.Register(machine)
		c.held = map[string]*workspace.RemoteOrder{}
	}
	job, ok := queue.Take(machine)
	if ok {
		c.held[job.ID] = &job.Order
	}
	return job, ok
}

func (c *checkJobs) withdraw() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unregister != nil {
		c.unregister()
	}
	c.unregister = nil
	c.held = nil
}

func (c *checkJobs) order(id string) *workspace.RemoteOrder {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.held[id]
}

// finish forgets a job, and reports whether the machine held it.
func (c *checkJobs) finish(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, held := c.held[id]
	delete(c.held, id)
	return held
}

func (m *machine) NextCheck(ctx context.Context) (teammate.CheckJob, error) {
	for ctx.Err() == nil {
		s := m.hub.service.Load()
		if !slices.Contains(s.Team.Checkers, m.name) {
			m.checks.withdraw()
			remote.Sleep(ctx, checkersPoll)
			continue
		}
		if job, ok := m.checks.offer(check.QueueOf(s.Ledger), m.name); ok {
			return job, nil
		}
		remote.Sleep(ctx, checkPoll)
	}
	return teammate.CheckJob{}, context.Cause(ctx)
}

func (m *machine) AwaitCancel(ctx context.Context, id string) error {
	for ; ctx.Err() == nil; remote.Sleep(ctx, cancelPoll) {
		if m.checks.order(id) == nil || !check.QueueOf(m.hub.service.Load().Ledger).Awaited(m.name, id) {
			return nil
		}
	}
	return context.Cause(ctx)
}

func (m *machine) Report(_ context.Context, id string, report teammate.CheckReport) error {
	if !m.checks.finish(id) {
		return schema.Refuse(schema.CodeNotOwner, "only a machine that checkers names is given checks", "%s was not given that check", m.name)
	}
	check.QueueOf(m.hub.service.Load().Ledger).Report(m.name, id, report)
	return nil
}
