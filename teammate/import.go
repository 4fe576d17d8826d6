package teammate

import (
	"context"

	"baton/teammate/intake"
)

type (
	// ImportOrder says what to import.
	ImportOrder = intake.Order
	// ImportResult is what an import did.
	ImportResult = intake.Result
)

// Import adds the stories of a JSON file, or GitHub's issues and what was said of
// the tasks' pull requests, each once. Beside an error, the result says what was done until then.
func (s *Seat) Import(ctx context.Context, order ImportOrder) (ImportResult, error) {
	return intake.Import(ctx, s.local, order)
}
