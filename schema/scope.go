package schema

// This file says which tasks a run is for, and which of them are left.

import "slices"

// InRun returns a test of whether the team may take a task up. A run that names
// tasks takes only those, the tasks under them, and all that these wait for.
func (b *Board) InRun() func(*Task) bool {
	if len(b.Only) == 0 {
		return func(*Task) bool { return true }
	}
	in := map[string]bool{}
	taken := map[*queue]int{}
	var add func(*Task)
	add = func(t *Task) {
		if t == nil || in[t.ID] {
			return
		}
		in[t.ID] = true
		if b.State(t).Ended() {
			return
		}
		for _, u := range slices.Concat(b.Children(t), b.prerequisites(t, taken)) {
			add(u)
		}
	}
	for _, id := range b.Only {
		add(b.Task(id))
	}
	return func(t *Task) bool { return in[t.ID] }
}

// Prerequisites lists the tasks that come before t, ended or not: by its after, or else by the order of the file.
func (b *Board) Prerequisites(t *Task) []*Task { return b.prerequisites(t, map[*queue]int{}) }

// prerequisites leaves out as many of each queue as earlier calls have taken.
func (b *Board) prerequisites(t *Task, taken map[*queue]int) (all []*Task) {
	p := b.progress()
	take := func(q *queue, isEarlier func(at int) bool) {
		for ; taken[q] < len(q.members) && isEarlier(q.members[taken[q]]); taken[q]++ {
			all = append(all, b.Tasks[q.members[taken[q]]])
		}
	}
	for _, id := range b.After(t) {
		if u := b.Task(id); u != nil {
			all = append(all, u)
		}
	}
	if b.Order == OrderAny {
		return all
	}
	if t.Wave > 0 && len(t.After) == 0 && b.Order != OrderFile {
		take(&p.waves, func(at int) bool { return b.Tasks[at].Wave < t.Wave })
		return all
	}
	for a := t; a != nil && len(a.After) == 0; a = b.parent(a) {
		take(&p.familyOf(b, a).steps, func(at int) bool { return at < b.position(a.ID) && b.precedes(b.Tasks[at], a) })
	}
	return all
}

// named reports whether the run names t, or a group above it.
func (b *Board) named(t *Task) bool {
	for a := t; a != nil; a = b.parent(a) {
		if slices.Contains(b.Only, a.ID) {
			return true
		}
	}
	return false
}

// precedes reports whether u, which stands above t, is an earlier step of t's own plan.
func (b *Board) precedes(u, t *Task) bool {
	inParallel := u.Step != "" && u.Step == t.Step
	return u.Parent == t.Parent && b.isStep(u) && b.isStep(t) && !inParallel
}

// noTask is the id of no task. It is first in [Board.Only] in the run of a goal or a flow, since an empty list stands for all tasks.
const noTask = ""

// LimitToOwnTasks makes the run one of a goal or a flow, which starts with no tasks.
func (b *Board) LimitToOwnTasks() { b.Only = []string{noTask} }

// adopt adds a task to the run of a goal or a flow, if that run acts on the task, or one of its tasks added it.
func (b *Board) adopt(e *Event) {
	if len(b.Only) == 0 || b.Only[0] != noTask || e.Task == "" {
		return
	}
	origin := e.Meta[MetaOrigin]
	byRun := e.Actor == Human && slices.Contains(e.Causes, Ref(b.Started))
	byOwnTask := e.Kind == Add && origin != "" && slices.Contains(b.Only, origin)
	if (byRun || byOwnTask) && !slices.Contains(b.Only, e.Task) {
		b.Only = append(slices.Clip(b.Only), e.Task)
		b.Reindex()
	}
}

// IsWork reports whether t is a task that somebody is, or was, to do.
func (b *Board) IsWork(t *Task) bool {
	return !t.Archived && !b.Group(t) && !b.LeftOut(t)
}

// Unfinished lists the tasks that are still to be finished.
func (b *Board) Unfinished() (open []*Task) {
	for _, t := range b.Tasks {
		if !t.State.Ended() && b.IsWork(t) {
			open = append(open, t)
		}
	}
	return open
}

// UnfinishedInRun lists the unfinished tasks that the run is for.
func (b *Board) UnfinishedInRun() []*Task {
	inRun := b.InRun()
	return slices.DeleteFunc(b.Unfinished(), func(t *Task) bool { return !inRun(t) })
}
