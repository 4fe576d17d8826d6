package tasks

// This file holds the team up for a fault that is no task's.

import (
	"context"
	"time"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/prose"
)

// How long a paused team waits before it tries again: twice as long each time, between these.
const (
	firstRetry = 3 * time.Second
	lastRetry  = 5 * time.Minute
)

// Pause retires from the task in hand, and holds the team up for a fault of the machine or of a provider.
func (d *Desk) Pause(ctx context.Context, why string) error {
	err := d.site.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		if tx.Board.Pause.Why != "" { // another has met it too
			return nil
		}
		_, err := tx.Do(d.clerk.Request(schema.Pause, "", prose.Clip(why, 3000)))
		return err
	})
	if err != nil || d.shift.job == nil {
		return err
	}
	if t, err := d.site.Task(d.shift.job.ID); err != nil || !d.holds(t) {
		return err
	}
	e := d.clerk.Request(schema.Release, d.shift.job.ID, "the run was paused")
	e.Free = true
	if _, err := d.interrupt(ctx, e); err == nil || schema.Code(err) != "" && schema.Code(err) != schema.CodePaused {
		return err
	}
	_, err = d.do(ctx, e) // the fault keeps its work from being saved, so that stays in its worktree
	return err
}

// pauseLeft returns how much longer nobody is to take anything up.
func pauseLeft(b *schema.Board) time.Duration {
	age := time.Since(b.Pause.Since)
	if b.Pause.Why == "" || age < 0 {
		return 0
	}
	wait := firstRetry
	for try := 1; try < b.Pause.Tries && wait < lastRetry; try++ {
		wait *= 2
	}
	return min(wait, lastRetry) - age
}
