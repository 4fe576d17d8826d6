package schema

// This file handles a completed task whose work is no longer on its branch.

import (
	"slices"
	"sync"
)

// losses caches, for one state of a board, the lost task that each task depends on. It is safe for concurrent use.
type losses struct {
	mu    sync.Mutex
	under map[string]*Task
}

// lostDependency returns a task that t comes after, however indirectly, whose work is gone; or nil.
func (b *Board) lostDependency(t *Task) *Task {
	if b.losses == nil {
		return nil
	}
	b.losses.mu.Lock()
	defer b.losses.mu.Unlock()
	return b.losses.find(b, t)
}

func (l *losses) find(b *Board, t *Task) *Task {
	if lost, known := l.under[t.ID]; known {
		return lost
	}
	l.under[t.ID] = nil // which ends a cycle
	for _, u := range slices.Concat(b.Prerequisites(t), b.Children(t)) {
		lost := u
		if u.Lost == "" {
			lost = l.find(b, u)
		}
		if lost != nil {
			l.under[t.ID] = lost
			return lost
		}
	}
	return nil
}

// waitsForLostWork says that t waits for work that is gone, or "".
func (b *Board) waitsForLostWork(t *Task) string {
	lost := b.lostDependency(t)
	if lost == nil || b.Group(t) {
		return ""
	}
	return "waits for " + lost.ID + ", whose work is gone: reopen that, or go on without it: baton accept " + lost.ID
}

func dependenciesStillLanded(b *Board, t *Task, _ *Event) error {
	if lost := b.lostDependency(t); lost != nil {
		return Refuse(CodeNotReady, "the user can reopen or accept that task", "%s comes after %s, whose work is gone", t.ID, lost.ID)
	}
	return nil
}

func decideLoss(b *Board, t *Task, e *Event) error {
	if e.Kind == Accepted && t.Lost == "" {
		return Refuse(CodeWrongState, "approve a task that is in review", "%s has lost no work, so there is nothing to accept", t.ID)
	}
	if e.Kind == Accepted {
		return by(Human)(b, t, e)
	}
	if t.State != Completed {
		return Refuse(CodeWrongState, "it has to land first", "%s has landed nothing", t.ID)
	}
	return by(Baton)(b, t, e)
}

// followWork keeps track of where t's landed work is.
func (t *Task) followWork(e *Event) {
	switch e.Kind {
	case Imported:
		t.Branch = e.Branch
	case Lost:
		t.Lost = e.Text
	case Found, Accepted, Reopen:
		t.Lost = ""
		t.LossAccepted = e.Kind == Accepted
	}
}

// rebranch moves the tasks that landed, or are to land, on one branch to another.
func (b *Board) rebranch(from, to string) {
	if b.Into == from {
		b.Into = to
	}
	for _, t := range b.Tasks {
		if t.Branch == from {
			next := *t
			next.Branch = to
			if !t.State.Ended() {
				next.Notice = ""
			}
			b.replace(t, &next)
		}
	}
}
