package teammate

// This file forwards what the person does after an incident.

import (
	"context"

	"baton/schema"
)

// Accept leaves a task completed though its work is gone from its branch, and lets what comes after it go on.
func (s *Seat) Accept(ctx context.Context, id, reason string) (*schema.Task, error) {
	return s.local.Accept(ctx, id, reason)
}
