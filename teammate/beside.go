package teammate

// This file forwards what the person does beside a running team.

import "context"

// Checking lists the checks that are running now.
func (s *Seat) Checking() []Checking {
	return s.local.Site().Checking()
}

// Take stops a task's owner, and claims it for the person, in a worktree with the work so far.
func (s *Seat) Take(ctx context.Context, id string) (Assignment, error) {
	return s.local.TakeOver(ctx, id)
}

// Undo lands a commit that reverts a completed task, if the checks pass, and reopens the task.
// It is refused if landed work depends on that, unless that is to be undone too.
func (s *Seat) Undo(ctx context.Context, id, reason string, withDependents bool) (Undone, error) {
	return s.local.Undo(ctx, id, reason, withDependents)
}
