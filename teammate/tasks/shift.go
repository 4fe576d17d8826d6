package tasks

// This file serves a teammate's own loop. Its calls need a desk that has been enlisted.

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strings"
	"time"

	"baton/schema"
	"baton/teammate/check"
	"baton/teammate/config"
	"baton/teammate/prose"
	"baton/teammate/seat"
	"baton/teammate/workspace"
)

// A shift is where a teammate's loop stands.
type shift struct {
	self    config.Teammate
	lone    bool
	sandbox string // what confines its commands, if they run on another machine
	changes <-chan struct{}
	seen    int          // the last event that it has looked at
	job     *schema.Task // as it was claimed; nil if it has none
}

// pause waits for a change on the ledger, for at most d.
func (s *shift) pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-s.changes:
	case <-time.After(d):
	}
}

// Next waits until there is something to do. Mail counts only from mailAfter on.
func (d *Desk) Next(ctx context.Context, mailAfter time.Time) (seat.Duty, error) {
	d.shift.job = nil
	d.trail.forget()
	d.clerk.Because()
	for ctx.Err() == nil {
		d.reread()
		b, err := d.site.Ledger.Board()
		if err != nil {
			return "", err
		}
		if left := pauseLeft(b); left > 0 {
			d.show(seat.Idle, b)
			d.shift.pause(ctx, left)
			continue
		}
		duty, wait, err := d.duty(ctx, b, time.Now().After(mailAfter))
		if err != nil {
			return "", err
		}
		state := seat.Idle
		if duty != "" || wait > 0 { // the run must not end before a task has settled
			state = seat.Working
		}
		d.show(state, b)
		if duty != "" {
			return duty, nil
		}
		d.shift.pause(ctx, cmp.Or(wait, time.Hour))
	}
	return "", context.Cause(ctx)
}

// show announces what the member is doing, now that it has looked at b.
func (d *Desk) show(state seat.Activity, b *schema.Board) {
	if d.shift.seen != b.Seq || d.site.Roll.Beat(d.Name()).State != state {
		d.shift.seen = b.Seq
		d.site.Roll.Announce(d.Name(), state, b.Seq)
	}
}

// duty says what to do: what it was handed, else a review, else work, else its
// mail. If there is nothing, it may say how long until a task has settled.
func (d *Desk) duty(ctx context.Context, b *schema.Board, reads bool) (_ seat.Duty, wait time.Duration, _ error) {
	if d.spent(b) {
		return "", 0, nil
	}
	if slices.ContainsFunc(b.Tasks, d.holds) {
		return seat.DutyWork, 0, nil
	}
	review, reviewWait := d.line().next(ctx, b, true)
	if review != nil && d.site.Team.Library().Roles[d.clerk.Role()].Can("approve") {
		return seat.DutyReview, 0, nil
	}
	work, workWait := d.line().next(ctx, b, false)
	if work != nil {
		return seat.DutyWork, 0, nil
	}
	unread, err := d.site.Roll.Box(d.Name()).Unread()
	if len(unread) > 0 && reads && d.shift.self.Agent == "" {
		return seat.DutyMail, 0, err
	}
	return "", cmp.Or(reviewWait, workWait), err
}

// spent reports whether the run that the member works in has used its budget.
func (d *Desk) spent(b *schema.Board) bool {
	_, spent := RunSpent(b, d.site.Team.Limits)
	return d.managed && spent
}

// Charter returns the member's role and settings, as they now stand.
func (d *Desk) Charter(context.Context) (seat.Charter, error) {
	team := d.site.Team
	lib, err := team.Usable()
	if err != nil {
		return seat.Charter{}, err
	}
	role := lib.Roles[d.clerk.Role()]
	shell := d.site.Shell(d.Name())
	shell.Offline = role.Offline
	return seat.Charter{
		Role:     role,
		Guide:    d.guide(lib),
		Skills:   lib.SkillsOf(role),
		Teammate: d.shift.self,
		Model:    team.ModelFor(lib, d.shift.self),
		Limits:   team.Limits,
		Shell:    shell,
		Servers:  team.MCP,
		Search:   team.Search,
		Fetch:    team.Allow.Fetch,
		Locks:    d.site.Locks(),
	}, nil
}

// Take claims a task for a duty, in the name of a model.
func (d *Desk) Take(ctx context.Context, duty seat.Duty, model string) (seat.Assignment, error) {
	meta := map[string]string{schema.MetaModel: model, schema.MetaSandbox: d.shift.sandbox}
	if d.shift.sandbox == "" {
		meta[schema.MetaSandbox] = d.site.Team.Policy().Mechanism()
	}
	if machine := config.MachineOf(d.Name()); machine != "" {
		meta[schema.MetaMachine] = machine
	}
	var rules []string
	for _, rule := range d.site.Team.Library().Rules {
		rules = append(rules, rule.Name)
	}
	if len(rules) > 0 {
		meta[schema.MetaRules] = strings.Join(rules, ", ")
	}
	a, err := d.claim(ctx, seat.Want{Review: duty == seat.DutyReview}, meta)
	d.shift.job = a.Task
	return a, err
}

// AwaitLoss returns nil within a moment of the end of the claim on the task in hand.
func (d *Desk) AwaitLoss(ctx context.Context) error {
	t := d.shift.job
	for ctx.Err() == nil {
		now, err := d.site.Task(t.ID)
		if err == nil && (now.Owner != t.Owner || now.State != t.State || now.Claimed != t.Claimed) {
			return nil
		}
		select { // in a busy team, most events are other people's
		case <-ctx.Done():
		case <-time.After(200 * time.Millisecond):
		}
		d.shift.pause(ctx, time.Hour)
	}
	return context.Cause(ctx)
}

