package teammate

import (
	"context"

	"baton/teammate/internal/desk"
	"baton/teammate/internal/sandbox"
)

// Trust agrees to the settings and the tasks that came through git.
func (s *Seat) Trust(ctx context.Context) (desk.Trusted, error) { return s.local.Trust(ctx) }

// CanConfine returns why this machine cannot confine commands, or nil.
func CanConfine() error {
	_, err := sandbox.Detect()
	return err
}
