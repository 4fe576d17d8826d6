package hub

// This file hands checks to the machines that checkers names.

import (
	"context"
	"slices"
	"sync"
	"time"

	"baton/schema"
	"baton/teammate/check"
	"baton/teammate/seat"
)

const (
	errandPoll = 100 * time.Millisecond
	namingPoll = 2 * time.Second // for a change to checkers
	recallPoll = 500 * time.Millisecond
)

// errands are the checks that one machine is running.
type errands struct {
	mu     sync.Mutex
	resign func() // nil unless it is known as a checker
	held   map[string]seat.Order
}

// offer makes it known whether the machine takes checks, and returns one for it if there is any.
func (e *errands) offer(tray check.Tray, machine string, named bool) (seat.Errand, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !named {
		e.withdraw()
		return seat.Errand{}, false
	}
	if e.resign == nil {
		e.resign = tray.Attend(machine)
		e.held = map[string]seat.Order{}
	}
	errand, ok := tray.Take(machine)
	if ok {
		e.held[errand.ID] = errand.Order
	}
	return errand, ok
}

func (e *errands) withdraw() {
	if e.resign != nil {
		e.resign()
	}
	e.resign = nil
	e.held = nil
}

func (e *errands) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.withdraw()
}

func (e *errands) order(id string) (seat.Order, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	order, ok := e.held[id]
	return order, ok
}

// finish reports whether the machine held an errand, which it then does no longer.
func (e *errands) finish(id string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	_, held := e.held[id]
	delete(e.held, id)
	return held
}

func (m *machine) Errand(ctx context.Context) (seat.Errand, error) {
	for ctx.Err() == nil {
		s := m.hub.site.Load()
		named := slices.Contains(s.Team.Checkers, m.name)
		if errand, ok := m.errands.offer(check.TrayOf(s), m.name, named); ok {
			return errand, nil
		}
		if named {
			sleep(ctx, errandPoll)
		} else {
			sleep(ctx, namingPoll)
		}
	}
	return seat.Errand{}, context.Cause(ctx)
}

func (m *machine) AwaitRecall(ctx context.Context, id string) error {
	for ; ctx.Err() == nil; sleep(ctx, recallPoll) {
		if _, held := m.errands.order(id); !held || !check.TrayOf(m.hub.site.Load()).Awaited(m.name, id) {
			return nil
		}
	}
	return context.Cause(ctx)
}

func (m *machine) Report(_ context.Context, id string, report seat.Report) error {
	if !m.errands.finish(id) {
		return schema.Refuse(schema.CodeNotOwner, "only a machine that checkers names is given checks", "%s was not given that check", m.name)
	}
	check.TrayOf(m.hub.site.Load()).Return(m.name, id, report)
	return nil
}
