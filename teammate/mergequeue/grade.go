package mergequeue

// This file grades a change again, if the checks or the need for proof have changed since its submission.

import (
	"context"
	"slices"

	"baton/schema"
)

// holdsOfContent depend on what a change contains, and not on its checks, so a new grade keeps them.
var holdsOfContent = []string{schema.HoldNoChange, schema.HoldSecret, schema.HoldMask}

// regrade brings the task's grade up to date with the checks that have just passed.
func (l *landing) regrade(ctx context.Context) error {
	t := l.task
	byUser := t.Author() == schema.Human
	if t.Grading == nil || !l.outcome.SameChecks(t.Grading) {
		g, err := l.grader.Grade(ctx, t.Artifacts, l.outcome.Trials, byUser)
		if err != nil {
			return err
		}
		for _, hold := range t.Holds() {
			if slices.Contains(holdsOfContent, hold.Cause) {
				g.Holds = append(g.Holds, hold)
			}
		}
		return l.record(ctx, schema.NewGraded(t.ID, g).CausedBy(l.outcome.Events...))
	}
	lacks := l.grader.MissingProof(t.Grading)
	if len(lacks) == 0 || byUser || t.HeldFor(schema.HoldUnproven) {
		return nil
	}
	g := *t.Grading
	g.Holds = slices.Concat(g.Holds, lacks)
	return l.record(ctx, schema.NewGraded(t.ID, &g).CausedBy(l.outcome.Events...))
}
