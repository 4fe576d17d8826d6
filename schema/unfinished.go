package schema

import "slices"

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