// Begin starts an attempt at the task in hand, and prepares the worktree for it.
func (d *Desk) Begin(ctx context.Context) (seat.Bench, error) {
	t := d.shift.job
	most := d.site.Team.Limits.Task.Attempts
	var reached seat.Reached
	switch {
	case t.State == schema.InProgress && t.Attempts > most:
		reached = seat.Past(config.LimitTaskAttempts, "%d attempts were not enough", most)
		reached.Last = strings.TrimSuffix(cmp.Or(t.Reason, strings.Join(t.Issues, "; ")), ".")
	case t.State == schema.Review && t.Misses >= most:
		reached = seat.Past(config.LimitTaskAttempts, "%d reviews ended with no verdict", most)
		reached.Last = t.Reason
	default:
		bench, err := d.keeper.furnish(ctx, hand{name: d.Name()}, t)
		return bench, check.SetupFault(err)
	}
	return seat.Bench{}, d.Stop(ctx, reached)
}

// Browse prepares the worktree for a job with no task, at the branch's tip.
func (d *Desk) Browse(ctx context.Context) (seat.Bench, error) {
	b, err := d.site.Ledger.Board()
	if err != nil {
		return seat.Bench{}, err
	}
	target, err := d.site.Target(ctx, b.Into)
	if err != nil {
		return seat.Bench{}, err
	}
	return d.keeper.checkout(ctx, hand{name: d.Name(), branch: target.Branch}, workspace.Order{Commit: target.Tip})
}

// Files lists the files in the worktree that can be part of a change.
func (d *Desk) Files(ctx context.Context) ([]string, error) {
	tree := d.site.Home.Find(d.Name())
	if tree == nil {
		return nil, fs.ErrNotExist
	}
	paths, err := tree.Files(ctx)
	offLimits := d.site.OffLimits()
	return slices.DeleteFunc(paths, func(path string) bool { return schema.Match(offLimits, path) || tree.IsCopied(path) }), err
}

// ReviewBrief returns what a reviewer is told besides the task. A bare one leaves out the change.
func (d *Desk) ReviewBrief(ctx context.Context, bare bool) (seat.Review, error) {
	pages, _ := d.pages(ctx, d.shift.job) // the brief tells of an error
	return seat.Review{Brief: d.reviewBrief(ctx, d.shift.job, bare), Pages: len(pages)}, nil
}

// StartTurn refuses a turn, counted from 1, that the limits do not allow.
func (d *Desk) StartTurn(ctx context.Context, turn int) error {
	if err := d.site.Ledger.Sync(ctx); err != nil { // a note saved a moment ago must not miss this turn
		return err
	}
	b, err := d.site.Ledger.Board()
	if err != nil {
		return err
	}
	limits := d.site.Team.Limits.Task
	reached, spent := taskSpent(b.Task(d.trail.current()), d.site.Team.Limits)
	switch {
	case d.spent(b):
		return schema.Refuse(seat.CodeSpent, "the next run goes on from here", "the run's budget is spent")
	case turn > limits.Turns:
		return d.Stop(ctx, seat.Past(config.LimitTaskTurns, "%d turns were not enough", limits.Turns))
	case spent:
		return d.Stop(ctx, reached)
	}
	return nil
}

// RecordTurn journals a turn. What the member then does has that event as its cause.
func (d *Desk) RecordTurn(ctx context.Context, turn seat.Turn) error {
	e := d.clerk.Request(schema.Turn, d.trail.current(), turn.Summary)
	e.Tokens = turn.Tokens
	if !turn.Step {
		e.Usage = d.site.Team.Priced(turn.Model, turn.Usage)
	}
	e.Causes = append(e.Causes, turn.Mail...)
	e.Meta = map[string]string{schema.MetaModel: turn.Model}
	if turn.Coordination {
		e.Meta[schema.MetaCoordination] = schema.Yes
	}
	if err := d.clerk.Attach(&e, schema.Transcript, turn.Transcript); err != nil {
		return err
	}
	e, err := d.site.Ledger.Record(ctx, e)
	if err != nil {
		return err
	}
	d.clerk.Because(schema.Ref(e.Seq))
	return nil
}

// Announce says what the member is doing.
func (d *Desk) Announce(_ context.Context, state seat.Activity) error {
	d.site.Roll.Announce(d.Name(), state, d.shift.seen)
	return nil
}

// Log records something that happened, and changes nothing.
func (d *Desk) Log(ctx context.Context, text string) error {
	d.clerk.Log(ctx, d.trail.current(), prose.Clip(text, 4000))
	return nil
}

// Retire releases the task in hand at no cost to its attempts.
func (d *Desk) Retire(ctx context.Context, reason string) error {
	e := d.clerk.Request(schema.Release, d.shift.job.ID, reason)
	e.Free = true
	_, err := d.interrupt(ctx, e)
	return err
}

// Finish tidies up after the task in hand: it keeps stray work, and lands what is approved.
func (d *Desk) Finish(ctx context.Context) error {
	d.reread()
	if err := d.keeper.salvage(ctx, d.Name()); err != nil {
		return err
	}
	if !d.site.Running() { // a run lands what is approved, in batches
		d.site.Warn(d.queue().Land(ctx, d.shift.job.ID))
	}
	return nil
}
