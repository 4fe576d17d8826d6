package supervisor

import (
	"context"
	"sync/atomic"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/plan"
)

// A planning is a lead or a flow that adds tasks in the background. It is nil in a run that has neither.
type planning struct {
	driver *plan.Driver
	ended  atomic.Bool
	result string // these two are set before ended
	err    error
}

func (r *runner) startPlanning(ctx context.Context) {
	if !r.options.plansTasks() {
		return
	}
	driver := plan.NewDriver(r.service, r.service.Actor(schema.Human, teammate.Automation, r.started), r.wake)
	p := &planning{driver: driver}
	r.planning = p
	lib := r.roster.Library
	r.background(func() {
		defer p.ended.Store(true)
		if r.script != nil {
			p.result, p.err = driver.Follow(ctx, r.script, r.options.Args)
			return
		}
		p.err = r.models.readyPlanner(ctx, lib)
		if p.err == nil {
			p.result, p.err = driver.Pursue(ctx, r.options.Goal)
		}
	})
}

// failure returns why planning has failed, or nil. A limit is no failure: the tasks that it has added go on.
func (p *planning) failure() error {
	if p == nil || !p.ended.Load() || schema.Code(p.err) == schema.CodeLimit {
		return nil
	}
	return p.err
}

func (p *planning) poke() {
	if p != nil {
		p.driver.Poke()
	}
}

// idle reports whether planning will add nothing to b.
func (p *planning) idle(b *schema.Board) bool {
	return p == nil || p.ended.Load() && p.failure() == nil || p.driver.Waits(b)
}
