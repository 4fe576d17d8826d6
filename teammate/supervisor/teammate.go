package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"os"

	"baton/schema"
	"baton/teammate/cluster/remote"
	"baton/teammate/tasks"
	"baton/teammate/worker"
)

// ordersVariable carries a teammate's orders from its launcher.
const ordersVariable = "BATON_TEAMMATE"

// Work is a teammate's process: it seats a worker at the desk, until ctx ends.
// Whatever that then holds is released, with its work kept.
func Work(ctx context.Context, d *tasks.Desk, serve worker.Serve) error {
	if err := d.Site().AdoptRunSettings(); err != nil {
		return err
	}
	var orders tasks.Orders
	orders.Role = cmp.Or(d.Clerk().Role(), schema.Coder)
	if data, ok := os.LookupEnv(ordersVariable); ok {
		if err := json.Unmarshal([]byte(data), &orders); err != nil {
			return err
		}
	}
	leave, err := d.Enlist(ctx, orders)
	if err != nil {
		return err
	}
	defer leave()
	return worker.Work(ctx, remote.Face(d), serve)
}
