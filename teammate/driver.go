package teammate

// This file runs what feeds a run with tasks: a lead, or a flow. Either only
// adds tasks and waits for them.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"baton/schema"
	"baton/teammate/internal/flow"
)

// A driver works beside the launcher's loop. A nil one has nothing to do.
type driver struct {
	*Seat
	changed chan struct{}
	wake    func()
	seen    atomic.Int64 // the event at which it is waiting
	done    chan struct{}
	result  string
	err     error
}

func (l *launcher) startDriver(ctx context.Context) {
	if l.Goal+l.Flow == "" {
		return
	}
	d := &driver{Seat: l.as(l.Name), changed: make(chan struct{}, 1), wake: l.wake, done: make(chan struct{})}
	d.worker, d.causes, l.driver = true, l.causes, d
	lib, options := l.lib, l.Options
	l.beside(func() {
		defer close(d.done)
		if l.Flow != "" {
			d.result, d.err = d.follow(ctx, l.script, options.Args)
			return
		}
		stop, err := d.readyModel(ctx, d.modelFor(lib, d.team.Template("planner")), &options)
		context.AfterFunc(ctx, stop)
		if d.err = err; err == nil {
			d.result, d.err = d.pursue(ctx, lib, l.Goal)
		}
	})
}

func (d *driver) ended() bool {
	select {
	case <-d.done:
		return true
	default:
		return false
	}
}

// poke tells the driver to look at the board again, and returns its failure.
// A limit is none: the tasks that it has added go on.
func (d *driver) poke() error {
	if d == nil {
		return nil
	} else if d.ended() && schema.Code(d.err) != limitCode {
		return d.err
	}
	select {
	case d.changed <- struct{}{}:
	default:
	}
	return nil
}

func (d *driver) resting(b *schema.Board) bool {
	return d == nil || d.ended() && d.poke() == nil || d.seen.Load() == int64(b.Seq)
}

func (d *driver) text() string {
	if d == nil {
		return ""
	}
	return d.result
}

// until waits for a board of which ok is true.
func (d *driver) until(ctx context.Context, ok func(*schema.Board) bool) (*schema.Board, error) {
	for ctx.Err() == nil {
		b, err := d.Ledger.Board()
		if err != nil || ok(b) {
			d.seen.Store(0)
			return b, err
		}
		if d.seen.Swap(int64(b.Seq)) != int64(b.Seq) {
			d.wake()
		}
		select {
		case <-ctx.Done():
		case <-d.changed:
		}
	}
	return nil, context.Cause(ctx)
}

// settled reports whether t has ended, or cannot without the person's help.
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

func moving(b *schema.Board, ids []string) (n int) {
	for _, id := range ids {
		if !settled(b, b.Task(id), map[*schema.Task]bool{}) {
			n++
		}
	}
	return n
}

// Wait waits until each task has ended or is stuck.
func (d *driver) Wait(ctx context.Context, ids []string) (results []flow.Result, err error) {
	for _, id := range ids {
		if _, err := d.task(id); err != nil {
			return nil, err
		}
	}
	b, err := d.until(ctx, func(b *schema.Board) bool { return moving(b, ids) == 0 })
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		t := b.Task(id)
		r := flow.Result{ID: t.ID, Title: t.Title, State: t.State, Report: d.Report(t)}
		if t.State != schema.Completed {
			r.Report = cmp.Or(t.Reason, b.Waits(t))
		}
		results = append(results, r)
	}
	return results, nil
}

// A following is one run of a flow, which may take several launches.
type following struct {
	*driver
	key string
	ids []string
}

// follow runs a flow. A task's key holds its content, so a flow that starts
// again finds the tasks that it has added, and repeats none. Once they have all
// ended, the same flow starts afresh.
func (d *driver) follow(ctx context.Context, script *flow.Script, args map[string]string) (string, error) {
	b, err := d.Ledger.Board()
	if err != nil {
		return "", err
	}
	f := &following{driver: d}
	for round, over := 1, true; over; round++ {
		f.key = fmt.Sprintf("flow:%s:%.8s:%d", script.Name, schema.Sum(fmt.Append(nil, args)), round)
		_, over = b.Keys[f.key]
	}
	output, err := script.Run(ctx, f, args, d.team.Limits.Flow.Steps)
	if errors.Is(err, flow.ErrSteps) {
		err = d.reached("", "%v (limits.flow.steps)", err)
	}
	if err != nil {
		return output, err
	}
	results, err := d.Wait(ctx, f.ids)
	if err == nil && !slices.ContainsFunc(results, func(r flow.Result) bool { return !r.State.Ended() }) {
		e := d.request(schema.Log, "", "the flow "+script.Name+" is done")
		e.Key = f.key
		_, err = d.Ledger.Record(e)
	}
	return output, err
}

// Add adds one of the flow's tasks, when there is room for it.
func (f *following) Add(ctx context.Context, spec schema.Spec, key string) (string, error) {
	limits := f.team.Limits.Flow
	if len(f.ids) >= limits.Tasks {
		return "", f.reached("", "the flow has added %d tasks (limits.flow.tasks)", len(f.ids))
	}
	if _, err := f.until(ctx, func(b *schema.Board) bool { return moving(b, f.ids) < limits.Parallel }); err != nil {
		return "", err
	}
	t, err := f.add(ctx, spec, f.key+":"+key, "")
	if err != nil {
		return "", err
	}
	f.ids = append(f.ids, t.ID)
	return t.ID, nil
}

// Cancel gives up on a task of the flow's, unless it has ended.
func (f *following) Cancel(ctx context.Context, id, reason string) error {
	t, err := f.task(id)
	if err == nil && !t.State.Ended() {
		_, err = f.Seat.Cancel(ctx, id, reason)
	}
	return err
}
