package plan

import (
	"context"
	"errors"
	"fmt"

	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/plan/flow"
	"baton/teammate/seat"
)

// A following is one run of a flow, which may take several launches.
type following struct {
	driver *Driver
	key    string
	ids    []string
}

// Follow runs a flow, and returns what it printed. A task's key holds its
// content, so a flow that starts again finds the tasks that it has added, and
// repeats none. Once they have all ended, the same flow starts afresh.
func (d *Driver) Follow(ctx context.Context, script *flow.Script, args map[string]string) (string, error) {
	s := d.desk.Site()
	b, err := s.Ledger.Board()
	if err != nil {
		return "", err
	}
	f := &following{driver: d, key: openRound(b, script.Name, args)}
	output, err := script.Run(ctx, f, args, s.Team.Limits.Flow.Steps)
	if errors.Is(err, flow.ErrSteps) {
		return output, d.desk.Stop(ctx, seat.Past(config.LimitFlowSteps, "%v", err))
	}
	if err != nil {
		return output, err
	}
	results, err := d.wait(ctx, f.ids)
	if err != nil || !allEnded(results) {
		return output, err
	}
	e := d.desk.Clerk().Request(schema.Log, "", "the flow "+script.Name+" is done")
	e.Key = f.key
	_, err = s.Ledger.Record(ctx, e)
	return output, err
}

// openRound returns the key of the first run of a flow, with those arguments, that is not done.
func openRound(b *schema.Board, name string, args map[string]string) string {
	for round := 1; ; round++ {
		key := schema.FlowKey + fmt.Sprintf("%s:%.8s:%d", name, schema.Sum(fmt.Append(nil, args)), round)
		if _, done := b.Keys[key]; !done {
			return key
		}
	}
}

// Add adds one of the flow's tasks, when there is room for it.
func (f *following) Add(ctx context.Context, spec schema.Spec, key string) (string, error) {
	d := f.driver.desk
	limits := d.Site().Team.Limits.Flow
	if len(f.ids) >= limits.Tasks {
		return "", d.Stop(ctx, seat.Past(config.LimitFlowTasks, "the flow has added %d tasks", len(f.ids)))
	}
	hasRoom := func(b *schema.Board) bool { return moving(b, f.ids) < limits.Parallel }
	if _, err := f.driver.until(ctx, hasRoom); err != nil {
		return "", err
	}
	t, err := d.AddOnce(ctx, spec, f.key+":"+key)
	if err != nil {
		return "", err
	}
	f.ids = append(f.ids, t.ID)
	return t.ID, f.driver.include(ctx, t.ID)
}

// Wait waits until each task has ended or is stuck.
func (f *following) Wait(ctx context.Context, ids []string) ([]flow.Result, error) {
	return f.driver.wait(ctx, ids)
}

// Cancel gives up on a task of the flow's, unless it has ended.
func (f *following) Cancel(ctx context.Context, id, reason string) error {
	t, err := f.driver.desk.Task(ctx, id)
	if err != nil || t.State.Ended() {
		return err
	}
	_, err = f.driver.desk.Cancel(ctx, id, reason)
	return err
}
