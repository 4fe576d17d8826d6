package plan

import (
	"context"
	"errors"
	"fmt"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/plan/flow"
)

// A flowRun is one run of a flow, which may take several launches.
type flowRun struct {
	driver *Driver
	key    string
	ids    []string
}

// Follow runs a flow, and returns what it printed. A task's key holds its
// content, so a flow that starts again finds the tasks that it has added, and
// repeats none. Once they have all ended, the same flow starts a new round.
func (d *Driver) Follow(ctx context.Context, script *flow.Script, args map[string]string) (string, error) {
	s := d.service
	b, err := s.Ledger.Board()
	if err != nil {
		return "", err
	}
	f := &flowRun{driver: d, key: openRound(b, script.Name, args)}
	output, err := script.Run(ctx, f, args, s.Team.Limits.Flow.Steps)
	if errors.Is(err, flow.ErrSteps) {
		return output, d.stop(ctx, teammate.Exceeded(config.LimitFlowSteps, "%v", err))
	}
	if err != nil {
		return output, err
	}
	results, err := d.wait(ctx, f.ids)
	if err != nil || !allEnded(results) {
		return output, err
	}
	e := d.user.Sign(schema.NewLog("", "the flow "+script.Name+" is done"))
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
func (f *flowRun) Add(ctx context.Context, spec schema.Spec, key string) (string, error) {
	d := f.driver
	limits := d.service.Team.Limits.Flow
	if len(f.ids) >= limits.Tasks {
		return "", d.stop(ctx, teammate.Exceeded(config.LimitFlowTasks, "the flow has added %d tasks", len(f.ids)))
	}
	hasRoom := func(b *schema.Board) bool { return unsettled(b, f.ids) < limits.Parallel }
	if _, err := d.until(ctx, hasRoom); err != nil {
		return "", err
	}
	t, err := d.service.AddOnce(ctx, d.user, spec, f.key+":"+key)
	if err != nil {
		return "", err
	}
	f.ids = append(f.ids, t.ID)
	return t.ID, d.include(ctx, t.ID)
}

// Wait waits until each task has ended or is stuck.
func (f *flowRun) Wait(ctx context.Context, ids []string) ([]flow.Result, error) {
	return f.driver.wait(ctx, ids)
}

// Cancel cancels a task, unless it has ended.
func (f *flowRun) Cancel(ctx context.Context, id, reason string) error {
	t, err := f.driver.service.Task(ctx, id)
	if err != nil || t.State.Ended() {
		return err
	}
	_, err = f.driver.service.Cancel(ctx, f.driver.user, id, reason)
	return err
}
