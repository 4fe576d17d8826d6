package remote

import (
	"context"

	"baton/teammate/seat"
)

func (c client) Recall(ctx context.Context, model string) (string, error) {
	return call[string](ctx, c, "Recall", model)
}

func (c client) Keep(ctx context.Context, kept seat.Kept) error {
	return do(ctx, c, "Keep", kept)
}

func (c client) Guides(ctx context.Context, path string) ([]string, error) {
	return call[[]string](ctx, c, "Guides", path)
}

func (c client) Scope(ctx context.Context) (seat.Scope, error) {
	return call[seat.Scope](ctx, c, "Scope")
}
