package hub

// This file hands checks to the machines that checkers names.

import (
	"context"
	"slices"
	"sync"
	"time"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/check"
	"baton/teammate/workspace"
)

const (
	checkPoll  = 100 * time.Millisecond
	namingPoll = 2 * time.Second // for a change to checkers
	recallPoll = 500 * time.Millisecond
)

// checkJobs are the checks that one machine is running.
type checkJobs struct {
	mu     sync.Mutex
	resign func() // nil unless it is known as a checker
	held   map[string]workspace.RemoteOrder
}

// offer makes it known whether the machine takes checks, and returns one for it if there is any.
func (e *checkJobs) offer(queue check.Queue, machine string, named bool) (teammate.CheckJob, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !named {
		e.withdraw()
		return teammate.CheckJob{}, false
	}
	if e.resign == nil {
		e.resign = queue.Register(machine)
		e.held = map[string]workspace.RemoteOrder{}
	}
	job, ok := queue.Take(machine)
	if ok {
		e.held[job.ID] = job.Order
	}
	return job, ok
}

func (e *checkJobs) withdraw() {
	if e.resign != nil {
		e.resign()
	}
	e.resign = nil
	e.held = nil
}

func (e *checkJobs) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.withdraw()
}

func (e *checkJobs) order(id string) (workspace.RemoteOrder, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	order, ok := e.held[id]
	return order, ok
}

// finish reports whether the machine held an job, which it then does no longer.
func (e *checkJobs) finish(id string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	_, held := e.held[id]
	delete(e.held, id)
	return held
}

func (m *machine) NextCheck(ctx context.Context) (teammate.CheckJob, error) {
	for ctx.Err() == nil {
		s := m.hub.service.Load()
		named := slices.Contains(s.Team.Checkers, m.name)
		if job, ok := m.checks.offer(check.QueueOf(s.Ledger), m.name, named); ok {
			return job, nil
		}
		if named {
			sleep(ctx, checkPoll)
		} else {
			sleep(ctx, namingPoll)
		}
	}
	return teammate.CheckJob{}, context.Cause(ctx)
}

func (m *machine) AwaitRecall(ctx context.Context, id string) error {
	for ; ctx.Err() == nil; sleep(ctx, recallPoll) {
		if _, held := m.checks.order(id); !held || !check.QueueOf(m.hub.service.Load().Ledger).Awaited(m.name, id) {
			return nil
		}
	}
	return context.Cause(ctx)
}

func (m *machine) Report(_ context.Context, id string, report teammate.CheckReport) error {
	if !m.checks.finish(id) {
		return schema.Refuse(schema.CodeNotOwner, "only a machine that checkers names is given checks", "%s was not given that check", m.name)
	}
	check.QueueOf(m.hub.service.Load().Ledger).Return(m.name, id, report)
	return nil
}
