package teammate

// This file forwards what the person does after an incident.

import (
	"context"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/bisect"
	"baton/teammate/tasks"
)

// Accept leaves a task completed though its work is gone from its branch, and lets what comes after it go on.
func (s *Seat) Accept(ctx context.Context, id, reason string) (*schema.Task, error) {
	return s.local.Accept(ctx, id, reason)
}

// VerifySigned is [Seat.Verify], and also finds fault with a record that is not signed by a key that git trusts.
func (s *Seat) VerifySigned(ctx context.Context) (*ledger.Audit, error) {
	return tasks.Verify(ctx, s.local.Site(), true)
}

// Bisection is what [Seat.Bisect] found.
type Bisection = bisect.Finding

// The verdicts of a [Bisection].
const (
	BisectFound       = bisect.Found
	BisectPasses      = bisect.Passes
	BisectNeverPassed = bisect.NeverPassed
	BisectFlaky       = bisect.Flaky
	BisectUnclear     = bisect.Unclear
)

// Bisect finds the commit with which a command began to fail, and tells progress of each try. The command
// runs in the sandbox, in a clean copy of the present folder. Nothing is journalled.
func (s *Seat) Bisect(ctx context.Context, command string, progress func(string)) (Bisection, error) {
	return bisect.Search(ctx, s.local.Site(), command, progress)
}
