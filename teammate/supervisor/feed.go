package supervisor

import (
	"context"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/plan"
	"baton/teammate/tasks"
)

// A feed is a lead or a flow at work beside the launcher's loop. A nil one has nothing to do.
type feed struct {
	driver *plan.Driver
	done   chan struct{}
	result string // these two are set before done is closed
	err    error
}

func (l *launcher) startFeed(ctx context.Context) {
	if !l.options.fed() {
		return
	}
	driver := plan.NewDriver(l.service, l.service.Actor(schema.Human, teammate.Automation, l.started), l.wake)
	f := &feed{driver: driver, done: make(chan struct{})}
	l.feed = f
	lib := l.roster.Library
	l.background(func() {
		defer close(f.done)
		if l.script != nil {
			f.result, f.err = driver.Follow(ctx, l.script, l.options.Args)
			return
		}
		f.err = l.models.readyPlanner(ctx, lib)
		if f.err == nil {
			f.result, f.err = driver.Pursue(ctx, l.options.Goal)
		}
	})
}

func (f *feed) ended() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// failure returns why the feed has failed, or nil. A limit is no failure: the tasks that it has added go on.
func (f *feed) failure() error {
	if f == nil || !f.ended() || schema.Code(f.err) == schema.CodeLimit {
		return nil
	}
	return f.err
}

func (f *feed) poke() {
	if f != nil {
		f.driver.Poke()
	}
}

// resting reports whether the feed will add nothing to b.
func (f *feed) resting(b *schema.Board) bool {
	return f == nil || f.ended() && f.failure() == nil || f.driver.Waits(b)
}

// refuseIDs refuses a goal that is only the ids of tasks, or looks like them.
func refuseIDs(ctx context.Context, s *tasks.Service, goal string) error {
	ids, err := NamedTasks(ctx, s, []string{goal})
	if len(ids) > 0 {
		return schema.Refuse(schema.BadInput, "use baton run "+strings.Join(ids, " "), "%q names tasks, and is not a goal", goal)
	}
	return err
}

// NamedTasks returns the tasks that a command's arguments name, or nil if the arguments are a goal.
func NamedTasks(ctx context.Context, s *tasks.Service, args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, nil
	}
	if !s.Ledger.Started() && !disk.Exists(s.Ledger.Path) { // a goal creates the file
		return new(schema.Board).NamedTasks(args)
	}
	view, err := s.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	return view.NamedTasks(args)
}

// Plan has the lead answer o.Goal, ask about it, or plan it. With script, it writes a flow instead.
func Plan(ctx context.Context, s *tasks.Service, user teammate.Actor, o Options, script bool) (plan.Plan, error) {
	if err := refuseIDs(ctx, s, o.Goal); err != nil {
		return plan.Plan{}, err
	}
	s, lib, err := canLead(s, user, o)
	if err != nil {
		return plan.Plan{}, err
	}
	if _, err := s.Target(ctx, o.Into); err != nil {
		return plan.Plan{}, err
	}
	models := newModels(s, o)
	defer models.stop()
	if err := models.readyPlanner(ctx, lib); err != nil {
		return plan.Plan{}, err
	}
	plan, err := plan.Ask(ctx, s, user, plan.Request{Goal: o.Goal, Script: script})
	pruneErr := s.Workspaces().Prune(ctx) // its worktree goes, however it ended
	if err != nil {
		return plan, err
	}
	return plan, pruneErr
}
