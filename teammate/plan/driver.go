package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/plan/flow"
	"baton/teammate/tasks"
)

// Driver adds tasks to a run, in the user's name, and waits for them.
type Driver struct {
	service *tasks.Service
	user    teammate.Actor
	wake    func() // tells the run that the driver is waiting
	changed chan struct{}
	waiting atomic.Int64 // the sequence number of the board at which the driver waits, or 0
}

// NewDriver returns a driver that acts as user. It calls wake each time that it starts to wait.
func NewDriver(s *tasks.Service, user teammate.Actor, wake func()) *Driver {
	return &Driver{service: s, user: user, wake: wake, changed: make(chan struct{}, 1)}
}

// Poke tells the driver to look at the board again.
func (d *Driver) Poke() {
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

// Waits reports whether the driver has looked at b, and found nothing to do.
func (d *Driver) Waits(b *schema.Board) bool { return d.waiting.Load() == int64(b.Seq) }

// until waits for a board of which ok is true.
func (d *Driver) until(ctx context.Context, ok func(*schema.Board) bool) (*schema.Board, error) {
	for ctx.Err() == nil {
		b, err := d.service.Ledger.Board()
		if err != nil || ok(b) {
			d.waiting.Store(0)
			return b, err
		}
		if d.waiting.Swap(int64(b.Seq)) != int64(b.Seq) {
			d.wake()
		}
		select {
		case <-ctx.Done():
		case <-d.changed:
		}
	}
	return nil, context.Cause(ctx)
}

// settled reports whether t has ended, or needs the user's help to end.
func settled(b *schema.Board, t *schema.Task, seen map[*schema.Task]bool) bool {
	if t.State != schema.Pending || seen[t] {
		return t.State.Ended() || t.State == schema.Blocked
	}
	seen[t] = true
	return slices.ContainsFunc(t.After, func(id string) bool {
		u := b.Task(id)
		return u == nil || b.State(u) != schema.Completed && settled(b, u, seen)
	})
}

// unsettled counts the tasks that have not settled.
func unsettled(b *schema.Board, ids []string) (n int) {
	for _, id := range ids {
		if !settled(b, b.Task(id), map[*schema.Task]bool{}) {
			n++
		}
	}
	return n
}

// include makes a task part of the run, if the driver did not add it in this run.
func (d *Driver) include(ctx context.Context, id string) error {
	ledger := d.service.Ledger
	b, err := ledger.Board()
	if err != nil {
		return err
	}
	t, err := b.Lookup(id)
	if err != nil || t.State.Ended() || slices.Contains(b.Only, t.ID) {
		return err
	}
	_, err = ledger.Record(ctx, d.user.Sign(schema.NewLog(t.ID, "the run takes this task too")))
	return err
}

// wait waits until each task has ended or is stuck.
func (d *Driver) wait(ctx context.Context, ids []string) (results []flow.Result, err error) {
	s := d.service
	for _, id := range ids {
		if err := d.include(ctx, id); err != nil {
			return nil, err
		}
	}
	b, err := d.until(ctx, func(b *schema.Board) bool { return unsettled(b, ids) == 0 })
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		t := b.Task(id)
		r := flow.Result{ID: t.ID, Title: t.Title, State: t.State, Report: s.Ledger.Report(t)}
		if t.State != schema.Completed {
			r.Report = cmp.Or(t.Reason, b.Waits(t))
		}
		results = append(results, r)
	}
	return results, nil
}

func allEnded(results []flow.Result) bool {
	return !slices.ContainsFunc(results, func(r flow.Result) bool { return !r.State.Ended() })
}

// Pursue plans a goal, waits for the plan, and plans again around what failed. It returns what the lead said.
func (d *Driver) Pursue(ctx context.Context, goal string) (told string, _ error) {
	request := Request{Goal: goal}
	for replans := 0; ; replans++ {
		plan, err := Ask(ctx, d.service, d.user, request)
		told = strings.TrimSpace(told + "\n" + plan.Text)
		if plan.Kind == kindQuestion {
			return told, d.stop(ctx, teammate.Exceeded("", "the lead has a question, so nothing more was planned: %s", plan.Text))
		}
		if err != nil || plan.Kind != kindWork {
			return told, err
		}
		if _, err := d.service.ReleasePlan(ctx, d.user, plan.Tasks...); err != nil {
			return told, err
		}
		results, err := d.wait(ctx, plan.Tasks)
		if err != nil || allEnded(results) {
			return told, err
		}
		if replans >= d.service.Team.Limits.Run.Replans {
			return told, d.stop(ctx, teammate.Exceeded(config.LimitRunReplans, "the goal is not met after %d new plans", replans))
		}
		request.Feedback = "Cancel the tasks that cannot succeed as they are, and add tasks that go another way.\n"
		for _, r := range results {
			request.Feedback += fmt.Sprintf("- %s (%s) is %s: %s\n", r.ID, r.Title, r.State, schema.Line(r.Report, 400))
		}
	}
}

// stop records that the driver has reached a limit, and returns the refusal.
func (d *Driver) stop(ctx context.Context, reached teammate.LimitReached) error {
	return d.service.Events(d.user).Stop(ctx, "", reached)
}
