package tasks

// This file seats a model at a desk.

import (
	"context"
	"time"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/seat"
	"baton/teammate/site"
)

// leadName is the member that plans.
const leadName = "lead"

// Join takes the member's liveness lock, until leave is called or the process
// dies. From then on the desk is taken to be a model's: it cannot submit past
// the person's steering, or approve what it was not shown.
func (d *Desk) Join(ctx context.Context) (leave func(), err error) {
	name, roll := d.Name(), d.site.Roll
	if name == schema.Human {
		return nil, schema.Refuse(schema.BadInput, "give it a name of its own with --as", "an agent cannot join as the person")
	}
	if _, err := d.site.Ledger.Read(ctx); err != nil {
		return nil, err
	}
	// Whoever is asking whether it is alive holds the lock for a moment.
	unlock, err := disk.LockWithin(500*time.Millisecond, roll.LiveLock(name), false)
	if err != nil {
		return nil, d.nameTaken()
	}
	d.live = true
	roll.Announce(name, seat.Working, 0)
	if err := d.keeper.Bury(ctx, name, name+" died"); err != nil {
		unlock()
		return nil, err
	}
	return func() {
		d.site.Warn(d.keeper.Dismiss(ctx, name, name+" left"))
		roll.Announce(name, seat.Away, 0)
		unlock()
	}, nil
}

func (d *Desk) nameTaken() error {
	return schema.Refuse(schema.CodeNameTaken, "use another name, or stop that process",
		"%s is already running, as process %d", d.Name(), d.site.Roll.Beat(d.Name()).PID)
}

// Orders is what a run tells a teammate that it starts.
type Orders struct {
	config.Teammate
	Lone bool // it is the team's only author
}

// Enlist is [Desk.Join] for a teammate's own loop, which lasts until ctx ends.
func (d *Desk) Enlist(ctx context.Context, orders Orders) (leave func(), err error) {
	d.clerk.Role = func() string { return orders.Role }
	d.managed = true
	leave, err = d.Join(ctx)
	if err != nil {
		return nil, err
	}
	// Polls are all that an idle team costs, so a teammate's are rarer.
	changes := d.site.Ledger.Watch(ctx, 3*disk.Poll, d.site.Roll.Box(d.Name()).Path())
	d.shift = &shift{self: orders.Teammate, lone: orders.Lone, changes: changes}
	return leave, nil
}

// Lead returns the desk of the lead, joined, with an event as the cause of what it does.
func Lead(ctx context.Context, s *site.Site, cause string) (d *Desk, leave func(), err error) {
	d = New(s, leadName)
	d.clerk.Role = func() string { return config.Planner }
	d.clerk.Because(cause)
	d.plans = true
	d.shift = &shift{self: s.Team.Template(config.Planner)}
	leave, err = d.Join(ctx)
	return d, leave, err
}
