package schema

// This file holds what follows when the work of a completed task is no longer on its branch.

import (
	"slices"
	"sync"
)

// losses remembers, for one state of a board, what each task rests on. Many readers may ask it.
type losses struct {
	mu    sync.Mutex
	under map[string]*Task
}

// lossUnder returns a task that t comes after, however indirectly, whose work is gone; or nil.
func (b *Board) lossUnder(t *Task) *Task {
	if b.losses == nil {
		return nil
	}
	b.losses.mu.Lock()
	defer b.losses.mu.Unlock()
	if b.losses.under == nil {
		b.losses.under = map[string]*Task{}
	}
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

// heldByLoss says that t waits for work that is gone, or "".
func (b *Board) heldByLoss(t *Task) string {
	lost := b.lossUnder(t)
	if lost == nil || b.Group(t) {
		return ""
	}
	return "waits for " + lost.ID + ", whose work is gone: reopen that, or go on without it: baton accept " + lost.ID
}

func lossNotice(t *Task) string {
	return t.Lost + ". Untick it to have it done again, or go on without it: baton accept " + t.ID
}

func onFirmGround(b *Board, t *Task, _ *Event) error {
	if lost := b.lossUnder(t); lost != nil {
		return Refuse(CodeNotReady, "the person can reopen or accept that", "%s comes after %s, whose work is gone", t.ID, lost.ID)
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
		t.Forgone = e.Kind == Accepted
	}
}

// rebranch has what landed, or is to land, on the branch from follow it to another.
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
