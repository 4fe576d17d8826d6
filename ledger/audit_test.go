package ledger_test

import (
	"context"

	"baton/ledger"
	"baton/ledger/audit"
	"baton/ledger/journal"
	"baton/schema"
)

func init() {
	ledger.Faults = func(ctx context.Context, l *ledger.Ledger) ([]journal.Damage, error) {
		found, err := audit.Verify(ctx, l, nil, func(*audit.Audit, schema.Event) {})
		if err != nil {
			return nil, err
		}
		return found.Faults, nil
	}
}
