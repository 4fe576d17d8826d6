package teammate

import (
	"context"

	"baton/teammate/supervisor"
)

// NamedTasks returns the tasks that a command's arguments name, or nil if the arguments are a goal.
// It refuses a word that looks like an id, and is none.
func (s *Seat) NamedTasks(ctx context.Context, args []string) ([]string, error) {
	return supervisor.NamedTasks(ctx, s.local.Site(), args)
}
