package teammate

import (
	"context"

	"baton/teammate/sandbox"
	"baton/teammate/tasks"
)

// Trust agrees to the settings and the tasks that came through git.
func (s *Seat) Trust(ctx context.Context) (tasks.Trusted, error) { return s.local.Trust(ctx) }

// CanConfine returns why this machine cannot confine commands, or nil.
func CanConfine() error {
	_, err := sandbox.Detect()
	return err
}
