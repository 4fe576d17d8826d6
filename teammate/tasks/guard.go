package tasks

import (
	"context"

	"baton/schema"
	"baton/teammate/rule"
	"baton/teammate/seat"
)

// judge returns what applies the rules, as they now stand, to the member's work on a task.
func (d *Desk) judge(id string) (rule.Judge, error) {
	lib, err := d.site.Team.Usable()
	return rule.Judge{Site: d.site, Clerk: d.clerk, Library: lib, Task: id}, err
}

// MayWrite refuses an edit that the role or a rule forbids.
func (d *Desk) MayWrite(ctx context.Context, edit seat.Edit) error {
	judge, err := d.judge(d.trail.current())
	if err != nil {
		return err
	}
	return judge.Edit(ctx, edit)
}

// MayRun refuses a command that a rule denies.
func (d *Desk) MayRun(ctx context.Context, command string) error {
	judge, err := d.judge(d.trail.current())
	if err != nil {
		return err
	}
	return judge.Command(ctx, command)
}

// Refuse records a refusal of a tool call that the member's side has made, and returns it.
func (d *Desk) Refuse(ctx context.Context, refusal schema.Refusal) error {
	return d.clerk.Refuse(ctx, schema.Turn, d.trail.current(), &refusal)
}

// Stop records that the job in hand has reached a limit, and returns the refusal.
func (d *Desk) Stop(ctx context.Context, reached seat.Reached) error {
	return d.clerk.Stop(ctx, d.trail.current(), reached)
}
